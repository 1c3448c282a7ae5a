package page

import (
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

var (
	// Template engines disagree on how to write a quotation mark.
	namedEntities = strings.NewReplacer("&#34;", "&quot;", "&#39;", "&#x27;")
	phpEntities   = strings.NewReplacer("&#34;", "&quot;", "&#39;", "&#039;")
	// JavaScript's encodeURIComponent leaves these as they are.
	scriptMarks = strings.NewReplacer("+", "%20", "%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*")
	jsonEscapes = strings.NewReplacer("&", `\u0026`, "<", `\u003c`, ">", `\u003e`, `"`, `\"`)
)

// topEscape matches an escape, without what a second round of escaping has left behind it.
var topEscape = regexp.MustCompile(`%[[:xdigit:]]{2}`)

// quotes returns the ways in which a page may write its own URL.
func quotes(u canon.URL) []string {
	path := u.Path()
	respelled, _ := canon.All.Target(path)
	texts := []string{path, respelled, u.Target, u.Scheme + "://" + u.Host, u.Scheme + "://" + u.Host + path, u.Host}
	var all []string
	for _, raw := range texts {
		// As a parameter, such as that of a sign-in link. Encoders disagree on the case of hex digits, and on a few marks.
		for _, text := range []string{raw, urlbyte.Decode(raw)} {
			for _, escaped := range []string{url.PathEscape(text), url.QueryEscape(text), scriptMarks.Replace(url.QueryEscape(text))} {
				all = append(all, escaped, topEscape.ReplaceAllStringFunc(escaped, strings.ToLower), url.QueryEscape(escaped))
			}
			escaped := html.EscapeString(text)
			all = append(all, text, escaped, namedEntities.Replace(escaped), phpEntities.Replace(escaped),
				jsonEscapes.Replace(text),
				strings.ReplaceAll(text, "/", `\/`), strings.ReplaceAll(text, "/", `\u002F`), strings.ReplaceAll(escaped, "/", "&#x2F;"))
		}
	}
	slices.Sort(all)
	distinct := slices.DeleteFunc(slices.Compact(all), func(quote string) bool { return quote == "" })
	return slices.Clone(distinct) // a cached fingerprint should not keep the room of the others
}
