package moved

import (
	"regexp"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/url/nfc"
)

// partKind tells literal text from the two kinds of variable.
type partKind uint8

const (
	literal     partKind = iota
	placeholder          // one or more bytes, none of them a slash
	splat                // any bytes, or none
)

// part is a piece of a source or a target. A variable's text is its name.
type part struct {
	kind partKind
	text string
}

// template is text with variables in it.
type template []part

// splitTemplate cuts text at each match of variables that read accepts. The
// function read gets the text before the match too.
func splitTemplate(text string, variables *regexp.Regexp, read func(before, match string) (part, bool)) template {
	var parts template
	done := 0
	for _, span := range variables.FindAllStringIndex(text, -1) {
		variable, isVariable := read(text[:span[0]], text[span[0]:span[1]])
		if !isVariable {
			continue
		}
		if span[0] > done {
			parts = append(parts, part{literal, text[done:span[0]]})
		}
		parts = append(parts, variable)
		done = span[1]
	}
	if done < len(text) {
		parts = append(parts, part{literal, text[done:]})
	}
	return parts
}

// variables returns the parts that are not literal, in their order.
func (t template) variables() template {
	return slices.DeleteFunc(slices.Clone(t), func(p part) bool { return p.kind == literal })
}

// MaxTarget bounds a target, in bytes. It is above the longest request that a
// server takes. A line that names a variable twice doubles the path, so a chain
// of such lines would otherwise fill the memory.
const MaxTarget = 32 << 10

// fill writes the template out, with the text that value gives each variable.
// It stops once the result is longer than [MaxTarget].
func (t template) fill(value func(variable part) string) string {
	var text strings.Builder
	for _, p := range t {
		if text.Len() > MaxTarget {
			break
		}
		if p.kind == literal {
			text.WriteString(p.text)
		} else {
			text.WriteString(value(p))
		}
	}
	return text.String()
}

// match reports whether a path fits the template, whatever its trailing slash.
// If so, it appends each variable's text to values.
func (t template) match(path string, values []string) ([]string, bool) {
	if len(t) == 0 {
		return values, path == "" || path == "/"
	}
	first, rest := t[0], t[1:]
	if first.kind == literal {
		after, found := strings.CutPrefix(path, first.text)
		if !found {
			// "/docs/*" takes "/docs" too.
			isFolder := len(rest) == 1 && rest[0].kind == splat && strings.TrimSuffix(first.text, "/") == path
			return append(values, ""), isFolder
		}
		return rest.match(after, values)
	}
	shortest, longest := first.kind.lengths(path)
	for length := longest; length >= shortest; length-- {
		if all, fits := rest.match(path[length:], append(values, path[:length])); fits {
			return all, true
		}
	}
	return nil, false
}

// lengths returns how few and how many bytes a variable can take from the start of a path.
func (k partKind) lengths(path string) (shortest, longest int) {
	if k == splat {
		return 0, len(path)
	}
	if slash := strings.IndexByte(path, '/'); slash >= 0 {
		return 1, slash
	}
	return 1, len(path)
}

// Samples stand for variables where a template must pass for a path. No rule
// changes them, and no real path is likely to hold them.
const (
	placeholderSample = "~one~"
	splatSample       = "~any~"
)

var samples = regexp.MustCompile(placeholderSample + "|" + splatSample)

func sampleOf(variable part) string {
	if variable.kind == splat {
		return splatSample
	}
	return placeholderSample
}

// spellings returns the template of a path as it is written and, where that
// differs, as the policy folds it, with its accents composed and with its syntax
// unescaped. None ends in a slash.
func (t template) spellings(fold func(path string) string) []template {
	variables := t.variables()
	written := strings.TrimRight(t.fill(sampleOf), "/")
	var all []template
	folded := fold(written)
	paths := slices.Compact([]string{written, folded, nfc.Compose(folded)})
	if plain := unescaped(written); plain != written {
		paths = append(paths, slices.Compact([]string{plain, fold(plain)})...)
	}
	for _, path := range paths {
		if len(samples.FindAllString(path, -1)) != len(variables) {
			continue // the line's own text holds a sample, or a dot segment took one away
		}
		unused := variables
		all = append(all, splitTemplate(path, samples, func(_, _ string) (part, bool) {
			next := unused[0]
			unused = unused[1:]
			return next, true
		}))
	}
	return all
}
