package rules

import (
	"strings"
	"sync"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/url/plain"
)

// Clean is the quick test for a canonical URL. If it reports true, no rule fires
// on the URL, whoever sends it. If not, only [Policy.Decide] can tell. It does
// not speak for [FollowCanonical] or [Guard], which read the origin's answer.
func (p *Policy) Clean(u *canon.URL) bool {
	if p.enforced != nil && !p.enforced.Clean(u) {
		return false
	}
	on := p.Active()
	if on&Scheme != 0 && u.Scheme == "http" || !p.leavesHost(u, on) {
		return false
	}
	path, query := u.Target, ""
	isPlain, hasQuery := p.scanner.Scan(path)
	if isPlain && on&perPath == 0 {
		return true
	}
	if hasQuery || !isPlain {
		if i := strings.IndexByte(path, '?'); i >= 0 {
			path, query = path[:i], path[i+1:]
		}
	}
	if !isPlain && (!isRespelled(u.Target) || on&EncodedSlash != 0 && hasEncodedSlash(path)) {
		return false
	}
	b := p.blockFor(path)
	on &= b.rules
	moves := on & pathMoves
	if isPlain {
		moves &^= foundByScanner
	}
	if path[len(path)-1] == '/' {
		moves &^= RepairLinks | StripIndex | StripExtension | TrailingSlash.when(b.addSlash)
	}
	if moves != 0 && p.nextMove(&place{path: path, spelled: path, block: b}, moves) != 0 {
		return false
	}
	if on&Redirects != 0 && p.mayHaveMoved(b, u.Host, path, query, isPlain) {
		return false
	}
	return query == "" || on&queryRules == 0 || b.leavesQuery(query, on)
}

// leavesHost reports whether no rule changes the host of a URL that keeps its scheme.
func (p *Policy) leavesHost(u *canon.URL, on Set) bool {
	return u.Host == p.hostName && p.hostPort == "" || p.leavesOtherHost(u, on)
}

func (p *Policy) leavesOtherHost(u *canon.URL, on Set) bool {
	if on&(Host|WWW) == 0 {
		_, fired, err := canon.Rules(on&hostSpelling).Host(u.Scheme, u.Host)
		return fired == 0 && err == nil
	}
	f := form{url: canon.URL{Scheme: u.Scheme, Host: u.Host}}
	p.applySite(&f, on, FromClient)
	return f.fired == 0 && !f.badHost
}

func isRespelled(target string) bool {
	_, fired := canon.All.Target(target)
	return fired == 0 && strings.HasPrefix(target, "/")
}

// foundByScanner holds the rules that cannot move a path which the policy's
// scanner takes for plain, since each needs a byte that the scanner doubts.
const foundByScanner = LowercasePath | UnicodeNFC | DropParams

// scanners holds a *plain.Scanner for each subset of foundByScanner, so that sites share them.
var scanners sync.Map

func scannerFor(declared Set) *plain.Scanner {
	key := declared & foundByScanner
	scanner, found := scanners.Load(key)
	if !found {
		doubtful := ""
		if declared&LowercasePath != 0 {
			doubtful += "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
		}
		if declared&UnicodeNFC != 0 {
			doubtful += "%"
		}
		if declared&DropParams != 0 {
			doubtful += ";"
		}
		scanner, _ = scanners.LoadOrStore(key, plain.NewScanner(doubtful))
	}
	return scanner.(*plain.Scanner)
}
