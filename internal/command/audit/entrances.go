package audit

import (
	"context"
	"errors"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// sitePages is how many pages are tried under the host's other spellings.
const sitePages = 2

// Entrance counts the outcomes of one spelling.
type Entrance struct {
	Spelling string `json:"spelling"`
	Tried    int    `json:"tried"`
	// Duplicate is the same page with 200, and Covered the same where rel=canonical names one address.
	Duplicate  int `json:"duplicate"`
	Covered    int `json:"covered"`
	Redirected int `json:"redirected"`
	Refused    int `json:"refused"`
	OtherPage  int `json:"other_page"`
	NoAnswer   int `json:"no_answer"`
}

// attempt is one other spelling of a page, with where it led.
type attempt struct {
	spelling int
	url      canon.URL
	trail    web.Trail
	same     bool
}

func (a *audit) checkEntrances(ctx context.Context) {
	table := make([]Entrance, len(spellings))
	sample := a.sample()
	a.Bar.Expect(len(sample))
	for i, n := range sample {
		own, err := a.fetch(ctx, n.url)
		if a.Bar.Step(); errors.Is(err, errBytes) {
			a.result.Stopped = err.Error()
		}
		if err != nil || own.Status != int(n.status) || own.Truncated {
			continue
		}
		// A shell opens under any name, so its doors say nothing. Its links still depend on them.
		shell := n.catchAll != nil || n.ok() && a.opensUnderAnyName(ctx, own)
		var attempts []attempt
		for j, s := range spellings {
			if u := s.respell(n.url); u != n.url && (!s.ofSite || i < sitePages || n.denied()) && (!shell || s.name == "trailing_slash") {
				attempts = append(attempts, attempt{spelling: j, url: u})
			}
		}
		web.Each(ctx, attempts, func(t attempt) attempt { return a.try(ctx, own, t) }, func(_, t attempt) {
			switch {
			case n.denied():
				a.judgeLocked(ctx, n, &t)
			case shell && t.same:
				a.checkBase(n, own, &t)
			case !shell && !errors.Is(t.trail.Err, errBlocked) && !errors.Is(t.trail.Err, errBytes):
				a.judgeOpen(n, own, &t, &table[t.spelling])
			}
		})
	}
	for i, s := range spellings {
		table[i].Spelling = s.name
	}
	a.result.Entrances = table
}

// opensUnderAnyName asks for a page with another last segment, as a route such as /users/:id takes.
func (a *audit) opensUnderAnyName(ctx context.Context, own *page.Response) bool {
	path := own.URL.Path()
	stem := strings.TrimSuffix(path, "/")
	if stem == "" || isFile(path) {
		return false
	}
	sibling := own.URL
	sibling.Target = weburl.Directory(stem) + "canonical-audit" + own.URL.Target[len(stem):]
	return a.try(ctx, own, attempt{url: sibling}).same
}

func (a *audit) try(ctx context.Context, own *page.Response, t attempt) attempt {
	t.trail = web.Follow(ctx, func(ctx context.Context, u canon.URL) (*page.Response, error) {
		if u == own.URL {
			return own, nil
		}
		return a.fetch(ctx, u)
	}, t.url)
	t.same = own.OK() && t.trail.First/100 == 2 && page.Compare(own, t.trail.Response, func() *page.Response {
		if again, err := a.fetch(ctx, own.URL); err == nil {
			return again
		}
		return nil
	}) == page.Same
	return t
}

// judgeLocked looks for a way round an access rule. Another ending may well be another resource.
func (a *audit) judgeLocked(ctx context.Context, n *node, t *attempt) {
	if r := t.trail.Response; t.trail.First/100 == 2 && len(r.Body) > 0 && spellings[t.spelling].name != "html_extension" && a.catchAlls.Of(ctx, r) == nil {
		a.sideDoor(spellings[t.spelling], n.url, int(n.status), t.url, n.holder())
	}
}

func (a *audit) sideDoor(s spelling, locked canon.URL, status int, open canon.URL, holder *node) {
	a.findings.add(finding.Error, "side_door", s.name, open, holder, "opens, while %.500s answers %d: make the access rule cover both spellings (%s)", locked, status, s.name)
	a.mend.needs(s.name, locked, true)
}

func (a *audit) judgeOpen(n *node, own *page.Response, t *attempt, counts *Entrance) {
	s := spellings[t.spelling]
	counts.Tried++
	switch status := t.trail.First; {
	case status == 0:
		counts.NoAnswer++
	case t.trail.Hops() > 0:
		if counts.Redirected++; counts.Redirected == 1 {
			a.mend.redirected = append(a.mend.redirected, t.url)
		}
		a.checkTrail(&t.trail, errors.Is(t.trail.Err, web.ErrLoop), s.name, nil)
	case status/100 != 2:
		// A firewall may refuse any odd spelling, but these are ones that people type.
		if counts.Refused++; t.trail.Response.Denied() && s.name == "trailing_slash" && !isFile(n.url.Path()) {
			a.sideDoor(s, t.url, status, n.url, n.holder())
		}
	case !t.same:
		counts.OtherPage++
	default:
		a.duplicate(n, own, t, counts)
	}
}

func (a *audit) duplicate(n *node, own *page.Response, t *attempt, counts *Entrance) {
	s := spellings[t.spelling]
	first, second := readDocument(own), readDocument(t.trail.Response)
	// The page's links are resolved on the other spelling as a crawler would, without tidying it.
	named := func(d *document, u canon.URL) canon.URL {
		if d.Canonical != "" {
			u, _ = weburl.Resolve(d.baseAt(u), d.Canonical)
		}
		return u
	}
	if first.Canonical+second.Canonical != "" && named(&first, n.url) == named(&second, t.url) {
		counts.Covered++
		a.findings.add(finding.Info, "duplicate_entrance", s.name, t.url, n, "%s: gives the same page as %.500s, and rel=canonical names one of them. Caches and analytics still see two: redirect it with %s", s.name, n.url, s.fix)
	} else {
		counts.Duplicate++
		a.findings.add(finding.Error, "duplicate_entrance", s.name, t.url, n, "%s: gives the same page as %.500s with 200, and no rel=canonical covers it: redirect it with %s", s.name, n.url, s.fix)
	}
	n.slashTwin = n.slashTwin || s.name == "trailing_slash"
	stripped := s.name == "index_html" || s.name == "html_extension"
	a.mend.needs(s.name, n.url, a.checkBase(n, own, t) || stripped && !n.slashTwin && !isFile(n.url.Path()))
}

// checkBase reports the links that lead elsewhere from a page's other entrance, and whether there are any.
func (a *audit) checkBase(n *node, own *page.Response, t *attempt) (depends bool) {
	if strings.EqualFold(weburl.Directory(weburl.Respell(t.url).Path()), weburl.Directory(weburl.Respell(n.url).Path())) {
		return false
	}
	first, second := readDocument(own).links, readDocument(t.trail.Response).links
	for i, l := range first[:min(len(first), len(second))] {
		if other := second[i].to; weburl.IsDocumentRelative(l.Href) && other.Path() != l.to.Path() {
			depends = true
			a.findings.add(finding.Warning, "link_depends_on_base", n.url.String(), l.to, n,
				"%.200q leads to %.300s from %.300s, and to %.300s from %.300s, and both answer: start the link with a slash, or redirect one of the two",
				l.Href, l.to, n.url, other, t.url)
		}
	}
	return depends
}
