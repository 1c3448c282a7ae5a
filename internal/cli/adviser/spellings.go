package adviser

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// Spelling is a way to write a page's address differently.
type Spelling struct {
	Name string
	// fix names the options that close it.
	fix string
	// OfSite reports that it concerns the host, and so is the same on every page.
	OfSite bool
	// Respell returns u itself where the spelling does not apply.
	Respell func(u canon.URL) canon.URL
}

// SitePages is how many pages are tried under the host's other spellings.
const SitePages = 2

// Advice says how to close the spelling. A redirect would take campaign tags away before scripts can read them.
func (s Spelling) Advice() string {
	if s.Name == "tracking_params" {
		return "keep campaign tags from the origin and its caches with " + s.fix + ", and give pages a rel=canonical"
	}
	return "close it with " + s.fix
}

const byDefault = "the canonical directive, which needs no option for it"

// Spellings are those that an audit reports on.
var Spellings = []Spelling{
	{"trailing_slash", "trailing_slash", false, inPath(otherSlash)},
	{"doubled_slash", byDefault, false, inPath(func(p string) string { return insertSegment(p, "/") })},
	{"dot_segments", byDefault, false, inPath(func(p string) string { return insertSegment(p, "/.") })},
	{"over_encoding", byDefault, false, inPath(func(p string) string {
		return changeLetter(p, func(c byte) string { return fmt.Sprintf("%%%02X", c) })
	})},
	{"hex_case", byDefault, false, inPath(otherHexCase)},
	{"host_case", byDefault, true, inHost(func(name, port string, _ canon.URL) string { return strings.ToUpper(name) + port })},
	{"default_port", byDefault, true, func(u canon.URL) canon.URL {
		switch _, port := urlbyte.SplitHostPort(u.Host); {
		case port != "":
		case u.Scheme == "https":
			u.Host += ":443"
		default:
			u.Host += ":80"
		}
		return u
	}},
	{"trailing_dot", byDefault, true, inHost(func(name, port string, _ canon.URL) string { return name + "." + port })},
	{"www", "the www option", true, otherWWW},
	{"http", "scheme https", true, func(u canon.URL) canon.URL {
		if _, port := urlbyte.SplitHostPort(u.Host); port == "" {
			u.Scheme = "http"
		}
		return u
	}},
	{"index_html", "strip_index", false, inPath(func(p string) string {
		switch last := path.Base(p); {
		case strings.HasSuffix(p, "/"):
			return p + "index.html"
		case last == "index.html" || last == "index.htm":
			return strings.TrimSuffix(p, last)
		case !IsFile(p):
			return p + "/index.html"
		}
		return p
	})},
	{"html_extension", "strip_extension", false, inPath(func(p string) string {
		if stem, had := strings.CutSuffix(p, ".html"); had || p == "/" || IsFile(p) {
			return stem
		}
		return strings.TrimSuffix(p, "/") + ".html"
	})},
	{"path_case", "lowercase_path", false, inPath(func(p string) string {
		return changeLetter(p, func(c byte) string { return otherCase(string(rune(c))) })
	})},
	{"tracking_params", "ignore_params preset:tracking", false, func(u canon.URL) canon.URL {
		return WithPair(u, "utm_source=audit")
	}},
	{"param_order", "sort_params", false, func(u canon.URL) canon.URL {
		if pairs := strings.Split(u.Query(), "&"); len(pairs) > 1 && !slices.ContainsFunc(pairs[1:], sameName(pairs[0])) {
			u.Target = u.Path() + "?" + strings.Join(append(pairs[1:], pairs[0]), "&")
		}
		return u
	}},
}

// slips are further spellings that a trial tries: what mail does to a link, and several mistakes at once.
var slips = []Spelling{
	{Name: "punctuation", Respell: inPath(func(p string) string { return p + ")." })},
	{Name: "capitals", Respell: inPath(strings.ToUpper)},
	{Name: "www_and_slash", Respell: func(u canon.URL) canon.URL { return otherWWW(inPath(otherSlash)(u)) }},
	{Name: "www_and_two_slashes", Respell: func(u canon.URL) canon.URL { return otherWWW(weburl.WithTarget(u, "/"+u.Target)) }},
	{Name: "two_slashes", Respell: inPath(func(p string) string { return "/" + otherSlash(p) })},
	{Name: "unicode_nfc", Respell: inPath(func(p string) string {
		if letters := urlbyte.Decode(p); !norm.NFD.IsNormalString(letters) && !strings.ContainsAny(letters, "?%") {
			p, _ = canon.Escape.Target(norm.NFD.String(letters))
		}
		return p
	})},
}

