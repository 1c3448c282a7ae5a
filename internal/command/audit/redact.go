package audit

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// leastSecret keeps values such as "1" and "en" from being hidden wherever they occur.
const leastSecret = 6

// Redactor returns a function that hides the values of headers, which a site may
// have echoed into its links. It also hides their parts, such as the token after
// "Bearer" and each cookie's value.
func Redactor(header http.Header) func(string) string {
	var secrets []string
	for _, values := range header {
		for _, value := range values {
			secrets = append(secrets, value)
			for part := range strings.SplitSeq(value, ";") {
				start := strings.IndexAny(strings.TrimSpace(part), " =") + 1
				secrets = append(secrets, strings.TrimSpace(part)[start:])
			}
		}
	}
	// The first of several that match is the one replaced.
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, secret := range secrets {
		if len(secret) >= leastSecret {
			for _, form := range []string{secret, url.QueryEscape(secret), url.PathEscape(secret), strings.ReplaceAll(secret, " ", "%20")} {
				pairs = append(pairs, form, "REDACTED")
			}
		}
	}
	return strings.NewReplacer(pairs...).Replace
}

// Redact passes every text that came from the site through hide.
func (r *Result) Redact(hide func(string) string) {
	hideAll := func(texts ...*string) {
		for _, text := range texts {
			*text = hide(*text)
		}
	}
	hideEach := func(texts []string) {
		for i := range texts {
			hideAll(&texts[i])
		}
	}
	hideAll(&r.URL, &r.Caddyfile)
	hideEach(r.Unchecked)
	hideAll(&r.Trial.Stopped)
	for i := range r.LeftOut {
		hideAll(&r.LeftOut[i].Line, &r.LeftOut[i].Reason)
	}
	for i := range r.Parameters {
		hideAll(&r.Parameters[i].Name)
	}
	for i := range r.Facets {
		hideAll(&r.Facets[i].URL)
	}
	for i := range r.Findings {
		f := &r.Findings[i]
		hideAll(&f.URL, &f.Page, &f.Message)
		for j := range f.Examples {
			hideAll(&f.Examples[j].URL, &f.Examples[j].Page)
		}
	}
	for i := range r.Addresses {
		a := &r.Addresses[i]
		hideAll(&a.URL, &a.MediaType, &a.CanonicalForm, &a.CanonicalTag, &a.RedirectsTo, &a.Title)
		hideEach(a.LinkedFrom)
	}
}
