package audit

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// Exclusion is a pattern of addresses that are not requested.
type Exclusion struct {
	pattern  *regexp.Regexp
	hasQuery bool
}

var patternParts = regexp.MustCompile(`/\*$|\*|/:\w+|[^*/]+|/`)

// ParseExclusion reads a pattern as a Caddyfile's are written, where :name is
// one segment and a final /* is none or more. It also lets * stand for any text
// anywhere, and matches the query too if the pattern has a '?' or a '='.
func ParseExclusion(text string) (Exclusion, error) {
	if u, err := canon.Parse(text); err == nil {
		text = u.Target
	}
	if !strings.HasPrefix(text, "/") && !strings.HasPrefix(text, "*") {
		return Exclusion{}, fmt.Errorf("--exclude %q must start with a slash or *, as in /cart/*, *.pdf or *sort=*", text)
	}
	expression := ""
	for _, part := range patternParts.FindAllString(strings.TrimSuffix(text, "/"), -1) {
		switch {
		case part == "/*":
			expression += `(?:/.*)?`
		case part == "*":
			expression += `.*`
		case strings.HasPrefix(part, "/:"):
			expression += `/[^/]+`
		default:
			expression += regexp.QuoteMeta(strings.ToValidUTF8(urlbyte.Decode(part), "\ufffd"))
		}
	}
	pattern, err := regexp.Compile(`(?is)^` + expression + `/?$`)
	return Exclusion{pattern, strings.ContainsAny(text, "?=")}, err
}

// Excludes matches every spelling of an address, since the audit tries those too.
func (o *Options) Excludes(u canon.URL) bool {
	u = weburl.Respell(u)
	return slices.ContainsFunc(o.Exclude, func(e Exclusion) bool {
		if e.hasQuery {
			return e.pattern.MatchString(urlbyte.Decode(u.Target))
		}
		return e.pattern.MatchString(urlbyte.Decode(u.Path()))
	})
}
