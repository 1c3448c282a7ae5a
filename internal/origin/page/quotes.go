package page

import (
	"html"
	"net/url"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

var (
	// Template engines disagree on how to write a quotation mark.
	namedEntities = strings.NewReplacer("&#34;", "&quot;", "&#39;", "&#x27;")
	phpEntities   = strings.NewReplacer("&#34;", "&quot;", "&#39;", "&#039;")
	jsonEscapes   = strings.NewReplacer("&", `\u0026`, "<", `\u003c`, ">", `\u003e`, `"`, `\"`)
)

// quotes returns the ways in which a page may write its own URL. With parts,
// those include the path without its outer slashes and its last segment.
func quotes(u canon.URL, parts bool) []string {
	path := u.Path()
	respelled, _ := canon.All.Target(path)
	texts := []string{path, respelled, u.Target, u.Scheme + "://" + u.Host, u.Scheme + "://" + u.Host + path, u.Host}
	if parts {
		inner := strings.Trim(path, "/")
		texts = append(texts, "/"+inner, inner, inner[strings.LastIndexByte(inner, '/')+1:])
	}
	var all []string
	for _, raw := range texts {
		all = append(all, url.PathEscape(raw))
		for _, text := range []string{raw, urlbyte.Decode(raw)} {
			escaped := html.EscapeString(text)
			all = append(all, text, escaped, namedEntities.Replace(escaped), phpEntities.Replace(escaped),
				url.QueryEscape(text), jsonEscapes.Replace(text),
				strings.ReplaceAll(text, "/", `\/`), strings.ReplaceAll(text, "/", `\u002F`), strings.ReplaceAll(escaped, "/", "&#x2F;"))
		}
	}
	slices.Sort(all)
	distinct := slices.DeleteFunc(slices.Compact(all), func(quote string) bool { return quote == "" })
	return slices.Clone(distinct) // a cached fingerprint should not keep the room of the others
}
