package explain

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
)

var reasons = map[string]string{
	"method":                "its method is not in methods",
	"origin_header":         "it has an Origin header, and a redirect would break CORS",
	"upgrade_header":        "it has an Upgrade header, and a redirect would break the handshake",
	"service_worker_header": "it has a Service-Worker header, and a redirect would break the registration",
	"git":                   "it is Git's, which drops its password after a redirect",
	"well_known":            "its path is under /.well-known",
	"except":                "its path is in except",
	"signed":                "its URL is signed, and any change would break the signature",
	"depth":                 "the path is deep and in no route or sitemap",
	"file":                  "it names a file that is in no route or sitemap",
	"repeats":               "it repeats a segment of its path, or a parameter inside itself",
	"facets":                "it combines too many facets",
	"calendar":              "its year is outside the calendar",
}

// Document lays the explanation out.
func (e *Explanation) Document() *report.Document {
	d := &report.Document{Title: e.URL}
	say := func(when bool, label, value string) {
		if when {
			d.Figures = append(d.Figures, report.Figure{Label: label, Value: value})
		}
	}
	if e.Link != nil {
		d.Title = fmt.Sprintf("%q on %s", e.Href, e.Base)
		say(true, "crawlers (RFC 3986)", cmp.Or(e.RFC3986, "no web URL"))
		say(true, "browsers (WHATWG)", cmp.Or(e.WHATWG, "no web URL"))
		say(!e.Agree, "warning", "the two disagree: write the link so that it has one reading")
	}
	for _, step := range e.Steps {
		say(true, step.Rule, step.Before)
		say(true, "", "-> "+step.After)
		say(step.File != "", "", fmt.Sprintf("by %s:%d", step.File, step.Line))
		say(step.Yields, "", "unless the origin serves a page at the source")
	}
	switch e.Action {
	case "redirect":
		say(true, "action", fmt.Sprintf("redirect with %d, Location: %s", e.Status, e.Location))
	case "reject":
		say(true, "action", fmt.Sprintf("reject with %d, by %s", e.Status, strings.Join(e.Rules, ", ")))
	default:
		say(e.URL != "", "action", e.Action)
	}
	say(e.Exempt != "", "exempt", reasons[e.Exempt])
	say(e.offHere != 0, "off here", strings.Join(e.offHere.Names(), ", ")+": the path blocks keep these to other paths")
	say(e.SubRequest && e.Exempt == "", "sub-request", "a page's own request is not redirected for its spelling")
	say(e.Verified && !e.proved, "verify", "the shape changes only if probes show that the origin serves it")
	say(e.Upstream != "", "upstream", e.Upstream)
	say(e.FollowsCanonical && !e.proved, "follow_canonical", "if this page's rel=canonical names another path with the same page, the server moves it there")
	say(e.Shadow, "shadow", "that is only logged; for now: "+e.Enforced+" "+e.EnforcedURL)
	say(e.Suspect != "", "guard", "a suspect, refused if its response is the catch-all: "+reasons[e.Suspect])
	say(e.EndlessRefused, "guard", "refused to this client, without asking the origin: "+reasons[e.NoIndex])
	say(e.NoIndex != "" && !e.EndlessRefused, "guard", "served with noindex: "+reasons[e.NoIndex])
	say(e.guarded && e.Suspect+e.NoIndex == "", "guard", "not a suspect")
	for _, probe := range e.Probes {
		say(true, "probe", describeProbe(probe))
	}
	for _, verdict := range e.Verdicts {
		say(true, "verdict", verdict.Question+": "+verdict.Message)
	}
	say(e.proved && len(e.Verdicts) == 0, "verdict", "nothing here needs the site's word")
	say(e.Note != "", "note", e.Note)
	return d
}
