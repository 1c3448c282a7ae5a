package adviser

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/secret"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// maxPatterns is how many exceptions a rule may have. One that needs more does not suit the site.
// A parameter rule may have only a few.
const maxPatterns, fewPatterns = 12, 3

// fit returns the draft with a form's lines, and with path blocks for the links that those would harm.
// If that cannot be done it returns the reason.
func (t *trial) fit(ctx context.Context, form draft, exceptions []string) (fitted draft, reason string) {
	rule := form[0].rule
	fitted = slices.Concat(t.draft, form)
	for round := 0; ; round++ {
		policy, err := t.compile(fitted)
		if err != nil {
			return nil, "does not load beside the other lines: " + err.Error()
		}
		harmed := t.harmedLinks(ctx, policy)
		links := t.linksWhere(func(l *Link) bool { return harmed[l].severity > t.harmed[l].severity })
		if len(links) == 0 {
			return fitted, ""
		}
		if round == 0 {
			reason = describeHarm(links, harmed)
		}
		patterns := t.patternsFor(links)
		if round == len(exceptions) || !t.isWorthExceptions(rule, links, harmed, len(patterns)) {
			return nil, reason
		}
		for _, pattern := range patterns {
			fitted = slices.DeleteFunc(fitted, func(l line) bool { return l.pattern == pattern && l.rule == rule })
			exception := ruleLine(rule, exceptions[round])
			exception.pattern, exception.isException, exception.comment = pattern, true, describeException(linksAt(pattern, links), harmed)
			fitted = append(fitted, exception)
		}
	}
}

// isWorthExceptions reports whether a rule that harms some links still suits the rest of the site.
func (t *trial) isWorthExceptions(rule rules.Set, links []*Link, harmed map[*Link]harm, patterns int) bool {
	switch rule {
	case rules.DropDefaults, rules.DropEmpty:
		// These gain little, and a value that is no default on one page may be none on pages that were not seen.
		return patterns <= fewPatterns && !slices.ContainsFunc(links, func(l *Link) bool { return harmed[l].severity == changed })
	case rules.TrailingSlash:
		return patterns <= maxPatterns // it has a second direction for the other half of a site
	}
	return patterns <= maxPatterns && 2*len(pathsOf(links)) <= len(t.pagePaths())
}

func describeException(links []*Link, harmed map[*Link]harm) string {
	if i := slices.IndexFunc(links, func(l *Link) bool { return harmed[l].severity == changed }); i >= 0 {
		return "keeps the page at " + shown(links[i].URL) + " as it is"
	}
	if slices.ContainsFunc(links, func(l *Link) bool { return harmed[l].severity != unproven }) {
		return "keeps your link to " + shown(links[0].URL) + " from being moved"
	}
	return "your links here could not be tried"
}

// linksAt returns those of some links that a pattern made for them matches.
func linksAt(pattern string, links []*Link) []*Link {
	patterns, _ := match.ParsePatterns([]string{pattern}) // a bad one matches nothing
	matched := slices.DeleteFunc(slices.Clone(links), func(l *Link) bool { return !patterns.Match(weburl.Respell(l.URL).Path()) })
	if len(matched) == 0 {
		return links
	}
	return matched
}

// fitSpellingRules turns the default rules down where the site's own links go against them.
func (t *trial) fitSpellingRules(ctx context.Context) {
	judgeDraft := func() {
		policy, _ := t.compile(t.draft)
		t.harmed = t.harmedLinks(ctx, policy)
	}
	add := func(lines draft) {
		if _, err := t.compile(slices.Concat(t.draft, lines)); err == nil && len(lines) > 0 {
			t.draft = append(t.draft, lines...)
			judgeDraft()
		}
	}
	judgeDraft()
	for rule := range (rules.Spelling & t.InForce.Declared().Active()).Each() {
		links := t.linksWhere(func(l *Link) bool { return t.harmed[l].rules&rule != 0 })
		if len(links) == 0 {
			continue
		}
		comment := "your own links are spelt so, as in " + shown(links[0].URL)
		if rule&(rules.MergeSlashes|rules.HexCase) != 0 {
			t.noteConflicts(ctx, links)
			add(t.turnOff(rule, links, comment))
		} else if 100*len(links) >= len(t.own) {
			// No path block can turn this rule off. A stray link or two are not worth losing its redirects.
			add(draft{actionLine(rule, "rewrite", comment)})
		}
	}
	broken := t.linksWhere(func(l *Link) bool { return t.harmed[l].severity == changed && t.harmed[l].rules&^rules.Spelling == 0 })
	if len(broken) > 0 {
		t.except(t.patternsFor(broken))
		judgeDraft()
	}
}

var escapeWithLetter = regexp.MustCompile(`(?i)%(?:[a-f][0-9a-f]|[0-9][a-f])`)

// turnOff returns the lines that turn merge_slashes or hex_case off around some links.
// A site that writes most of its escapes in lower case will write the next one so too.
func (t *trial) turnOff(rule rules.Set, links []*Link, comment string) draft {
	off := actionLine(rule, "off", comment)
	// These rules mend much and the server verifies them, so they are worth more patterns than others.
	patterns := cover("", pathsOf(links), t.pagePaths(), 2)
	withEscapes := t.linksWhere(func(l *Link) bool { return l.IsOwn && escapeWithLetter.MatchString(l.URL.Target) })
	if len(patterns) > 3*maxPatterns || rule == rules.HexCase && 2*len(pathsOf(links)) > len(pathsOf(withEscapes)) {
		return draft{off}
	}
	var lines draft
	for _, pattern := range patterns {
		if rule == rules.MergeSlashes && pattern != "/" {
			pattern = strings.TrimSuffix(pattern, "/*") + "/*" // with the page's index file
		}
		off.pattern, off.comment = pattern, "keeps your link to "+shown(linksAt(pattern, links)[0].URL)+" from being moved"
		lines = append(lines, off)
	}
	return lines
}

