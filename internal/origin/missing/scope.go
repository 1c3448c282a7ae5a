// Package missing learns what a site answers for a name that cannot exist.
//
// That is 404 or 410 on a tidy site. Elsewhere it is an object store's 403, a
// redirect to the home or login page, or a 200 with an app's shell, a login form
// or a bot challenge. Verification, the guard and the commands all ask here.
package missing

import (
	"math/rand/v2"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/secret"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

// Scope is where one answer holds.
type Scope struct {
	// Base has an empty target for a host's top level, or a folder such as "/app".
	Base canon.URL
	// Slash reports that the names end in a slash.
	Slash bool
}

// ScopeOf returns the host and first folder of a URL. Both /admin and /admin/ are
// at the top level, and /assets/a is in /assets. A folder that looks secret is
// never probed, so the top level stands for it.
func ScopeOf(u canon.URL) Scope {
	path := u.Path()
	s := Scope{Base: u}
	s.Base.Host, _, _ = canon.All.Host(u.Scheme, u.Host)
	s.Base.Target = ""
	first, rest := match.NextSegment(path)
	if len(rest) > 1 && first != "" && !urlbyte.IsDotSegment(first) && !secret.In(first) {
		s.Base.Target = path[:1+len(first)]
	}
	return s
}

// ExactScopeOf is [ScopeOf] for names that end as the URL's path does, with or
// without a slash. A response is refused only on the word of such names.
func ExactScopeOf(u canon.URL) Scope {
	s := ScopeOf(u)
	s.Slash = strings.HasSuffix(u.Path(), "/")
	return s
}

// Top returns the address of the scope's own folder.
func (s Scope) Top() canon.URL {
	top := s.Base
	top.Target += "/"
	return top
}

// Site returns the top level of the scope's host.
func (s Scope) Site() Scope {
	s.Base.Target = ""
	return s
}

// wordStart begins each random word, so that a rule for a short prefix, such as
// "handle /v*" or "Disallow: /s", does not catch one by chance.
const wordStart = "zq"

func isRandomWord(word string) bool { return strings.HasPrefix(word, wordStart) }

// random returns a URL so many segments below the scope's base. Its words are
// lower-case letters, which no rule moves and nobody takes for a secret.
func (s Scope) random(segments int) canon.URL {
	path := []byte(s.Base.Target)
	for range segments {
		path = append(path, "/"+wordStart...)
		for range 8 + segments {
			path = append(path, byte('a'+rand.IntN(26)))
		}
	}
	if s.Slash {
		path = append(path, '/')
	}
	u := s.Base
	u.Target = string(path)
	return u
}

// holdsDirectly reports whether a path is only one segment below the scope's base.
func (s Scope) holdsDirectly(path string) bool {
	return strings.Count(strings.TrimSuffix(strings.TrimPrefix(path, s.Base.Target), "/"), "/") == 1
}
