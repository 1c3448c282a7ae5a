package edge

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/server/landing"
	"github.com/caddycanonical/caddy-canonical/internal/server/stats"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// exemptingHeaders are those that can spare a request its redirect. A browser must
// not answer a request that has one with the redirect that it kept from another.
const exemptingHeaders = "Origin, Upgrade, Service-Worker, Authorization, Sec-Fetch-Site, Sec-Fetch-Mode"

func (v *visit) redirect(w http.ResponseWriter, p *plan) {
	v.outcome = outcome{action: stats.Redirect, fired: p.Rules, to: p.URL}
	cacheControl := v.config.CacheControl
	if p.isPersonal {
		cacheControl = "no-store"
	}
	h := w.Header()
	values := []string{p.Location, cacheControl, p.vary()} // one allocation for the three headers
	h["Location"], h["Cache-Control"] = values[0:1:1], values[1:2:2]
	if siteVary := h["Vary"]; len(siteVary) > 0 {
		h["Vary"] = append(slices.Clip(siteVary), values[2])
	} else {
		h["Vary"] = values[2:]
	}
	v.watchLanding(p)
	if p.Rules&rules.Scheme != 0 {
		v.log.movedToHTTPS(v.request, v.URL, v.Source != rules.FromClient)
	}
	w.WriteHeader(p.Status)
	v.log.checkCacheControl(cacheControl, h)
}

// vary names each header that could have led to another answer.
func (p *plan) vary() string {
	vary := exemptingHeaders
	for _, verdict := range [...]*verify.Verdict{p.verdict, p.dependsOn} {
		if verdict == nil || slices.Contains(verdict.Vary, "*") { // such a redirect is not kept at all
			continue
		}
		names := verdict.Vary
		if verdict.IsForStrangers() || verdict.Onward != "" {
			names = append(slices.Clip(names), "Cookie")
		}
		for _, name := range names {
			if !slices.Contains(strings.Split(vary, ", "), name) {
				vary += ", " + name
			}
		}
	}
	return vary
}

// watchLanding has the redirect's target watched for as long as the client may keep the redirect.
func (v *visit) watchLanding(p *plan) {
	if v.landings == nil || p.Exempt {
		return
	}
	r := landing.Redirect{Host: p.URL.Host, Path: p.URL.Path(), Rules: p.Rules, Source: p.source(), Life: v.redirectLife}
	if p.isPersonal {
		r.Life = 0
	}
	if p.URL.Host != v.URL.Host {
		r.FromHost = weburl.HostName(v.URL.Host)
		// A client may be passing through an earlier landing, whose old spelling goes with it.
		if earlier := v.landings.Find(v.URL.Host, r.Path); earlier != nil && r.Source.Path == "" && len(earlier.Sources()) > 0 {
			r.Source = earlier.Sources()[0]
		}
	}
	v.landings.Add(&r)
}

// source returns the old spelling that may stand in for a target that goes missing. A side door never does.
func (p *plan) source() landing.Source {
	if p.verdict == nil || p.verdict.Basis == verify.TargetDenied {
		return landing.Source{}
	}
	return landing.Source{Path: p.from, ForStrangers: p.verdict.IsForStrangers() && !p.isPersonal}
}

// browserLife returns how long a cache may keep a redirect that has this Cache-Control.
func browserLife(cacheControl string) time.Duration {
	const year = 365 * 24 * time.Hour
	life := time.Duration(-1)
	for directive := range strings.SplitSeq(strings.ToLower(cacheControl), ",") {
		name, value, _ := strings.Cut(strings.TrimSpace(directive), "=")
		switch name {
		case "no-store", "no-cache":
			return 0
		case "max-age", "s-maxage":
			seconds, _ := strconv.ParseInt(strings.Trim(value, `"`), 10, 32)
			life = max(life, time.Duration(seconds)*time.Second)
		}
	}
	if life < 0 {
		return year // Chromium keeps a permanent redirect with no age for good
	}
	return min(life, year)
}

// reject writes its answer, since error routes could turn an error into a page.
func (v *visit) reject(w http.ResponseWriter, d *rules.Decision) {
	v.outcome = outcome{action: stats.Reject, fired: d.Rules}
	message := "the Host header is not a host name with a port number"
	switch d.Rules {
	case rules.EncodedSlash:
		message = "this site takes no %2F in a path"
	case rules.Redirects:
		message = strconv.Itoa(d.Status) + " " + http.StatusText(d.Status)
	}
	http.Error(w, message, d.Status)
}
