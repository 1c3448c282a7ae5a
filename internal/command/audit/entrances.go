package audit

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/adviser"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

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

func (a *audit) checkEntrances(ctx context.Context, sample []*node) {
	table := make([]Entrance, len(adviser.Spellings))
	a.Bar.Expect(len(sample))
	for i, n := range sample {
		a.trySpellings(ctx, n, i < adviser.SitePages, table)
		a.Bar.Step()
	}
	for i, s := range adviser.Spellings {
		table[i].Spelling = s.Name
	}
	a.result.Entrances = table
}

// trySpellings requests a page in its other spellings, and if asked also in those of its host.
func (a *audit) trySpellings(ctx context.Context, n *node, withHost bool, table []Entrance) {
	own, err := a.get(ctx, n.url)
	if ctx.Err() == nil && (err != nil || own.Status != int(n.status)) {
		a.gaps.Add("a sampled page did not answer as before, so its spellings were not tried")
	}
	if err != nil || own.Status != int(n.status) || own.Truncated {
		return
	}
	// A shell opens under any name, so its spellings say nothing. Its links still depend on its slash.
	isShell := n.catchAll != nil || n.ok() && a.opensUnderAnyName(ctx, own)
	var attempts []attempt
	for i, s := range adviser.Spellings {
		applies := (!s.OfSite || withHost || n.denied()) && (!isShell || s.Name == "trailing_slash")
		if u := s.Respell(n.url); applies && u != n.url {
			attempts = append(attempts, attempt{spelling: i, url: u})
		}
	}
	web.Each(ctx, attempts, func(t attempt) attempt { return a.try(ctx, own, t) }, func(_, t attempt) {
		if web.IsBusy(t.trail.First) || errors.Is(t.trail.Err, web.ErrLeftAlone) {
			a.gaps.Add("the site was busy when a spelling was tried")
		}
		switch {
		case n.denied():
			a.judgeLocked(ctx, n, &t)
		case isShell && t.same:
			a.checkBase(n, own, &t)
		case !isShell && (t.trail.First != 0 || !isOwnRefusal(t.trail.Err)):
			a.judgeOpen(ctx, n, own, &t, &table[t.spelling])
		}
	})
}

// opensUnderAnyName asks for a page with another last segment, as a route such as /users/:id takes.
func (a *audit) opensUnderAnyName(ctx context.Context, own *page.Response) bool {
	path := own.URL.Path()
	stem := strings.TrimSuffix(path, "/")
	if stem == "" || adviser.IsFile(path) {
		return false
	}
	sibling := own.URL
	sibling.Target = weburl.Directory(stem) + "canonical-audit" + own.URL.Target[len(stem):]
	return a.try(ctx, own, attempt{url: sibling}).same
}

func (a *audit) try(ctx context.Context, own *page.Response, t attempt) attempt {
	t.trail = web.Follow(ctx, a.get, t.url)
	if !own.OK() || t.trail.First/100 != 2 {
		return t
	}
	// A page may copy campaign tags into any of its links, and is no other page for that.
	onlyAddsTags := t.url.Path() == own.URL.Path() && match.Tracking().Count(t.url.Query()) > match.Tracking().Count(own.URL.Query())
	t.same = onlyAddsTags && adviser.HaveSameText(own, t.trail.Response) || page.Compare(own, t.trail.Response, func() *page.Response {
		again, _ := a.site.Get(ctx, own.URL, 1)
		return again
	}) == page.Same
	return t
}

// judgeLocked looks for a way round an access rule. Another ending may well be another resource.
func (a *audit) judgeLocked(ctx context.Context, n *node, t *attempt) {
	if r := t.trail.Response; t.trail.First/100 == 2 && len(r.Body) > 0 && adviser.Spellings[t.spelling].Name != "html_extension" && a.catchAlls.Of(ctx, r) == nil {
		a.reportSideDoor(adviser.Spellings[t.spelling], n.url, int(n.status), t.url, n.holder())
	}
}

func (a *audit) reportSideDoor(s adviser.Spelling, locked canon.URL, status int, open canon.URL, holder *node) {
	a.findings.add(finding.Error, "side_door", s.Name, open, holder, "opens, while %.500s answers %d: make the access rule cover both spellings (%s)", locked, status, s.Name)
	a.sideDoors = append(a.sideDoors, adviser.Link{URL: open, Status: http.StatusOK, CopyOf: &locked})
}

func (a *audit) judgeOpen(ctx context.Context, n *node, own *page.Response, t *attempt, counts *Entrance) {
	s := adviser.Spellings[t.spelling]
	counts.Tried++
	switch status := t.trail.First; {
	case status == 0, page.IsFault(status):
		counts.NoAnswer++
	case t.trail.Hops() > 0:
		counts.Redirected++
		if counts.Redirected == 1 {
			a.redirected = append(a.redirected, t.url)
		}
		a.checkTrail(&t.trail, errors.Is(t.trail.Err, web.ErrLoop), s.Name, nil)
	case status/100 != 2:
		// A firewall may refuse any odd spelling, but these are ones that people type.
		counts.Refused++
		if t.trail.Response.Denied() && s.Name == "trailing_slash" && !adviser.IsFile(n.url.Path()) {
			a.reportSideDoor(s, t.url, status, n.url, n.holder())
		}
	case !t.same:
		counts.OtherPage++
	default:
		a.reportDuplicate(ctx, n, own, t, counts)
	}
}

func (a *audit) reportDuplicate(ctx context.Context, n *node, own *page.Response, t *attempt, counts *Entrance) {
	s := adviser.Spellings[t.spelling]
	fault := a.coverFault(ctx, n, own, t)
	switch {
	case s.Name == "tracking_params" && ignoresCampaignTags(t.trail.Response):
		// The address keeps its tags for scripts to read, and the site says that they mean nothing.
		counts.Covered++
	case fault == "":
		counts.Covered++
		a.findings.add(finding.Info, "duplicate_entrance", s.Name, t.url, n, "%s: gives the same page as %.500s, and rel=canonical names one of them. Caches and analytics still see two: %s", s.Name, n.url, s.Advice())
	default:
		counts.Duplicate++
		a.findings.add(finding.Error, "duplicate_entrance", s.Name, t.url, n, "%s: gives the same page as %.500s with 200, and %s: %s", s.Name, n.url, fault, s.Advice())
	}
	a.checkBase(n, own, t)
}

// ignoresCampaignTags reports whether a response tells caches that utm_source does not change it.
func ignoresCampaignTags(r *page.Response) bool {
	value := r.Header.Get("No-Vary-Search")
	return strings.Contains(value, `"utm_source"`) && !strings.Contains(value, "except")
}

// checkBase reports the links that lead elsewhere from a page's other entrance.
func (a *audit) checkBase(n *node, own *page.Response, t *attempt) {
	if strings.EqualFold(weburl.Directory(weburl.Respell(t.url).Path()), weburl.Directory(weburl.Respell(n.url).Path())) {
		return
	}
	first, second := readDocument(own).links, readDocument(t.trail.Response).links
	for i, l := range first[:min(len(first), len(second))] {
		if other := second[i].to; weburl.IsDocumentRelative(l.Href) && other.Path() != l.to.Path() {
			a.findings.add(finding.Warning, "link_depends_on_base", n.url.String(), l.to, n,
				"%.200q leads to %.300s from %.300s, and to %.300s from %.300s, and both answer: start the link with a slash, or redirect one of the two",
				l.Href, l.to, n.url, other, t.url)
		}
	}
}
