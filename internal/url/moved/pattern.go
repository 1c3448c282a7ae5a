package moved

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// pattern is a line whose source has variables or a query.
type pattern struct {
	entry
	host       string
	sources    []template // the source's path, as written and as folded
	conditions []condition
	// splatBeforeSlash is set for a source that ends in "*/". That slash is no part of the splat.
	splatBeforeSlash bool
	// hasTwin is set if another line has the same source under the other scheme.
	hasTwin bool

	// The target is origin, which never holds a variable, and then three templates.
	written               string
	origin, targetHost    string
	path, query, fragment template
	// ownTargets is set for a line such as "/docs/* /docs/v2/:splat", whose source
	// would take its own targets and move them again. Paths that fit are spared.
	ownTargets []template
}

// condition is a parameter that a request must have.
type condition struct {
	name, value string // decoded
	variable    string // if set, any value will do, and this names it
}

var variableSyntax = regexp.MustCompile(`\*|:[A-Za-z]\w*`)

// parseSourcePath finds the variables of a source. A colon inside a segment, as
// in /wiki/Help:Contents, is plain text unless it follows a separator and the
// target uses that name.
func parseSourcePath(path, target string) (template, error) {
	parts := splitTemplate(path, variableSyntax, func(before, text string) (part, bool) {
		if text == "*" {
			return part{splat, "splat"}, true
		}
		previous := before[len(before)-1:]
		isVariable := previous == "/" || strings.Contains("-_.@", previous) && strings.Contains(target, text)
		return part{placeholder, text[1:]}, isVariable
	})
	var names []string
	segmentHasVariable := false
	for _, p := range parts {
		switch {
		case p.kind == literal:
			segmentHasVariable = segmentHasVariable && !strings.Contains(p.text, "/")
			continue
		case p.kind == splat && slices.Contains(names, p.text):
			return nil, Unsupported("its source has more than one *")
		case slices.Contains(names, p.text):
			return nil, fmt.Errorf("the source has :%s twice: give each placeholder its own name", p.text)
		case segmentHasVariable:
			return nil, Unsupported("its source has two variables in one segment")
		}
		names, segmentHasVariable = append(names, p.text), true
	}
	return parts, nil
}

func parseConditions(query string) []condition {
	var conditions []condition
	for pair := range strings.SplitSeq(query, "&") {
		if pair == "" {
			continue
		}
		name, value, _ := strings.Cut(pair, "=")
		c := condition{name: string(appendDecoded(nil, name)), value: string(appendDecoded(nil, value))}
		if strings.HasPrefix(value, ":") && variableSyntax.FindString(value) == value {
			c.variable = value[1:]
		}
		conditions = append(conditions, c)
	}
	return conditions
}

// appendDecoded appends a piece of a query, decoded.
func appendDecoded(to []byte, raw string) []byte {
	for i := 0; i < len(raw); {
		var c byte
		c, i = urlbyte.NextInQuery(raw, i)
		to = append(to, c)
	}
	return to
}

// valueIn returns the raw value of the first pair that meets the condition.
func (c *condition) valueIn(query string) (value string, met bool) {
	var room [256]byte
	for query != "" {
		var pair string
		pair, query, _ = match.NextPair(query)
		name, value, _ := strings.Cut(pair, "=")
		if string(appendDecoded(room[:0], name)) != c.name {
			continue
		}
		if c.variable != "" && value != "" || c.variable == "" && string(appendDecoded(room[:0], value)) == c.value {
			return value, true
		}
	}
	return "", false
}

// setTarget reads a target that [cleanTarget] has passed.
func (p *pattern) setTarget(target string, source template) error {
	known := source.variables()
	for _, c := range p.conditions {
		if c.variable != "" {
			known = append(known, part{placeholder, c.variable})
		}
	}
	p.written = target
	var mistake error
	split := func(text string) template {
		return splitTemplate(text, variableSyntax, func(before, text string) (part, bool) {
			i := slices.IndexFunc(known, func(v part) bool { return ":"+v.text == text })
			if i >= 0 {
				return known[i], true
			}
			if text != "*" && strings.HasSuffix(before, "/") && !strings.Contains(unescaped(source.fill(sampleOf)), text) {
				mistake = fmt.Errorf("the target has %s, which the source does not capture: add it to the source (:splat is its *), or write %%3A for a colon", text)
			}
			return part{}, false
		})
	}
	if u, err := canon.Parse(target); err == nil {
		p.origin, p.targetHost = u.Scheme+"://"+u.Host, weburl.HostName(u.Host)
	}
	rest, fragment, _ := strings.Cut(target[len(p.origin):], "#")
	path, _, _ := strings.Cut(rest, "?")
	p.path, p.query, p.fragment = split(path), split(rest[len(path):]), split(fragment)
	return mistake
}

