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
	on := p.Active()
	if !p.isOwnOrigin(u, on) && !p.leavesSite(u, on) {
		return false
	}
	path, query := u.Target, ""
	isPlain, hasQuery := p.scanner.Scan(path)
	if hasQuery || !isPlain {
		if i := strings.IndexByte(path, '?'); i >= 0 {
			path, query = path[:i], path[i+1:]
		}
	}
	moves := on & pathMoves
	if isPlain {
		moves &^= foundByScanner
	} else if !isRespelled(u.Target) || on&EncodedSlash != 0 && hasEncodedSlash(path) {
		return false
	}
	at := place{path: path, spelled: path, block: p.blockFor(path)}
	if p.nextMove(&at, moves) != 0 {
		return false
	}
	if on&at.block.rules&Redirects != 0 && p.mayHaveMoved(&at, u.Host, query) {
		return false
	}
	return query == "" || at.block.leavesQuery(query, on)
}

// isOwnOrigin reports whether a URL has the declared host, byte for byte, and needs no other scheme.
func (p *Policy) isOwnOrigin(u *canon.URL, on Set) bool {
	return u.Host == p.hostName && p.hostPort == "" && (on&Scheme == 0 || u.Scheme != "http")
}

func (p *Policy) leavesSite(u *canon.URL, on Set) bool {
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
