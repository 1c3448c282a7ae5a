package rules

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/url/moved"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// maxChain is how many lines a request may meet. More count as a cycle.
const maxChain = 100

// Move is one line of a redirects file that a request meets.
type Move struct {
	// File and Line say where the line stands.
	File string
	Line int
	// Source is the URL that met the line, and Canonical is that URL under the
	// policy's other rules. A page at either is a page at the source.
	Source, Canonical canon.URL
	// Yields reports that the line gives way to a page that the origin serves at
	// the source. The chain then ends with the move before this one.
	Yields bool
	// Target is where the line leads, before the policy's other rules. It is the
	// zero URL for a line that answers 404 or 410.
	Target canon.URL
	// Decision is the request's one hop if the chain ends after this line. For
	// 404 and 410 it is a [Reject] with that status. Its Unshaped is the target's path.
	Decision Decision

	status    int
	fragment  string
	foreign   bool
	errorPage bool
	// isExplicit marks a forced line whose source spells out its path.
	isExplicit  bool
	closesCycle bool
}

// ClosesCycle reports whether the line leads back to an earlier one of the chain.
// Some line on the way yields, so a page ends the chain before this one applies.
// If there is no such page, this move's Decision lets the request pass.
func (m Move) ClosesCycle() bool { return m.closesCycle }

// LeavesSite reports whether the target is on another site, where the policy does not hold.
func (m Move) LeavesSite() bool { return m.foreign }

// IsErrorPage reports whether the line is one such as "/en/* /en/404.html 404",
// which is there for the pages that a folder lacks, and yields to all others.
func (m Move) IsErrorPage() bool { return m.errorPage }

// Moves returns the chain of lines that a request meets, in order. It returns
// nil for a request that meets none or is exempt, and then allocates nothing if
// the URL is canonical. [Policy.Decide] takes the last move, as if no line
// yielded. If the first line does yield, decide with [Redirects] in [Request.Skip].
//
// A forced line that spells out its source also applies under /.well-known, and
// to a request with an Origin header, which are otherwise exempt.
func (p *Policy) Moves(r Request) []Move {
	chain, endless := p.follow(&r)
	if endless {
		return nil
	}
	actions := p.actionsFor(&r)
	if actions.redirect&Redirects == 0 {
		// Only a redirect can take a client to another site.
		if i := slices.IndexFunc(chain, func(m Move) bool { return m.foreign }); i >= 0 {
			chain = chain[:i]
		}
	}
	if len(chain) == 0 {
		return nil
	}
	status, fragment := 0, ""
	for i := range chain {
		m := &chain[i]
		if status == 0 || !isTemporary(status) && isTemporary(m.status) {
			status = m.status
		}
		fragment = cmp.Or(m.fragment, fragment)
		switch {
		case m.closesCycle:
			m.Decision = Decision{URL: r.URL}
		case m.status >= http.StatusBadRequest:
			m.Decision = Decision{Action: Reject, Rules: Redirects, Status: m.status, URL: r.URL}
		case actions.redirect&Redirects != 0:
			m.Decision = p.redirectMoved(&r, m, actions)
			m.Decision.Status = keepingMethod(status, r.Method)
			m.Decision.Location += fragment
		default:
			m.Decision = p.rewriteMoved(r, m, actions)
		}
		if m.Decision.Action == Redirect && m.Decision.URL == r.URL {
			// The other rules undo the lines, so the client is where it belongs.
			m.Decision = Decision{URL: r.URL}
		}
	}
	return chain
}

// Cycle returns the lines that a GET of the URL would meet again and again, or
// nil. A policy lets such a request pass, and never redirects it. Lines of which
// one yields are no such cycle, since a page can end it.
func (p *Policy) Cycle(u canon.URL) []Move {
	if p.Clean(&u) {
		return nil
	}
	chain, endless := p.follow(&Request{Method: p.config.Methods[0], URL: u})
	if !endless {
		return nil
	}
	last := chain[len(chain)-1].Target
	return chain[max(0, slices.IndexFunc(chain, func(m Move) bool { return m.Source == last })):]
}

// lastMove returns the end of a request's chain, or nil for a cycle. It cannot ask the
// origin whether a line yields, so it assumes that none does but a folder's error page.
func (p *Policy) lastMove(r *Request) *Move {
	chain := p.Moves(*r)
	if len(chain) > 0 && chain[len(chain)-1].errorPage {
		chain = chain[:len(chain)-1]
	}
	if len(chain) == 0 || chain[len(chain)-1].closesCycle {
		return nil
	}
	return &chain[len(chain)-1]
}

