package sitemapcheck

import (
	"cmp"
	"fmt"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
)

// origins sorts addresses by scheme and host, since the site that a file is for
// may be known only at its end.
type origins struct {
	uses      []*originUse
	byKey     map[originKey]*originUse
	last      *originUse // which the next address nearly always has too
	sites     map[canon.URL]*siteUse
	commonest *siteUse
}

// originKey is a scheme and host as they were written, with the site of their canonical form.
type originKey struct {
	scheme, host string
	site         canon.URL
}

type originUse struct {
	originKey
	count   int
	first   []listing // as many as can be reported
	siteUse *siteUse
}

type siteUse struct {
	url   canon.URL
	count int
}

func (o *origins) add(l listing, written, right canon.URL) {
	key := originKey{written.Scheme, written.Host, canon.URL{Scheme: right.Scheme, Host: right.Host, Target: "/"}}
	if o.last == nil || o.last.originKey != key {
		o.last = o.find(key)
	}
	use := o.last
	use.count++
	if len(use.first) < finding.MaxPerCode {
		use.first = append(use.first, l)
	}
	use.siteUse.count++
	// The first site to reach a count keeps the lead.
	if o.commonest == nil || use.siteUse.count > o.commonest.count {
		o.commonest = use.siteUse
	}
}

func (o *origins) find(key originKey) *originUse {
	if o.byKey == nil {
		o.byKey, o.sites = map[originKey]*originUse{}, map[canon.URL]*siteUse{}
	}
	if o.sites[key.site] == nil {
		o.sites[key.site] = &siteUse{url: key.site}
	}
	if o.byKey[key] == nil {
		o.byKey[key] = &originUse{originKey: key, siteUse: o.sites[key.site]}
		o.uses = append(o.uses, o.byKey[key])
	}
	return o.byKey[key]
}

// checkOrigins reports the addresses that are not on the site. Where none was
// named, the sitemap is for the host that most of its URLs have.
func (r *run) checkOrigins() {
	for _, use := range r.origins.uses {
		r.site = cmp.Or(r.site, r.origins.commonest.url)
		host, _, _ := canon.All.Host(use.scheme, use.host)
		report := func(severity finding.Severity, code, message string) {
			for _, l := range use.first {
				r.add(severity, code, l, "%s", message)
			}
			r.findings.Count(severity, code, use.count-len(use.first))
		}
		switch {
		case host != r.site.Host:
			report(finding.Error, "wrong_host", fmt.Sprintf("is on %s, and the sitemap is for %s: correct it, or move it to that host's sitemap", host, r.site.Host))
		case use.scheme != r.site.Scheme && use.site.Scheme != r.site.Scheme:
			report(finding.Warning, "wrong_scheme", fmt.Sprintf("is on %s, and the sitemap is for %s: write it with %[2]s://", use.scheme, r.site.Scheme))
		}
	}
}

// root returns the address of a URL's site, or the zero value for no URL.
func root(u canon.URL) canon.URL {
	if u.Host != "" {
		u.Host, _, _ = canon.All.Host(u.Scheme, u.Host)
		u.User, u.Target = "", "/"
	}
	return u
}