// noteConflicts asks the planner about the first few links that a default rule would move.
func (t *trial) noteConflicts(ctx context.Context, links []*Link) {
	const most = 20
	policy, _ := t.compile(t.draft)
	for _, l := range links[:min(most, len(links))] {
		t.advice.Conflicts = append(t.advice.Conflicts, t.visit(ctx, policy, l.request()).conflicts...)
	}
}

// exceptAPIs exempts each first folder that holds no page and answers with JSON. Programs may follow no redirect.
func (t *trial) exceptAPIs(ctx context.Context) {
	const mostAsked = 20
	isSettled := map[string]bool{}
	for _, l := range t.Links {
		if l.Kind == Page || l.Kind == Asset {
			isSettled[firstFolder(l.URL.Path())] = true
		}
	}
	asked := 0
	for _, l := range t.Links {
		folder := firstFolder(l.URL.Path())
		if isSettled[folder] || IsFile(l.URL.Path()) || l.Status/100 == 3 || asked == mostAsked || t.InForce.RulesAt(folder) == 0 {
			continue
		}
		isSettled[folder] = true
		asked++
		if r, err := t.get(ctx, l.URL); err == nil && folder != "/" && !r.Missing() && strings.HasSuffix(page.MediaType(r.Header), "json") {
			t.except([]string{literal(folder) + "/*"})
		}
	}
}

// except adds patterns to the draft's one except line, unless one of them cannot be loaded.
func (t *trial) except(patterns []string) {
	if _, err := match.ParsePatterns(patterns); err != nil {
		return
	}
	i := slices.IndexFunc(t.draft, func(l line) bool { return l.option == "except" })
	if i < 0 {
		i = len(t.draft)
		const why = "an API, or pages that need their exact spelling"
		t.draft = append(t.draft, line{option: "except", args: slices.Clone(t.InForce.Config().Except), comment: why, isException: true})
	}
	t.draft[i].args = append(t.draft[i].args, patterns...)
}

func (t *trial) linksWhere(keeps func(*Link) bool) []*Link {
	var links []*Link
	for i := range t.Links {
		if keeps(&t.Links[i]) {
			links = append(links, &t.Links[i])
		}
	}
	return links
}

func (t *trial) pagePaths() []string {
	return pathsOf(t.linksWhere(func(l *Link) bool { return l.Kind != Asset }))
}

// pathsOf returns the distinct paths as patterns see them: respelled, and without a final slash.
func pathsOf(links []*Link) []string {
	paths := make([]string, len(links))
	for i, l := range links {
		paths[i] = strings.TrimSuffix(weburl.Respell(l.URL).Path(), "/")
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// patternsFor returns patterns that match some links. It takes a whole folder where they
// are half of its pages, or a tenth if that would make too many patterns.
func (t *trial) patternsFor(links []*Link) []string {
	patterns := cover("", pathsOf(links), t.pagePaths(), 2)
	if len(patterns) > maxPatterns {
		return cover("", pathsOf(links), t.pagePaths(), 10)
	}
	return patterns
}

// cover returns patterns for the wanted paths, which lie in a folder together with all the others.
// No pattern holds a segment that is a long token or a hash.
func cover(folder string, wanted, all []string, oneIn int) []string {
	if len(wanted) == 1 && !holdsToken(wanted[0]) {
		return []string{literal(wanted[0])}
	}
	wantedIn, allIn := byNextSegment(folder, wanted), byNextSegment(folder, all)
	holdsSecret := slices.ContainsFunc(slices.Collect(maps.Keys(wantedIn)), holdsToken)
	if holdsSecret || folder != "" && len(wantedIn) > 1 && oneIn*len(wanted) >= len(all) {
		return []string{literal(folder) + "/*"}
	}
	var patterns []string
	for _, inner := range slices.Sorted(maps.Keys(wantedIn)) {
		patterns = append(patterns, cover(inner, wantedIn[inner], allIn[inner], oneIn)...)
	}
	return patterns
}

// holdsToken leaves out long names in CamelCase, which only look like a token.
func holdsToken(path string) bool {
	return secret.In(path) && strings.ContainsAny(urlbyte.Decode(path), "0123456789")
}

// byNextSegment groups the paths in a folder by the folder that is one segment longer.
func byNextSegment(folder string, paths []string) map[string][]string {
	groups := map[string][]string{}
	for _, p := range paths {
		inner := folder + firstFolder(p[len(folder):])
		groups[inner] = append(groups[inner], p)
	}
	return groups
}

// firstFolder returns a path up to the end of its first segment.
func firstFolder(path string) string {
	if end := strings.IndexByte(path[min(1, len(path)):], '/'); end >= 0 {
		return path[:end+1]
	}
	return path
}

// literal returns the pattern for exactly one path. Whatever could mean more in a Caddyfile is escaped.
func literal(path string) string {
	if path == "" {
		return "/"
	}
	var pattern strings.Builder
	for i := 0; i < len(path); {
		c, next := urlbyte.Next(path, i)
		if next == i+1 && !strings.ContainsRune("%[]+", rune(c)) && report.IsToken(path[i:next]) {
			pattern.WriteByte(c)
		} else {
			fmt.Fprintf(&pattern, "%%%02X", c)
		}
		i = next
	}
	return pattern.String()
}
