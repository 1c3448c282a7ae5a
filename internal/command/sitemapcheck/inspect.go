package sitemapcheck

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/hreflang"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/format/robots"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
)

// Inspector says whether pages belong in a sitemap. It is safe for concurrent use.
type Inspector struct {
	client    *web.Client
	robots    *robots.File
	robotsErr error // why robots.txt was taken to be missing
	catchAlls web.CatchAlls
}

// NewInspector reads the site's robots.txt.
func NewInspector(ctx context.Context, client *web.Client) (*Inspector, error) {
	file, err := client.Robots(ctx, client.Site)
	if file == nil {
		return nil, err
	}
	return &Inspector{client: client, robots: file, robotsErr: err, catchAlls: web.CatchAlls{Fetch: client.GetPatiently}}, nil
}

// NoteGaps adds what the inspections so far could not take into account.
func (i *Inspector) NoteGaps(gaps *finding.Gaps) {
	for _, err := range []error{i.robotsErr, i.catchAlls.Err()} {
		if err != nil {
			gaps.Add(err.Error())
		}
	}
}

// Inspection is what a request showed about a listed address.
type Inspection struct {
	// Findings are the reasons why it is no real page to index, without their place.
	Findings []finding.Finding
	// Fault, if set, says how the site failed, which proves nothing about the page.
	Fault string

	isPage   bool
	versions []hreflang.Link
	redirect *page.Response // the answer, if it is a redirect
}

func (in *Inspection) add(severity finding.Severity, code, format string, args ...any) {
	in.Findings = append(in.Findings, finding.Finding{Code: code, Severity: severity, Message: fmt.Sprintf(format, args...)})
}

// Inspect requests a URL. Sitemaps are for search engines, so robots.txt is read as Googlebot reads it.
func (i *Inspector) Inspect(ctx context.Context, u canon.URL) Inspection {
	var in Inspection
	if line := i.robots.Blocks("Googlebot", u.Target); line > 0 {
		in.add(finding.Error, "robots_blocked", "line %d of robots.txt keeps crawlers from it: allow it, or remove the entry", line)
		return in
	}
	r, err := i.client.GetPatiently(ctx, u)
	if err != nil || page.IsFault(r.Status) {
		in.addFault(r, err)
		return in
	}
	switch to, redirects := r.Redirect(); {
	case redirects:
		in.add(finding.Error, "redirects", "redirects with %d to %.500s: list the final address instead", r.Status, to)
		in.redirect = r
	case r.Status != http.StatusOK:
		in.add(finding.Error, "broken", "answers %d: mend it, or remove the entry", r.Status)
	default:
		in.addPage(r, i.catchAlls.Of(ctx, r))
	}
	return in
}

func (in *Inspection) addFault(r *page.Response, err error) {
	var mayPass bool
	if err != nil {
		in.Fault = fmt.Sprintf("gives no answer (%v)", err)
		mayPass = errors.Is(err, context.DeadlineExceeded) || errors.Is(err, web.ErrLeftAlone)
	} else {
		in.Fault = fmt.Sprint("answers ", r.Status)
		mayPass = web.IsBusy(r.Status)
	}
	if mayPass {
		in.add(finding.Error, "not_checked", "%s, so nothing is known of it: run again later, or with a lower --rate", in.Fault)
	} else {
		in.add(finding.Error, "broken", "%s, also when asked again: mend it, or remove the entry", in.Fault)
	}
}

func (in *Inspection) addPage(r *page.Response, catchAll *web.CatchAll) {
	switch {
	case catchAll == nil:
	case catchAll.Shell:
		in.add(finding.Warning, "soft_404", "answers with the shell that any unknown path gets: unless the app's script fills it with a page, remove the entry")
	default:
		in.add(finding.Error, "soft_404", "answers 200 with the page that any unknown path gets: mend it, or remove the entry")
	}
	document := r.Document()
	if document.NoIndex {
		in.add(finding.Error, "noindex", "is marked noindex: remove the mark, or the entry")
	}
	if to, moves := page.RefreshesTo(r.URL, document); moves {
		in.add(finding.Error, "redirects", "redirects with a meta refresh to %.500s: list the final address instead", to)
	}
	named, namesOther := page.NamesOther(r.URL, document)
	if rival, found := page.RivalCanonical(r.URL, document); found {
		in.add(finding.Error, "canonical_conflict", "names both %.500s and %.500s as its canonical URL, in two tags or in a tag and a Link header: keep one", named, rival)
	} else if namesOther {
		in.add(finding.Error, "canonical_mismatch", "names %.500s as its canonical URL: list that one, or correct rel=canonical", named)
	}
	in.isPage = in.Findings == nil
	for _, a := range document.Alternates {
		in.versions = append(in.versions, hreflang.Link{Language: a.Language, Href: a.Href})
	}
}
