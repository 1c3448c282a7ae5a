// Package dedupe merges the spellings of URLs, offline.
package dedupe

import (
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/sites"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// Keep names the differences that keep two URLs apart.
type Keep struct {
	Spelling, Fragment, IDN, Tracking, Order, Slash, Scheme bool
}

// Folder says which URLs are one. It is not safe for concurrent use.
type Folder struct {
	// Sites, if set, gives the declared form. Otherwise URLs are folded as a
	// person would, as far as Keep allows.
	Sites *sites.Sites
	Keep  Keep
	// KeepsRoutes keeps a fragment that is an app's route, such as #/cart or
	// #!/help. To a person that is another page, and to a crawler it is not.
	KeepsRoutes bool

	key []byte
}

// tidy drops tracking parameters and session IDs, and sorts the rest. It spares signed URLs, as any policy does.
var tidy, _ = rules.Compile(rules.Config{PathRules: rules.PathRules{
	DropParams: rules.List{Names: []string{"preset:tracking", "preset:session"}}, SortParams: rules.On,
}})

// Folded is a URL in the form to show, with the key that all its spellings share.
type Folded struct {
	canon.URL
	Fragment string // with its '#', if it is kept
	// Key is valid until the next call.
	Key []byte
}

// String joins the parts.
func (f *Folded) String() string { return f.Scheme + "://" + f.User + f.Host + f.Target + f.Fragment }

// Fold reads an absolute URL.
func (f *Folder) Fold(text string) (Folded, error) {
	u, err := canon.Parse(text)
	if err != nil {
		return Folded{}, err
	}
	folded := Folded{URL: u, Fragment: f.keptFragment(text)}
	var path, query string // as the key holds them
	if f.Sites != nil {
		folded.URL = f.Sites.Canonical(u, 0)
		path = folded.Target
	} else {
		folded.Host = f.cleanHost(u, text)
		folded.Target, path, query = f.cleanTarget(u.Target)
	}
	key := f.key[:0]
	if f.Sites != nil || f.Keep.Scheme {
		key = append(append(key, folded.Scheme...), ':')
	}
	for _, part := range [...]string{folded.User, folded.Host, path, query, folded.Fragment} {
		key = append(key, part...)
	}
	f.key, folded.Key = key, key
	return folded, nil
}

func (f *Folder) keptFragment(text string) string {
	start := strings.IndexByte(text, '#')
	if start < 0 {
		return ""
	}
	if fragment := text[start:]; f.Keep.Fragment || f.KeepsRoutes && isRoute(fragment) {
		return fragment
	}
	return ""
}

// isRoute leaves out "#/" and "#!/", which are the page itself.
func isRoute(fragment string) bool {
	startsRoute := strings.HasPrefix(fragment, "#/") || strings.HasPrefix(fragment, "#!")
	return startsRoute && strings.Trim(fragment, "#!/") != ""
}

// cleanHost returns the host to show for u, which was typed as the given text.
func (f *Folder) cleanHost(u canon.URL, typed string) string {
	host := u.Host
	if f.Keep.IDN && strings.Contains(host, "xn--") {
		_, rest, _ := strings.Cut(typed, "://")
		host = strings.ToLower(rest[len(u.User):strings.IndexAny(rest+"/", "/?#")])
	}
	if !f.Keep.Spelling {
		host, _, _ = canon.All.Host(u.Scheme, host)
	}
	return host
}

// cleanTarget returns the target to show, whose parameters keep their order, and
// its path and query as the key holds them.
func (f *Folder) cleanTarget(target string) (shown, path, query string) {
	hasParameters := strings.IndexByte(target, '?') >= 0 || strings.IndexByte(target, ';') >= 0
	var sorted string
	switch {
	case hasParameters && !isTidy(target):
		shown, sorted = f.applyRules(target)
	case hasParameters || f.Keep.Spelling:
		shown, sorted = target, target
	default:
		shown, _ = canon.All.Target(target)
		sorted = shown
	}
	path = sorted
	if start := strings.IndexByte(sorted, '?'); start >= 0 {
		path, query = sorted[:start], sorted[start:]
	}
	if !f.Keep.Slash {
		path = strings.TrimSuffix(path, "/")
	}
	return shown, path, query
}

// applyRules is the slow way to clean a target, which most do without. It
// returns the target with its parameters in their own order, and as the key has them.
func (f *Folder) applyRules(target string) (shown, sorted string) {
	shown = tidied(target, f.skippedRules())
	if f.Keep.Order || strings.IndexByte(shown, '&') < 0 {
		return shown, shown
	}
	return shown, tidied(shown, ^rules.SortParams)
}

// isTidy is a quick test that no rule of tidy changes a target.
func isTidy(target string) bool {
	return tidy.Clean(&canon.URL{Scheme: "https", Host: "localhost", Target: target})
}

// skippedRules returns the rules of tidy that the shown form does without.
func (f *Folder) skippedRules() rules.Set {
	skip := rules.SortParams
	if f.Keep.Tracking {
		skip |= rules.DropParams
	}
	if f.Keep.Spelling {
		skip |= rules.Spelling
	}
	return skip
}

func tidied(target string, skip rules.Set) string {
	u, _ := tidy.Canonical(canon.URL{Scheme: "https", Host: "localhost", Target: target}, skip)
	return u.Target
}
