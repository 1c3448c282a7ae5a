package replay

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/internal/cli/sites"
	"github.com/caddycanonical/caddy-canonical/internal/format/accesslog"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// surveyAndReplay does what the command does without --config.
func surveyAndReplay(t *testing.T, options Options, log string) *Result {
	t.Helper()
	survey := NewSurvey(options)
	if err := survey.Read("log", strings.NewReader(log)); err != nil {
		t.Fatal(err)
	}
	p, err := survey.Replay(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	if err := p.Read("log", strings.NewReader(log)); err != nil {
		t.Fatal(err)
	}
	return p.Result()
}

func replayUnder(t *testing.T, config rules.Config, options Options, log string) *Result {
	t.Helper()
	policy, err := rules.Compile(config)
	if err != nil {
		t.Fatal(err)
	}
	p := New(sites.Of(policy), options)
	if err := p.Read("log", strings.NewReader(log)); err != nil {
		t.Fatal(err)
	}
	return p.Result()
}

func adviceOf(r *Result) string {
	var all []string
	for _, a := range r.Weighings {
		all = append(all, a.Rule+": "+a.Basis)
	}
	return strings.Join(all, ", ")
}

// short reads lines such as "301 /a" and "200 https://example.com/a/".
var short = func() Options {
	format, err := accesslog.ParseFormat("$status $request_uri $body_bytes_sent $sent_http_location")
	if err != nil {
		panic(err)
	}
	return Options{Format: format}
}()

// pages writes requests for n pages. In each line, "#" stands for the page's number.
func pages(n int, lines ...string) string {
	var log strings.Builder
	for i := range n {
		for _, line := range lines {
			line = strings.ReplaceAll(line, "#", fmt.Sprint(i))
			fmt.Fprintln(&log, line+[]string{" 100 -", " -", ""}[strings.Count(line, " ")-1])
		}
	}
	return log.String()
}

func TestTheOriginsRedirectsOutweighHitsAndTheWasteIsUnderThatPolicy(t *testing.T) {
	t.Parallel()
	log := pages(3, "301 /s#", "200 /s#/") + pages(9, "200 /feed") + pages(1, "200 /tags/go", "200 /tags/go/")
	r := surveyAndReplay(t, short, log)
	if !strings.Contains(r.Caddyfile, "\ttrailing_slash add # the origin redirects 3 pages") || r.Policy != "suggested" || r.KeysBefore != 9 || r.KeysAfter != 5 {
		t.Errorf("%d keys become %d under:\n%s", r.KeysBefore, r.KeysAfter, r.Caddyfile)
	}
	if !strings.Contains(fmt.Sprint(r.Resources), "{/tags/go/ 2 1 [/tags/go]") {
		t.Errorf("resources: %v", r.Resources)
	}
	r = replayUnder(t, rules.Config{PathRules: rules.PathRules{TrailingSlash: "remove"}}, short, log)
	if len(r.Findings) != 1 || r.Findings[0].Code != "origin_disagrees" || adviceOf(r) != "" {
		t.Errorf("under the opposite rule: %v, %s", r.Findings, adviceOf(r))
	}
}

func TestAdviceAndWhatItRestsOn(t *testing.T) {
	t.Parallel()
	const www, bare = "https://www.example.com", "https://example.com"
	for name, c := range map[string]struct{ log, want string }{
		"one form, so nothing to mend":   {pages(30, "200 /p#/"), ""},
		"misspellings are no pages":      {pages(9, "200 //p#/") + pages(1, "200 /a", "200 /a/"), "trailing_slash: thin"},
		"one pair":                       {pages(1, "301 /a", "200 /a/"), "trailing_slash: thin"},
		"redirects both ways":            {pages(20, "301 /d#", "200 /d#/") + pages(2, "301 /f#/", "200 /f#"), "trailing_slash: split"},
		"most pages have the other form": {pages(3, "301 /d#", "200 /d#/") + pages(8, "200 /p#"), "trailing_slash: split"},
		"www beside other sites":         {pages(3, "301 "+bare+"/p#", "200 "+www+"/p#") + pages(9, "200 https://blog.example.com/p#"), "www: split"},
		"pages outweigh hits":            {pages(8, "200 /p#/") + pages(500, "200 /feed") + pages(1, "200 /a", "200 /a/"), "trailing_slash add: pages"},
		"pages are split":                {pages(8, "200 /p#/", "200 /q#", "200 /a#", "200 /a#/"), "trailing_slash: split"},
		"hits":                           {pages(4, "200 /p#/") + strings.Repeat(pages(4, "200 /p#"), 9), "trailing_slash remove: hits"},
		"hits on one page":               {pages(4, "200 /p#/", "200 /p#") + pages(99, "200 /p0"), "trailing_slash: split"},
		"the other form is missing":      {pages(6, "200 /p#/", "404 /p#") + pages(3, "200 /f#", "404 /f#/"), "trailing_slash: split"},
		"redirects to nowhere known":     {pages(6, "200 /p#/") + pages(9, "301 /q#/") + pages(1, "200 /a", "200 /a/"), "trailing_slash: split"},
		"a Location":                     {pages(3, "308 /p#/ 0 /p#"), "trailing_slash remove: redirects"},
		"a login's Location":             {pages(5, "302 /p# 0 /login", "200 /p#/"), ""},
		"HTTPS, in a log without it":     {pages(5, "301 /p#/", "200 /p#/", "301 /p#"), "trailing_slash add: redirects"},
		"plain HTTP":                     {pages(3, "200 http://example.com/p#", "200 "+bare+"/p#"), "scheme https: pages"},
		"HTTP alone":                     {pages(9, "200 http://example.com/p#"), ""},
		"www against the hits":           {pages(3, "301 "+www+"/p#", "200 "+bare+"/p#") + pages(50, "200 "+www+"/feed"), "www remove: redirects"},
		"capitals on the same page":      {pages(3, "200 /P#", "200 /p#"), "lowercase_path: pages"},
		"capitals on other pages":        {pages(9, "200 /v/A# 500", "200 /v/a# 900"), "lowercase_path: split"},
		"the origin adds capitals":       {pages(9, "200 /wiki/A#", "301 /wiki/a#"), "lowercase_path: split"},
		"index files":                    {pages(3, "200 /d#/index.html", "200 /d#/"), "strip_index: pages"},
		"the origin adds index files":    {pages(9, "200 /d#/index.html", "301 /d#/"), "strip_index: split"},
		"the origin strips .html":        {pages(3, "308 /p#.html", "200 /p#"), "strip_extension: redirects"},
		"a site of .html files":          {pages(30, "200 /p#.html") + pages(3, "200 /p#"), "strip_extension: split"},
		"two orders":                     {pages(3, "200 /s?a=#&b=1", "200 /s?b=1&a=#"), "sort_params: pages"},
		"the origin's own order":         {pages(9, "301 /s?a=#&b=1", "200 /s?b=1&a=#"), "sort_params: split"},
		"session IDs":                    {pages(3, "200 /p#?PHPSESSID=a#", "200 /p#"), "drop_params preset:session: pages"},
		"the origin adds session IDs":    {pages(9, "200 /p#?PHPSESSID=a#", "302 /p#"), "drop_params preset:session: split"},
	} {
		r := surveyAndReplay(t, short, c.log)
		suggests := c.want != "" && !strings.HasSuffix(c.want, "thin") && !strings.HasSuffix(c.want, "split")
		if got := adviceOf(r); got != c.want || suggests == (r.Caddyfile == "canonical\n") {
			t.Errorf("%s: got %q, want %q\n%v\n%s", name, got, c.want, r.Weighings, r.Caddyfile)
		}
	}
}

// A generated origin has, for each difference, no opinion or the form that it redirects to.
type generatedOrigin struct{ slash, www, capital, html int }

const (
	noOpinion = iota
	wantsIt
	wantsNone
)

type generatedForm struct{ slash, www, capital, html bool }

func (f generatedForm) url(page int) string {
	pick := func(has bool, with, without string) string {
		if has {
			return with
		}
		return without
	}
	return fmt.Sprint("https://", pick(f.www, "www.", ""), "example.com/", pick(f.capital, "P", "p"), page, pick(f.html, ".html", pick(f.slash, "/", "")))
}

// destination returns the form under which the origin answers.
func (o generatedOrigin) destination(f generatedForm) generatedForm {
	settle := func(has bool, opinion int) bool { return opinion == wantsIt || has && opinion == noOpinion }
	return generatedForm{settle(f.slash, o.slash), settle(f.www, o.www), settle(f.capital, o.capital), settle(f.html, o.html)}
}

func TestNoRuleIsSuggestedThatTheOriginWouldUndo(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(16, 1))
	opinions, found := 0, 0
	for round := range 400 {
		origin := generatedOrigin{random.IntN(3), random.IntN(3), random.IntN(3), random.IntN(3)}
		// Links may favour any form, however wrong.
		bias := [4]float64{random.Float64(), random.Float64(), random.Float64(), random.Float64()}
		var log strings.Builder
		pageCount, follows, logsLocation := 1+random.IntN(60), random.Float64(), random.IntN(2) == 0
		for range 1 + random.IntN(600) {
			page := random.IntN(1 + random.IntN(pageCount))
			asked := generatedForm{random.Float64() < bias[0], random.Float64() < bias[1], random.Float64() < bias[2], random.Float64() < bias[3]}
			from, to := asked.url(page), origin.destination(asked).url(page)
			if from != to && logsLocation {
				fmt.Fprintln(&log, "301", from, "0", to)
			} else if from != to {
				fmt.Fprintln(&log, "301", from, "0 -")
			}
			if from == to || random.Float64() < follows {
				fmt.Fprintln(&log, "200", to, "100 -")
			}
		}
		caddyfile := surveyAndReplay(t, short, log.String()).Caddyfile
		for line, undone := range map[string]bool{
			"trailing_slash add": origin.slash == wantsNone, "trailing_slash remove": origin.slash == wantsIt,
			"www add": origin.www == wantsNone, "www remove": origin.www == wantsIt,
			"lowercase_path": origin.capital == wantsIt, "strip_extension": origin.html == wantsIt,
		} {
			if undone && strings.Contains(caddyfile, line) {
				t.Errorf("round %d: %+v would undo %s in:\n%s", round, origin, line, caddyfile)
			}
		}
		if origin.www != noOpinion {
			opinions++
			found += strings.Count(caddyfile, "\twww ")
		}
	}
	t.Logf("the origin's www rule was found for %d of %d sites", found, opinions)
	if 4*found < 3*opinions {
		t.Error("advice that is never given is never wrong, so most must be found")
	}
}

