package redirectssuggest

import (
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// spellings groups the old addresses of one page, such as /men/shoes.html and /Men/shoes.
// Counted one by one they would vouch for each other, as if a whole folder had made one move.
type spellings map[spellingKey]*address

// spellingKey leaves the site or the title empty for an address that has none, as one from a log may.
type spellingKey struct{ path, query, site, title string }

// firstSpellings returns, for each address, the spelling that stands for its page. One from a list is preferred to one from a log.
func firstSpellings(all []*address) map[*address]*address {
	seen, first := spellings{}, make(map[*address]*address, len(all))
	for _, isListed := range []bool{true, false} {
		for _, a := range all {
			if a.IsListed == isListed {
				first[a] = seen.add(a)
			}
		}
	}
	return first
}

// add returns the earlier spelling of an address, or else the address itself.
func (s spellings) add(a *address) *address {
	own := spellingKey{a.path, a.URL.Query(), strings.TrimPrefix(weburl.HostName(a.URL.Host), "www."), a.title()}
	if earlier := s[own]; earlier != nil {
		return earlier
	}
	for _, site := range []string{own.site, ""} {
		for _, title := range []string{own.title, ""} {
			if key := (spellingKey{own.path, own.query, site, title}); s[key] == nil {
				s[key] = a
			}
		}
	}
	return a
}