func isTemporary(status int) bool {
	return status == http.StatusFound || status == http.StatusSeeOther || status == http.StatusTemporaryRedirect
}

// follow returns the lines that a request meets, without their decisions. The chain is
// endless if it has too many lines, if a target grows too long, or if it is a cycle of forced lines.
func (p *Policy) follow(r *Request) (chain []Move, endless bool) {
	if p.lists == nil || p.Active()&^r.Skip&Redirects == 0 || !hasURL(r.URL) || p.rejectsSlash(r.URL, p.Active()&^r.Skip) {
		return nil, false
	}
	for u := r.URL; ; {
		m, found := p.nextLine(u, r.Source)
		if !found || len(chain) == 0 && p.isExemptFrom(*r, &m) {
			return chain, false
		}
		chain = append(chain, m)
		if len(m.Target.Target)+len(m.fragment) > moved.MaxTarget {
			return chain, true
		}
		if m.foreign || m.status >= http.StatusBadRequest {
			return chain, false
		}
		u = m.Target
		start := slices.IndexFunc(chain, func(earlier Move) bool { return earlier.Source == u })
		if start >= 0 && slices.ContainsFunc(chain[start:], func(m Move) bool { return m.Yields }) {
			chain[len(chain)-1].closesCycle = true
			return chain, false
		}
		if start >= 0 || len(chain) > maxChain {
			return chain, true
		}
	}
}

// isExemptFrom reports whether a request's method or headers keep its first line from it.
func (p *Policy) isExemptFrom(r Request, m *Move) bool {
	if m.isExplicit && len(r.Header["Origin"]) > 0 {
		r.Header = maps.Clone(r.Header)
		delete(r.Header, "Origin")
	}
	reason := p.Exemption(r)
	return reason != "" && reason != "well_known" // under /.well-known, firstLine finds only the lines that apply there
}

// isOpenToExplicitLines reports whether an exempt URL is one that an explicit line may
// move: it is under /.well-known, and exempt for no other reason.
func (p *Policy) isOpenToExplicitLines(u canon.URL) bool {
	return p.urlExemption(u) == "well_known" && !isACMEChallenge(u.Path()) && !p.except.Match(spell(u.Path())) && !p.isSigned(u.Query())
}

// nextLine returns the line that a URL meets. A line skips a URL that is its own target.
// The other rules may then move that URL to a form which the line does take, so that form is tried too.
func (p *Policy) nextLine(u canon.URL, source Source) (Move, bool) {
	canonical := p.matchedForm(u, source)
	if canonical.badHost {
		return Move{}, false
	}
	m, found, spared := p.firstLine(u, canonical.url, source)
	if !found && spared && canonical.url != u && p.urlExemption(u) == "" {
		m, found, _ = p.firstLine(canonical.url, canonical.url, source)
	}
	return m, found
}

// firstLine returns the first line whose source matches a URL. It skips a line whose
// target is that URL already, and spared reports that it may have skipped one.
func (p *Policy) firstLine(u, canonical canon.URL, source Source) (m Move, found, spared bool) {
	request := moved.Request{Asked: p.spelling(u), Scheme: u.Scheme}
	request.Canonical = request.Asked
	if canonical != u {
		request.Canonical = p.spelling(canonical)
	}
	own := p.movedPages(p.blockFor(request.Asked.Path))
	for i, table := range [...]*moved.Table{own, p.movedPages(p.blockFor(request.Canonical.Path))} {
		if table == nil || i > 0 && table == own {
			continue
		}
		spared = spared || table.SparesTargets()
		for line, matches := table.Find(&request, 0); matches; line, matches = table.Find(&request, line.Order) {
			isExempt := p.urlExemption(u) != ""
			if isExempt && !p.isOpenToExplicitLines(u) {
				return Move{}, false, false
			}
			m = p.newMove(table, &line, u, canonical)
			if isExempt && !m.isExplicit {
				continue
			}
			if !p.isOwnTarget(&m, source) {
				return m, true, spared
			}
			spared = true
		}
	}
	return Move{}, false, spared
}

// matchedForm returns a URL's canonical form, which sources are matched against as well
// as the URL itself. It applies skipped rules too, so that a request meets the same
// lines whether or not the origin lets its path change shape.
func (p *Policy) matchedForm(u canon.URL, source Source) form {
	return p.apply(u, p.Active()&^IgnoreParams|Spelling, setting{source: source})
}

