package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/route"
)

// checker validates options and keeps the first mistake, so that compiling
// reads straight through.
type checker struct{ err *OptionError }

func (c *checker) fail(option, message string) {
	if c.err == nil {
		c.err = &OptionError{Option: option, Message: message}
	}
}

func (c *checker) check(option string, err error) {
	if err != nil {
		c.fail(option, err.Error())
	}
}

// oneOf accepts an unset value or one of the choices.
func (c *checker) oneOf(option, value string, choices ...string) {
	if value != "" && !slices.Contains(choices, value) {
		c.fail(option, fmt.Sprintf("unknown value %q: write %s", value, strings.Join(choices, " or ")))
	}
}

func (c *checker) atLeast(option string, value, least int) {
	if value < least {
		c.fail(option, fmt.Sprintf("%d is too small: write %d or more", value, least))
	}
}

func (c *checker) patterns(option string, texts []string) match.Patterns {
	patterns, err := match.ParsePatterns(texts)
	c.check(option, err)
	return patterns
}

func (c *checker) names(option string, list []string) match.Names {
	names, err := match.ParseNames(list)
	c.check(option, err)
	return names
}

// originPath accepts the path, with an optional query, of a file that the origin serves.
func (c *checker) originPath(option, path string) {
	if !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") || strings.ContainsAny(path, "# \t\r\n") {
		c.fail(option, fmt.Sprintf("%q is not a path on this site: write one such as /sitemap.xml", path))
	}
}

// guard validates the guard's options and returns them with their defaults.
func (c *checker) guard(g GuardConfig) *GuardConfig {
	if g.Depth == 0 {
		g.Depth = 3
	}
	if g.MaxRepeats == 0 {
		g.MaxRepeats = 3
	}
	if g.Status == 0 {
		g.Status = 404
	}
	if g.Endless == "" {
		g.Endless = "noindex"
	}
	c.oneOf("guard.endless", g.Endless, "noindex", "refuse")
	for _, path := range g.SitemapURL {
		c.originPath("guard.sitemap_url", path)
	}
	c.atLeast("guard.depth", g.Depth, 1)
	c.atLeast("guard.max_repeats", g.MaxRepeats, 1)
	c.oneOf("guard.status", fmt.Sprint(g.Status), "404", "410")
	for _, text := range g.Routes {
		_, err := route.Parse(text)
		c.check("guard.routes", err)
	}
	if g.RoutesPrefix != "" {
		_, err := route.Parse(g.RoutesPrefix)
		c.check("guard.routes_prefix", err)
		if len(g.RoutesFile) == 0 {
			c.fail("guard.routes_prefix", "goes before the routes of a routes_file, and there is none: add one, or write the prefix into routes")
		}
	}
	if g.Facets != nil {
		c.atLeast("guard.facets", g.Facets.Max, 0)
		if names := c.names("guard.facets", g.Facets.Params); names.Empty() {
			c.fail("guard.facets", "name the filter parameters, as in facets 1 brand size")
		}
	}
	for i, calendar := range g.Calendar {
		option := fmt.Sprint("guard.calendar.", i)
		c.atLeast(option, min(calendar.Back, calendar.Ahead), 0)
		if !strings.HasPrefix(calendar.Year, "/") {
			c.names(option, []string{calendar.Year})
			continue
		}
		pattern, err := match.ParsePattern(calendar.Year)
		c.check(option, err)
		if !slices.Contains(pattern.Segments, match.Segment{Text: "year", Variable: true}) {
			c.fail(option, fmt.Sprintf("pattern %q must hold :year, as in /events/:year/*", calendar.Year))
		}
	}
	return &g
}
