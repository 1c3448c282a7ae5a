package audit

import (
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

const maxRoutes = 100

var files, _ = match.ParseFiles(nil)

func isFile(path string) bool { return files.Kind(path) != match.NoFile }

// habits counts the forms that the site's own links have.
type habits struct {
	slash, bare, html int
	hosts             map[string]int
}

func (h *habits) add(u canon.URL) {
	if h.hosts == nil {
		h.hosts = map[string]int{}
	}
	h.hosts[weburl.HostName(u.Host)]++
	switch p := u.Path(); {
	case p == "/":
	case strings.HasSuffix(p, "/"), strings.HasSuffix(p, "/index.html"):
		h.slash++
	case strings.HasSuffix(p, ".html"):
		h.html++
	case !isFile(p):
		h.bare++
	}
}

// mending gathers what the suggested block must do.
type mending struct {
	spellings map[string]bool
	// pinned are addresses that must keep their trailing slash, or lack of one:
	// relative links or an access rule depend on it, or the other form is no page.
	pinned     []canon.URL
	guard      bool
	filters    []string
	calendars  []string    // the guard's lines
	redirected []canon.URL // one address for each spelling that the site redirects
}

func (m *mending) needs(spelling string, u canon.URL, pin bool) {
	if m.spellings == nil {
		m.spellings = map[string]bool{}
	}
	m.spellings[spelling] = true
	if pin {
		m.pinned = append(m.pinned, u)
	}
}

func (m *mending) addCalendar(line string) {
	m.guard = true
	if !slices.Contains(m.calendars, line) {
		m.calendars = append(m.calendars, line)
	}
}

func (a *audit) suggest() string {
	found := a.mend.spellings
	var lines []string
	add := func(spelling string, more ...string) {
		if found[spelling] {
			lines = append(lines, more...)
		}
	}
	add("http", "scheme https")
	if host := a.favouriteHost(); report.IsToken(host) {
		add("www", "host "+host)
	}
	add("path_case", "lowercase_path")
	add("index_html", "strip_index")
	if h := a.habits; h.html > h.slash+h.bare {
		add("html_extension", "# Most links end in .html, but only the form without it can be declared.")
	}
	add("html_extension", "strip_extension")
	if found["trailing_slash"] || found["index_html"] || found["html_extension"] {
		lines = append(lines, a.suggestSlash()...)
	}
	add("tracking_params", "# Campaign tags stay in the address, for analytics to read.", "ignore_params preset:tracking", "no_vary_search")
	add("param_order", "sort_params")
	if !a.mend.guard {
		return report.Block(lines, nil)
	}
	return report.Block(lines, a.suggestGuard())
}

func (a *audit) favouriteHost() string {
	if len(a.order) == 0 {
		return ""
	}
	favourite := weburl.HostName(a.order[0].end().url.Host)
	for host, n := range a.habits.hosts {
		if n > a.habits.hosts[favourite] {
			favourite = host
		}
	}
	return favourite
}

func (a *audit) suggestSlash() []string {
	without := a.habits.bare
	if a.mend.spellings["html_extension"] {
		without += a.habits.html
	}
	withSlash := a.habits.slash > without
	// Without its index file a path ends in a slash, and without its extension it does not.
	strippingGivesSlash := !a.mend.spellings["html_extension"]
	hasHabit := a.habits.slash+without > 0
	if !a.mend.spellings["trailing_slash"] && (strippingGivesSlash == withSlash || !hasHabit) {
		return nil
	}
	usual, exception := "trailing_slash remove", "trailing_slash add"
	if withSlash {
		usual, exception = exception, usual
	}
	var others []string
	for _, u := range a.mend.pinned {
		p := weburl.Respell(u).Path()
		stem := strings.TrimSuffix(strings.TrimSuffix(p, "/"), ".html")
		if strings.HasSuffix(p, "/") != withSlash && report.IsToken(stem) && !slices.Contains(others, stem) {
			others = append(others, stem)
		}
	}
	if others == nil {
		return []string{usual}
	}
	return []string{usual, "# These work only in the other form, or their links or access rules do.", "path " + strings.Join(others, " ") + " {", exception, "}"}
}

// suggestGuard names the deep links of a single-page app, which the guard would refuse otherwise.
func (a *audit) suggestGuard() []string {
	lines := []string{}
	var routes []string
	for _, n := range a.order {
		isDeepLink := n.catchAll != nil && n.catchAll.Shell && n.outright && n.isHTML
		if p := weburl.Respell(n.url).Path(); isDeepLink && report.IsToken(p) && !slices.Contains(routes, p) && len(routes) < maxRoutes {
			routes = append(routes, p)
		}
	}
	for _, c := range a.catchAlls.All() {
		if c.Shell {
			lines = []string{"# Name every route of the app here, or in a sitemap: a deep link that is missing gets 404."}
		}
		// As a route, the app's own top is a page that other spellings may be moved to.
		if top := c.Scope.Top().Target; c.Shell && top != "/" && report.IsToken(top) && !slices.Contains(routes, top) {
			routes = append(routes, top)
		}
	}
	if routes != nil {
		lines = append(lines, "routes "+strings.Join(routes, " "))
	}
	if a.mend.filters != nil {
		lines = append(lines, "facets 1 "+strings.Join(a.mend.filters, " "))
	}
	lines = append(lines, a.mend.calendars...)
	if len(lines) == 0 {
		lines = append(lines, "depth 3")
	}
	return lines
}
