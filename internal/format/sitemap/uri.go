package sitemap

import (
	"fmt"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

// MinLoc is the schema's shortest address.
const MinLoc = 12

// AsURI escapes what a browser sends raw in a target and the schema's anyURI
// refuses: brackets, and a '%' that starts no escape.
func AsURI(target string) string {
	if strings.IndexByte(target, '%') < 0 && strings.IndexByte(target, '[') < 0 && strings.IndexByte(target, ']') < 0 {
		return target
	}
	uri := make([]byte, 0, len(target))
	for i := range len(target) {
		c := target[i]
		if _, isEscape := urlbyte.Escape(target, i); c == '[' || c == ']' || c == '%' && !isEscape {
			uri = fmt.Appendf(uri, "%%%02X", c)
		} else {
			uri = append(uri, c)
		}
	}
	return string(uri)
}