func TestAdviceHoldsWhenPagesAreSampled(t *testing.T) {
	t.Parallel()
	r := surveyAndReplay(t, short, pages(1<<16, "301 /p#/", "200 /p#"))
	if adviceOf(r) != "trailing_slash remove: redirects" || fmt.Sprint(r.Estimated) != "[advice resources]" {
		t.Errorf("got %s, with %v estimated", adviceOf(r), r.Estimated)
	}
}

func TestSectionsWithTheirOwnSlashGetPathBlocks(t *testing.T) {
	t.Parallel()
	log := pages(6, "301 /docs/d#", "200 /docs/d#/") + pages(20, "200 /blog/p#") + pages(1, "200 /docs/leaf")
	r := surveyAndReplay(t, short, log)
	if !strings.HasPrefix(r.Caddyfile, "canonical {\n\tpath /docs/* {\n\t\ttrailing_slash add # ") || strings.Contains(r.Caddyfile, "blog") {
		t.Errorf("got %s", r.Caddyfile)
	}
	if len(r.Resources) != 6 || strings.Contains(fmt.Sprint(r.Resources), "leaf") {
		t.Errorf("a page with one spelling is among %v", r.Resources)
	}
}

func TestMissingPagesAreListedAndAreNoDuplicates(t *testing.T) {
	t.Parallel()
	const line = `192.0.2.1 - - [01/Mar/2026:10:00:00 +0000] "GET %s HTTP/1.1" %d 5 "%s" "Googlebot"` + "\n"
	log := fmt.Sprintf(line+line+line, "//a", 410, "-", "/b?utm_source=x", 404, "https://example.net/", "/b", 404, "-")
	r := surveyAndReplay(t, Options{}, log)
	if fmt.Sprint(r.Missing) != "[{/b 2 https://example.net/} {//a 1 }]" || len(r.Resources) > 0 || r.Crawlers[0].Duplicates > 0 || r.Findings[0].Code != "missing_pages" {
		t.Errorf("missing %v, duplicates %v, findings %v", r.Missing, r.Resources, r.Findings)
	}
}

func TestALogAloneProvesNothingOfAParameter(t *testing.T) {
	t.Parallel()
	r := surveyAndReplay(t, short, pages(9, "200 /p#", "200 /p#?ref=a"))
	if fmt.Sprint(r.Parameters) != "[{ref 9 unknown}]" || r.Trial != nil || r.Caddyfile != "canonical\n" {
		t.Errorf("got %v and %s", r.Parameters, r.Caddyfile)
	}
}

func TestSuspectsEndAsRoutes(t *testing.T) {
	t.Parallel()
	log := pages(40, "200 /users/#/posts", "200 /docs/a/b#", "200 /img/a/#.png", "404 /gone/#/x", "200 /wp-admin/x/y") + pages(1, "200 /once/a/b")
	r := replayUnder(t, rules.Config{Guard: &rules.GuardConfig{Routes: []string{"/docs/*"}}}, short, log)
	if r.GuardSuspects != 121 || len(r.Routes) != 1 || !strings.Contains(r.Caddyfile, "\t\troutes /users/:id/posts # 40 requests\n") {
		t.Errorf("%d suspects give:\n%s", r.GuardSuspects, r.Caddyfile)
	}
}