func (p *Policy) spelling(u canon.URL) moved.Spelling {
	path, query, _ := strings.Cut(spell(u.Target), "?")
	return moved.Spelling{Host: weburl.HostName(u.Host), Path: path, Query: query, Key: p.sourceKey(path)}
}

func (p *Policy) newMove(table *moved.Table, line *moved.Match, u, canonical canon.URL) Move {
	m := Move{
		File: line.File, Line: line.Line, Source: u, Canonical: canonical, Yields: line.Yields,
		status: cmp.Or(line.Status, p.config.Status), errorPage: line.ErrorPage, isExplicit: line.NamesPath && !line.Yields,
	}
	if m.status >= http.StatusBadRequest {
		return m
	}
	target, _, _ := strings.Cut(line.Target, "#")
	m.fragment = line.Target[len(target):]
	m.Target = canon.URL{Scheme: u.Scheme, Host: u.Host, Target: target}
	if target[0] != '/' {
		m.Target, _ = canon.Parse(target) // the table has parsed it before
		m.foreign = !p.isOwnHost(table, m.Target.Host, u.Host)
	}
	if strings.Contains(m.Target.Target, "?") {
		m.Target.Target = strings.TrimSuffix(m.Target.Target, "?") // a bare "?" only drops the query
	} else if line.Query != "" {
		m.Target.Target += "?" + line.Query
	}
	return m
}

// isOwnHost reports whether this policy serves a target's host too: it is the
// request's, the declared one, the www twin of either, or one that a source names.
func (p *Policy) isOwnHost(table *moved.Table, host, askedHost string) bool {
	name, port := urlbyte.SplitHostPort(host)
	_, askedPort := urlbyte.SplitHostPort(askedHost)
	if port != "" && port != askedPort && port != p.hostPort {
		return false
	}
	site := withWWW(name, false)
	return site == withWWW(weburl.HostName(askedHost), false) || site == withWWW(p.hostName, false) ||
		table.NamesHost(name) || table.NamesHost(p.sourceHost(name))
}

// isOwnTarget reports whether a move's source is its target already, as that is
// written or in canonical form. "/about /about/" does not move "/about/".
func (p *Policy) isOwnTarget(m *Move, source Source) bool {
	if m.foreign || m.status >= http.StatusBadRequest {
		return false
	}
	from, to := m.Canonical, p.matchedForm(m.Target, source).url
	if from.Target != to.Target || from.Scheme != to.Scheme && to.Scheme == "https" || weburl.HostName(from.Host) != weburl.HostName(to.Host) {
		return false
	}
	path := spell(m.Source.Path())
	return path == to.Path() || path == spell(m.Target.Path())
}

// redirectMoved returns the redirect to a move's target, without its status and fragment.
func (p *Policy) redirectMoved(r *Request, m *Move, actions actions) Decision {
	if m.foreign {
		return Decision{Action: Redirect, Rules: Redirects, URL: m.Target, Location: m.Target.String()}
	}
	arrival := *r
	arrival.URL = m.Target
	to := form{url: m.Target}
	if p.urlExemption(m.Target) == "" {
		to = p.destination(&arrival, actions, p.apply(m.Target, actions.redirect, r.setting()))
	} else if upgrade := p.decideExempt(arrival, actions.redirect, false); upgrade.Action == Redirect {
		to = form{url: upgrade.URL, fired: Scheme}
	}
	to.fired |= Redirects
	if m.Target.Host != r.URL.Host {
		arrival.Source = FromClient // a port that the line names must be kept, even behind a proxy
	}
	arrival.URL = r.URL
	return p.redirectTo(&arrival, &to)
}

// rewriteMoved returns the rewrite to a move's target. If another rule redirects the request, it returns that redirect.
func (p *Policy) rewriteMoved(r Request, m *Move, actions actions) Decision {
	s := r.setting()
	r.Skip |= Redirects | Shape
	if d := p.Decide(r); d.Action == Redirect {
		return d
	}
	to := form{url: m.Target}
	to.url.Scheme = r.URL.Scheme
	if p.urlExemption(to.url) == "" {
		to = p.apply(to.url, actions.all(), s)
	}
	return Decision{Action: Rewrite, Rules: to.fired | Redirects, URL: to.url, Unshaped: to.unshaped}
}
