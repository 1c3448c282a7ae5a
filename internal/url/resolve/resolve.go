// Package resolve resolves a link in the two ways that clients do: as RFC 3986
// says, which most crawlers follow, and as the WHATWG URL standard says, which
// browsers follow.
package resolve

import (
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// MaxLink bounds a link and its base, since the WHATWG parser is quadratic in path depth.
const MaxLink = 8 << 10

var browserOnly = strings.NewReplacer("^", "%5E", "|", "%7C")

// Browser returns what a.href gives for a link under a base, or "" if that is no URL.
func Browser(base, href string) string {
	if len(base) > MaxLink || len(href) > MaxLink {
		return ""
	}
	u, err := whatwg.ParseRef(base, href)
	if err != nil {
		return ""
	}
	text := u.Href(false)
	if !u.IsSpecialScheme() {
		return text
	}
	// Browsers escape two more characters in a path than the library does.
	end := strings.IndexAny(text+"#", "?#")
	start := end - len(u.Pathname())
	return text[:start] + browserOnly.Replace(text[start:end]) + text[end:]
}

// Both is one link's two results, without fragments. Each is empty if it is no web URL.
type Both struct {
	RFC3986 string `json:"rfc3986"`
	WHATWG  string `json:"whatwg"`
	// Agree reports that both name the same thing, if in other escapes.
	Agree bool `json:"agree"`
}

// Link resolves a link both ways.
func Link(base canon.URL, href string) Both {
	var b Both
	crawler, crawlerOK := weburl.Resolve(base, href)
	if crawlerOK {
		b.RFC3986 = crawler.String()
	}
	if crawlerOK && isPlain(href) && isPlain(base.Target) && base.Host == strings.ToLower(base.Host) && !urlbyte.HasDotSegment(base.Path()) {
		return Both{b.RFC3986, b.RFC3986, true}
	}
	browser, err := canon.Parse(Browser(base.String(), href))
	if err == nil {
		b.WHATWG = browser.String()
	}
	b.Agree = meaning(crawler, crawlerOK) == meaning(browser, err == nil)
	return b
}

// isPlain recognises the references without a host, on which the standards cannot differ.
func isPlain(reference string) bool {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~/?&=#"
	return strings.Trim(reference, plain) == "" && !strings.Contains(reference, "//") && !strings.HasSuffix(reference, "?")
}

func meaning(u canon.URL, ok bool) string {
	if !ok {
		return ""
	}
	u.Host, _, _ = canon.All.Host(u.Scheme, u.Host)
	return u.Scheme + "://" + u.Host + urlbyte.Decode(u.Target)
}
