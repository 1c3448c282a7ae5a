// Package robots reads robots.txt as RFC 9309 defines it.
package robots

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/format/input"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

// MaxBytes is how much of a file is read (section 2.5).
const MaxBytes = 512 << 10

// File is a parsed robots.txt. The zero value allows everything.
type File struct {
	// Sitemaps are the addresses of its Sitemap lines.
	Sitemaps []string

	groups map[string][]*[]rule // by product token, in lower case
}

type rule struct {
	parts           []string // the text between wildcards
	anchored, allow bool
	length, line    int
}

// Parse reads a file. It skips the lines that it does not know.
func Parse(data []byte) *File {
	f := &File{groups: map[string][]*[]rule{}}
	var group *[]rule
	inRules := true
	for number, line := range input.NewLines(bytes.NewReader(bytes.TrimPrefix(data, []byte("\ufeff")))).All() {
		text, _, _ := strings.Cut(string(line), "#")
		key, value, _ := strings.Cut(text, ":")
		value = strings.TrimSpace(value)
		switch strings.ToLower(strings.TrimSpace(key)) {
		case "user-agent":
			if inRules {
				group, inRules = new([]rule), false
			}
			if token := productToken(value); len(f.groups[token]) == 0 || f.groups[token][len(f.groups[token])-1] != group {
				f.groups[token] = append(f.groups[token], group)
			}
		case "allow", "disallow":
			inRules = true
			if group != nil && value != "" {
				allows := strings.EqualFold(strings.TrimSpace(key), "allow")
				*group = append(*group, newRule(value, allows, number))
			}
		case "sitemap":
			f.Sitemaps = append(f.Sitemaps, value)
		}
	}
	return f
}

func productToken(agent string) string {
	if strings.HasPrefix(agent, "*") {
		return "*"
	}
	agent = strings.ToLower(agent)
	return agent[:len(agent)-len(strings.TrimLeft(agent, "abcdefghijklmnopqrstuvwxyz_-"))]
}

func newRule(pattern string, allow bool, line int) rule {
	r := rule{allow: allow, line: line}
	pattern, r.anchored = strings.CutSuffix(pattern, "$")
	for part := range strings.SplitSeq(pattern, "*") {
		part = normalize(part)
		r.parts, r.length = append(r.parts, part), r.length+len(part)+1
	}
	if r.anchored {
		r.length++
	}
	return r
}

// normalize gives each octet one spelling (section 2.2.2). A reserved character
// differs from its escape, except '*' and '$', which a rule can name only so.
func normalize(text string) string {
	var out strings.Builder
	for i := 0; i < len(text); {
		c, next := urlbyte.Next(text, i)
		if escaped := next > i+1; escaped && strings.IndexByte(":/?#[]@!&'()+,;=%", c) >= 0 || c >= 0x7f || c <= ' ' {
			fmt.Fprintf(&out, "%%%02X", c)
		} else {
			out.WriteByte(c)
		}
		i = next
	}
	return out.String()
}

func (r *rule) matches(target string) bool {
	rest, found := strings.CutPrefix(target, r.parts[0])
	for i := 1; found && i < len(r.parts); i++ {
		if r.anchored && i == len(r.parts)-1 {
			return strings.HasSuffix(rest, r.parts[i])
		}
		_, rest, found = strings.Cut(rest, r.parts[i])
	}
	return found && (!r.anchored || rest == "")
}

var browserWords = strings.Fields("mozilla compatible applewebkit khtml like gecko chrome safari firefox version mobile linux android windows nt macintosh iphone")

// AgentIn returns the name by which the file knows a User-Agent header such as
// "Mozilla/5.0 (compatible; Googlebot/2.1)": the first of its words that has a group, or "*".
// The words that every browser sends name no crawler.
func (f *File) AgentIn(header string) string {
	for word := range strings.FieldsFuncSeq(header, func(r rune) bool { return strings.ContainsRune(" ();,", r) }) {
		if token := productToken(word); token != "" && f.groups[token] != nil && !slices.Contains(browserWords, token) {
			return token
		}
	}
	return "*"
}

// Blocks returns the line of the rule that keeps an agent from a target, or 0.
// The longest match decides, and Allow wins a tie.
func (f *File) Blocks(agent, target string) int {
	groups, named := f.groups[productToken(agent)]
	if !named {
		groups = f.groups["*"]
	}
	if len(groups) == 0 || target == "/robots.txt" {
		return 0
	}
	target = normalize(target)
	best := rule{allow: true}
	for _, group := range groups {
		for _, r := range *group {
			if (r.length > best.length || r.length == best.length && r.allow) && r.matches(target) {
				best = r
			}
		}
	}
	if best.allow {
		return 0
	}
	return best.line
}
