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

	key []byte
}

// tidy drops tracking parameters and sorts the rest. It spares signed URLs, as any policy does.
var tidy, _ = rules.Compile(rules.Config{PathRules: rules.PathRules{
	DropParams: rules.List{Names: []string{"preset:tracking"}}, SortParams: rules.On,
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
	var out Folded
	if f.Keep.Fragment {
		if at := strings.IndexByte(text, '#'); at >= 0 {
			out.Fragment = text[at:]
		}
	}
	key, path, query := f.key[:0], "", ""
	if f.Sites != nil {
		u = f.Sites.Canonical(u, 0)
		path = u.Target
	} else {
		path, query = f.clean(&u, text)
	}
	if f.Sites != nil || f.Keep.Scheme {
		key = append(append(key, u.Scheme...), ':')
	}
	f.key = append(append(append(append(append(key, u.User...), u.Host...), path...), query...), out.Fragment...)
	out.URL, out.Key = u, f.key
	return out, nil
}

// clean respells u, and returns its path and query as the key holds them.
func (f *Folder) clean(u *canon.URL, typed string) (path, query string) {
	skip := rules.SortParams
	if f.Keep.Tracking {
		skip |= rules.DropParams
	}
	if f.Keep.IDN && strings.Contains(u.Host, "xn--") {
		_, rest, _ := strings.Cut(typed, "://")
		u.Host = strings.ToLower(rest[len(u.User):strings.IndexAny(rest+"/", "/?#")])
	}
	if f.Keep.Spelling {
		skip |= rules.Spelling
	} else {
		u.Host, _, _ = canon.All.Host(u.Scheme, u.Host)
	}
	target := u.Target
	if end := strings.IndexByte(target, '?'); end >= 0 {
		*u = tidied(*u, skip)
		if target = u.Target; !f.Keep.Order && strings.IndexByte(target, '&') >= 0 {
			target = tidied(*u, ^rules.SortParams).Target
		}
		end = strings.IndexByte(target+"?", '?')
		target, query = target[:end], target[end:]
	} else if !f.Keep.Spelling {
		target, _ = canon.All.Target(target)
		u.Target = target
	}
	if !f.Keep.Slash {
		target = strings.TrimSuffix(target, "/")
	}
	return target, query
}

// tidied leaves the host alone, which may be in Unicode here.
func tidied(u canon.URL, skip rules.Set) canon.URL {
	result, _ := tidy.Canonical(canon.URL{Scheme: u.Scheme, Host: "localhost", Target: u.Target}, skip)
	u.Target = result.Target
	return u
}
