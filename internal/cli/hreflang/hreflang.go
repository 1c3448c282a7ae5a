// Package hreflang checks the links between a page's versions in several
// languages, as Google documents them, whether they stand in sitemaps or in pages.
package hreflang

import (
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/language"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// Code is the code of every finding about hreflang.
const Code = "hreflang_mismatch"

// Link names one version of a page.
type Link struct {
	Language, Href string
	Line           int
}

// Fault is what is wrong with a page's links.
type Fault struct {
	Severity finding.Severity
	// Cause is the same for faults that one change mends.
	Cause   string
	Message string
	Line    int
}

// Check returns the faults that show in one page's own list, and the addresses
// that the list names, in the form that the given function calls canonical.
func Check(page canon.URL, links []Link, canonical func(canon.URL) canon.URL) (faults []Fault, targets []canon.URL) {
	byLanguage := map[string]canon.URL{}
	own, namesItself := canonical(page), false
	for _, l := range links {
		var wrong []string
		cause := "code " + l.Language
		if fault := codeFault(l.Language); fault != "" {
			wrong = append(wrong, fault)
		}
		written, isWeb := weburl.Resolve(page, l.Href)
		target := canonical(written)
		earlier, repeated := byLanguage[strings.ToLower(l.Language)]
		switch {
		case !isWeb || !weburl.HasScheme(strings.TrimSpace(l.Href)):
			cause = "not absolute"
			wrong = append(wrong, fmt.Sprintf("names %.300q, which is no absolute URL: write it with scheme and host", l.Href))
		case target != written:
			cause = "not canonical"
			wrong = append(wrong, fmt.Sprintf("names %.300s, which is not the canonical form: write %.300s", written, target))
		case repeated && earlier != target:
			cause = "repeated"
			wrong = append(wrong, fmt.Sprintf("names both %.300s and %.300s: keep one", earlier, target))
		}
		if wrong != nil {
			faults = append(faults, Fault{finding.Error, cause, fmt.Sprintf("hreflang %.40q %s", l.Language, strings.Join(wrong, ". It also ")), l.Line})
		}
		if isWeb {
			byLanguage[strings.ToLower(l.Language)] = target
			targets = append(targets, target)
			namesItself = namesItself || target == own
		}
	}
	if len(links) > 0 && faults == nil && !namesItself {
		faults = append(faults, Fault{finding.Warning, "itself", "its hreflang links leave out the page itself: add one for its own language", links[0].Line})
	}
	return faults, targets
}

var codeForm = regexp.MustCompile(`^([a-z]{2})(?:-([a-z]{4}))?(?:-([a-z]{2}))?$`)

// codeFault says why a code is not x-default, or an ISO 639-1 language with an
// optional ISO 15924 script and ISO 3166-1 country. It returns "" if it is.
func codeFault(code string) string {
	code = strings.ToLower(code)
	parts := codeForm.FindStringSubmatch(code)
	switch {
	case code == "x-default":
		return ""
	case parts == nil && strings.Contains(code, "_"):
		return "has an underscore: write a hyphen, as in en-GB"
	case parts == nil:
		return "is no valid code: write a language of two letters and an optional country, as in en or en-GB, or x-default"
	}
	if _, err := language.ParseBase(parts[1]); err != nil {
		return "starts with no language: write the language's ISO 639-1 code first, as in ja-JP or en-US"
	}
	if _, err := language.ParseScript(parts[2]); err != nil && parts[2] != "" {
		return "names no script: write its ISO 15924 code, as in zh-Hant"
	}
	if parts[3] == "uk" {
		return "names the country UK: write GB, which is its ISO 3166-1 code"
	}
	if parts[3] != "" && !isCountry(parts[3]) {
		return "names no country: write its ISO 3166-1 code, or the language alone"
	}
	return ""
}

func isCountry(code string) bool {
	region, err := language.ParseRegion(code)
	return err == nil && region.IsCountry() && region.Canonicalize() == region
}
