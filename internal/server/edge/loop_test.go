package edge

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/caddycanonical/caddy-canonical/rules"
)

// demands are forms that an origin insists on. Those of one topic contradict each other.
var demands = [][]func(*url.URL){
	{func(u *url.URL) { u.Host = "www.example.com" }, func(u *url.URL) { u.Host = "example.com" }},
	{
		func(u *url.URL) { u.Path = "/page/" }, func(u *url.URL) { u.Path = "/page" },
		func(u *url.URL) { u.Path = "/page/index.html" }, func(u *url.URL) { u.Path = "/Page" },
	},
	{func(u *url.URL) {
		if !u.Query().Has("sid") {
			u.RawQuery = strings.TrimPrefix(u.RawQuery+"&sid=1", "&")
		}
	}, func(u *url.URL) { u.RawQuery = "sid=2" }, func(u *url.URL) { u.RawQuery = "" }},
	{func(u *url.URL) {
		pairs := slices.Sorted(strings.SplitSeq(u.RawQuery, "&"))
		slices.Reverse(pairs)
		u.RawQuery = strings.Join(pairs, "&")
	}},
}

// drawOrigin returns an origin that meets its demands with one redirect, or with one for each.
func drawOrigin(t *rapid.T) http.HandlerFunc {
	var chosen []func(*url.URL)
	for _, topic := range rapid.Permutation([]int{0, 1, 2, 3}).Draw(t, "topics") {
		if i := rapid.IntRange(-1, len(demands[topic])-1).Draw(t, fmt.Sprint("demand ", topic)); i >= 0 {
			chosen = append(chosen, demands[topic][i])
		}
	}
	oneByOne := rapid.Bool().Draw(t, "one by one")
	return func(w http.ResponseWriter, r *http.Request) {
		asked := url.URL{Scheme: "http", Host: r.Host, Path: r.URL.Path, RawQuery: r.URL.RawQuery}
		u := asked
		for _, demand := range slices.Concat(chosen, chosen) {
			if u == asked || !oneByOne {
				demand(&u)
			}
		}
		if u != asked {
			http.Redirect(w, r, u.String(), http.StatusFound)
			return
		}
		fmt.Fprint(w, "page")
	}
}

func drawConfig(t *rapid.T) (c rules.Config) {
	one := func(label string, values ...string) string { return rapid.SampledFrom(values).Draw(t, label) }
	toggle := func(label string) rules.Switch { return rules.Switch(rapid.IntRange(0, 2).Draw(t, label)) }
	c.Mode, c.WWW, c.TrailingSlash = one("mode", "redirect", "rewrite"), one("www", "", "add", "remove"), one("slash", "", "add", "remove")
	c.LowercasePath, c.StripIndex.State, c.SortParams, c.Verify = toggle("lowercase"), toggle("index"), toggle("sort"), toggle("verify")
	if c.WWW == "" {
		c.Host = one("host", "", "example.com")
	}
	if rule := one("own action", "", "www", "trailing_slash", "sort_params"); rule == "www" && c.WWW != "" ||
		rule == "trailing_slash" && c.TrailingSlash != "" || rule == "sort_params" && c.SortParams == rules.On {
		c.Rule = map[string]string{rule: one("action", "rewrite", "shadow")}
	}
	switch one("sid", "", "ignore", "drop", "keep") {
	case "ignore":
		c.IgnoreParams.Names = []string{"sid"}
	case "drop":
		c.DropParams.Names = []string{"sid"}
	case "keep":
		c.KeepParams.Names = []string{"a", "b"}
	}
	return c
}

func TestNoOriginThatEndsByItselfIsMadeToLoop(t *testing.T) {
	t.Parallel()
	process := newTestProcess(t)
	rapid.Check(t, func(t *rapid.T) {
		s := newSite(t, process, drawConfig(t), drawOrigin(t))
		defer s.engine.Close()
		part := func(values ...string) string { return rapid.SampledFrom(values).Draw(t, "part") }
		u, _ := url.Parse("http://" + part("example.com", "www.example.com") + part("/page", "/page/", "/Page", "/page/index.html") + part("", "?a=1&b=2", "?b=2&a=1", "?sid=1"))
		var trail []string
		for range browserHops {
			w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, u.RequestURI(), nil)
			r.Host, trail = u.Host, append(trail, u.String())
			s.ServeHTTP(w, r)
			if w.Code == http.StatusOK {
				return
			}
			u, _ = u.Parse(w.Header().Get("Location"))
		}
		t.Fatalf("no end: %v", trail[:10])
	})
}
