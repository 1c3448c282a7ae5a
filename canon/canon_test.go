package canon_test

import (
	"encoding/csv"
	"regexp"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/testenv"
	"github.com/caddycanonical/caddy-canonical/rules"
)

func TestNormalize(t *testing.T) {
	for in, want := range map[string]string{
		"HTTPS://Example.COM.:443":       "https://example.com/",
		"http://example.com:080?a=1#top": "http://example.com/?a=1",
		"http://example.com:443/":        "http://example.com:443/",
		" http://example.com/a b \r\n":   "http://example.com/a%20b",
		"http://User:Pw@Example.com/":    "http://User:Pw@example.com/",
		"http://my_host.bücher.example/": "http://my_host.xn--bcher-kva.example/",
		"http://[2001:DB8::1]:80/":       "http://[2001:db8::1]/",
		"http://example.com/100%/%41":    "http://example.com/100%25/A",
		"http://../example.net":          "http://../example.net",
		"http://example.com:65536/":      "",
		"http://example.com:x/":          "",
		`http://example.com\@x.example/`: "",
		"http://exa mple.com/":           "",
		"http://a%2Fb/":                  "",
		"http:///a":                      "",
		"mailto:a@example.com":           "",
		"example.com/a":                  "",
	} {
		if got, err := canon.Normalize(in); got != want || (err != nil) != (want == "") {
			t.Errorf("Normalize(%q) = %q, %v; want %q", in, got, err, want)
		}
	}
}

func TestAllocations(t *testing.T) {
	long := strings.Repeat("/%E4%B8%AD", 6000)
	for in, most := range map[string]float64{
		"https://example.com/docs/guide?page=2":           0,
		"https://example.com:8443/.well-known/a%2Fb?q=1%": 0,
		"https://example.com" + long:                      0,
		"HTTP://Example.com:80//a/../%62?&x=é":            2,
		"https://example.com/" + strings.Repeat("é", 9e3): 2,
	} {
		if got := testing.AllocsPerRun(10, func() { _, _ = canon.Normalize(in) }); got > most {
			t.Errorf("Normalize(%.50q) allocates %v times, want at most %v", in, got, most)
		}
	}
}

func TestRealURLsAreFixedPoints(t *testing.T) {
	urls, read := testenv.URLs(t), 0
	for _, s := range urls {
		checkNormalize(t, s)
		if _, err := canon.Parse(s); err == nil {
			read++
		}
	}
	if t.Logf("%d of %d are web URLs", read, len(urls)); read < len(urls)*999/1000 {
		t.Error("too many real URLs are refused")
	}
}

// TestCrawlerCommons runs that project's normalizer cases. It sorts parameters,
// so its cases go through sort_params too.
func TestCrawlerCommons(t *testing.T) {
	// What it changes and we keep, since an origin may tell the two apart.
	differsOnPurpose := regexp.MustCompile("\\?.*([][^|`]|%.?$|=$|=&|[?&]=)|\\?=")
	sorting, err := rules.Compile(rules.Config{PathRules: rules.PathRules{SortParams: rules.On}})
	if err != nil {
		t.Fatal(err)
	}
	reader := csv.NewReader(strings.NewReader(strings.Join(testenv.Lines(t, "crawler-commons/normalizer/weirdToNormalizedUrls.csv"), "\n")))
	reader.Comment = '#'
	cases, err := reader.ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	var agree, differ, notWeb int
	for _, c := range cases {
		in, want := c[0], strings.TrimSpace(c[1])
		u, err := canon.Parse(in)
		u, _ = sorting.Canonical(u, 0)
		switch {
		case err != nil && !regexp.MustCompile(`(?i)^https?://[^/]`).MatchString(in):
			notWeb++
		case u.String() == want:
			agree++
		case differsOnPurpose.MatchString(in):
			differ++
		default:
			t.Errorf("%q: got %q (%v), want %q", in, u, err, want)
		}
	}
	if t.Logf("%d agree, %d differ on purpose, %d are no web URL", agree, differ, notWeb); agree < 90 {
		t.Error("too few cases ran")
	}
	for _, line := range testenv.Lines(t, "crawler-commons/normalizer/invalidUrls.csv") {
		if got, err := canon.Normalize(line); err == nil {
			t.Errorf("%q is invalid, and gave %q", line, got)
		}
	}
}