// copies are spellings that nobody types, but that programs write and many origins take for the same page.
var copies = []Spelling{
	{Name: "leading_zero", Respell: inPath(func(p string) string {
		if shorter := leadingZero.ReplaceAllString(p, "/$1"); shorter != p {
			return shorter
		}
		return number.ReplaceAllString(p, "/0$1")
	})},
	{Name: "escaped_punctuation", Respell: inPath(func(p string) string {
		return punctuation.ReplaceAllStringFunc(p, func(mark string) string {
			if len(mark) > 1 {
				return urlbyte.Decode(mark)
			}
			return fmt.Sprintf("%%%02X", mark[0])
		})
	})},
}

var (
	leadingZero = regexp.MustCompile(`/0([0-9]+(?:/|$))`)
	number      = regexp.MustCompile(`/([0-9]+/?$)`)
	punctuation = regexp.MustCompile(`[!'()+,:@]|%(?:2[1789BC]|3A|40)`)
)

var otherWWW = inHost(func(_, _ string, u canon.URL) string { return web.WWWTwin(u.Host) })

func otherSlash(p string) string {
	if stem, had := strings.CutSuffix(p, "/"); had && stem != "" {
		return stem
	}
	return strings.TrimSuffix(p, "/") + "/"
}

var files, _ = match.ParseFiles(nil)

// IsFile reports whether a path has the ending of a file.
func IsFile(path string) bool { return files.Kind(path) != match.NoFile }

// WithPair adds a pair to the end of a query.
func WithPair(u canon.URL, pair string) canon.URL {
	if strings.Contains(u.Target, "?") {
		return weburl.WithTarget(u, u.Target+"&"+pair)
	}
	return weburl.WithTarget(u, u.Target+"?"+pair)
}

// sameName recognises a pair whose place beside the given one has a meaning.
func sameName(pair string) func(string) bool {
	base := func(pair string) string {
		pair = urlbyte.Decode(pair)
		return pair[:strings.IndexAny(pair+"=", "=[")]
	}
	return func(other string) bool { return base(other) == base(pair) }
}

func inPath(change func(string) string) func(canon.URL) canon.URL {
	return func(u canon.URL) canon.URL {
		p := u.Path()
		u.Target = change(p) + u.Target[len(p):]
		return u
	}
}

func inHost(change func(name, port string, u canon.URL) string) func(canon.URL) canon.URL {
	return func(u canon.URL) canon.URL {
		name, port := urlbyte.SplitHostPort(u.Host)
		if host := change(name, port, u); host != "" && !web.IsAddress(name) {
			u.Host = host
		}
		return u
	}
}

// insertSegment puts text before the last segment.
func insertSegment(p, text string) string {
	at := max(0, strings.LastIndexByte(strings.TrimSuffix(p, "/"), '/'))
	return p[:at] + text + p[at:]
}

// changeLetter changes the first letter outside an escape.
func changeLetter(p string, change func(byte) string) string {
	for i := 0; i < len(p); {
		c, next := urlbyte.Next(p, i)
		if next == i+1 && urlbyte.Lower(c) >= 'a' && urlbyte.Lower(c) <= 'z' {
			return p[:i] + change(c) + p[next:]
		}
		i = next
	}
	return p
}

func otherCase(letter string) string {
	if lower := strings.ToLower(letter); lower != letter {
		return lower
	}
	return strings.ToUpper(letter)
}

var escapes = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)

func otherHexCase(p string) string {
	if lower := escapes.ReplaceAllStringFunc(p, strings.ToLower); lower != p {
		return lower
	}
	return escapes.ReplaceAllStringFunc(p, strings.ToUpper)
}