// spareOwnTargets sets ownTargets if the line would move its own target to yet another path.
func (p *pattern) spareOwnTargets(fold func(path string) string) {
	if len(p.conditions) > 0 || len(p.path.variables()) == 0 || p.host != "" && p.targetHost != "" && p.host != p.targetHost {
		return
	}
	numbered := func(v part) string { return sampleOf(v) + strings.ToLower(v.text) }
	once := p.path.fill(numbered)
	values, matches := p.capture(&Spelling{Path: once, Key: fold(once)})
	if !matches {
		return
	}
	twice, _ := canon.All.Target(p.path.fill(func(v part) string { return values[v.text].inPath }))
	if fold(twice) != fold(once) {
		p.ownTargets = p.path.spellings(fold)
	}
}

// captured is a variable's text, escaped for each place that it may go to.
type captured struct{ inPath, inQuery string }

var (
	pathToQuery = strings.NewReplacer("&", "%26", "+", "%2B", ";", "%3B")
	queryToPath = strings.NewReplacer("/", "%2F", "?", "%3F", "+", "%20", ";", "%3B")
)

// capture returns each variable's text, by name. It prefers the path as it was
// asked for, so that a splat keeps its case and its ending.
func (p *pattern) capture(s *Spelling) (map[string]captured, bool) {
	folded := s.Key
	if strings.HasSuffix(s.Path, "/") {
		folded += "/"
	}
	for _, path := range [...]string{s.Path, folded} {
		if p.splatBeforeSlash && path != "/" {
			path = strings.TrimSuffix(path, "/")
		}
		for _, source := range p.sources {
			texts, fits := source.match(path, nil)
			if !fits {
				continue
			}
			values := map[string]captured{}
			for i, variable := range source.variables() {
				values[variable.text] = captured{texts[i], pathToQuery.Replace(texts[i])}
			}
			for _, c := range p.conditions {
				text, _ := c.valueIn(s.Query)
				values[c.variable] = captured{queryToPath.Replace(text), text}
			}
			return values, true
		}
	}
	return nil, false
}

// accepts tests what the tree does not: the scheme, the conditions, and the line's own targets.
func (p *pattern) accepts(r *Request, s *Spelling) bool {
	if p.hasTwin && p.isForOtherScheme(r) {
		return false
	}
	for i := range p.conditions {
		if _, met := p.conditions[i].valueIn(s.Query); !met {
			return false
		}
	}
	if p.targetHost != "" && p.targetHost != r.Asked.Host && p.targetHost != r.Canonical.Host {
		return true
	}
	var room [8]string
	for _, target := range p.ownTargets {
		for _, path := range [...]string{r.Asked.Path, r.Asked.Key, r.Canonical.Key} {
			if _, fits := target.match(path, room[:0]); fits {
				return false
			}
		}
	}
	return true
}

// target fills in the target. It reports false if the captured text would make
// a dot segment, and so lead out of the target's folder.
func (p *pattern) target(s *Spelling) (string, bool) {
	values, _ := p.capture(s)
	inPath := func(v part) string { return values[v.text].inPath }
	inQuery := func(v part) string { return values[v.text].inQuery }
	path := p.path.fill(inPath)
	target := p.origin + path + p.query.fill(inQuery)
	if len(p.fragment) > 0 {
		target += "#" + p.fragment.fill(inPath)
	}
	return target, !urlbyte.HasDotSegment(path)
}

// namesItsPath reports whether the source spells out the path that it is about:
// it has no variable there, or it names a service under /.well-known.
func (p *pattern) namesItsPath() bool {
	if len(p.sources) == 0 || len(p.sources[0]) == 0 {
		return true // the source is "/"
	}
	source := p.sources[0]
	service, isWellKnown := strings.CutPrefix(source[0].text, "/.well-known/")
	return len(source) == 1 && source[0].kind == literal || isWellKnown && service != ""
}

// unusedQuery returns a query without the parameters that the conditions name.
func (p *pattern) unusedQuery(query string) string {
	if len(p.conditions) == 0 {
		return query
	}
	pairs := slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
		name := string(appendDecoded(nil, match.Name(pair)))
		return slices.ContainsFunc(p.conditions, func(c condition) bool { return c.name == name })
	})
	return strings.Join(pairs, "&")
}
