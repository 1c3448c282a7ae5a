package routefile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/url/route"
)

const maxJSON = 64 << 20

var errNoRoutes = errors.New("is JSON that names no route: give it Next.js's .next/routes-manifest.json, " +
	"or the output of react-router routes --json or of php artisan route:list --json")

func readJSON(source io.Reader, add func(route.Pattern)) error {
	data, err := io.ReadAll(io.LimitReader(source, maxJSON+1))
	if err != nil {
		return err
	}
	if len(data) > maxJSON {
		return errors.New("is JSON of more than 64 MiB: write its routes one a line")
	}
	routes, err := routesOf(data)
	var syntax *json.SyntaxError
	switch {
	case errors.As(err, &syntax):
		return fmt.Errorf("line %d is not whole JSON: %w", 1+bytes.Count(data[:min(int(syntax.Offset), len(data))], []byte("\n")), err)
	case err != nil, len(routes) == 0:
		return errNoRoutes
	}
	for _, text := range routes {
		for _, pattern := range parseOrWiden(text) {
			add(pattern)
		}
	}
	return nil
}

// parseOrWiden never fails, since nobody can mend what a build writes. A route
// that cannot be read spares everything under as much of it as can.
func parseOrWiden(text string) []route.Pattern {
	const longest = 1000
	patterns, err := route.Parse(text)
	for err != nil {
		text = text[:max(0, strings.LastIndexByte(text[:min(len(text), longest)], '/'))]
		patterns, err = route.Parse(text + "/*")
	}
	return patterns
}

func routesOf(data []byte) ([]string, error) {
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		var manifest manifest
		err := json.Unmarshal(data, &manifest)
		return manifest.routes(), err
	}
	var entries []entry
	err := json.Unmarshal(data, &entries)
	return appendEntries(nil, "", entries), err
}

// manifest is Next.js's routes-manifest.json, or what the routes command prints.
type manifest struct {
	BasePath string `json:"basePath"`
	I18n     struct {
		Locales []string `json:"locales"`
	} `json:"i18n"`
	StaticRoutes  []nextPage   `json:"staticRoutes"`
	DynamicRoutes []nextPage   `json:"dynamicRoutes"`
	Rewrites      nextRewrites `json:"rewrites"`

	Learned []struct {
		Pattern string `json:"pattern"`
	} `json:"routes"`
}

type nextPage struct {
	Page string `json:"page"`
}

// nextRewrites is written as one list, or as a list for each phase.
type nextRewrites []struct {
	// Source holds the base path and the locale already.
	Source string `json:"source"`
}

func (r *nextRewrites) UnmarshalJSON(data []byte) error {
	type list nextRewrites
	if !bytes.HasPrefix(data, []byte("{")) {
		return json.Unmarshal(data, (*list)(r))
	}
	var phases struct{ BeforeFiles, AfterFiles, Fallback list }
	err := json.Unmarshal(data, &phases)
	*r = nextRewrites(slices.Concat(phases.BeforeFiles, phases.AfterFiles, phases.Fallback))
	return err
}

// nextNotFound matches the pages that stand for what a Next.js app lacks.
var nextNotFound = regexp.MustCompile(`(?i)^/_not-found$|/\[+\.\.\.(not.?found|404)\]+$`)

// nextLocale matches the segment that Next.js puts before the source of each rewrite, in an app with locales.
var nextLocale = regexp.MustCompile(`/:nextInternalLocale(\([^)]*\))?`)

func (m *manifest) routes() []string {
	var routes []string
	for _, page := range slices.Concat(m.StaticRoutes, m.DynamicRoutes) {
		if nextNotFound.MatchString(page.Page) {
			continue
		}
		routes = append(routes, m.BasePath+page.Page)
		for _, locale := range m.I18n.Locales {
			routes = append(routes, m.BasePath+"/"+locale+page.Page)
		}
	}
	for _, rewrite := range m.Rewrites {
		// An address in the default locale has none.
		routes = append(routes, slices.Compact([]string{rewrite.Source, cmp.Or(nextLocale.ReplaceAllString(rewrite.Source, ""), "/")})...)
	}
	for _, learned := range m.Learned {
		routes = append(routes, learned.Pattern)
	}
	return routes
}

// entry is a route of React Router, which has a path and children, or of
// Laravel, which has a URI and methods.
type entry struct {
	Path     *string `json:"path"`
	Children []entry `json:"children"`

	URI    string `json:"uri"`
	Method string `json:"method"`
}

// laravelRest matches a last variable that by its name takes the rest of the
// path. The list leaves out the constraint that would say so.
var laravelRest = regexp.MustCompile(`(?i)/\{(any|all|path|view|catch_?all|vue\w*|react\w*)\??\}$`)

// appendEntries leaves out the route that takes whatever no other does. It shows
// the app's "not found" page, which is just what the guard is to refuse.
func appendEntries(routes []string, parent string, entries []entry) []string {
	for _, e := range entries {
		path := parent
		switch {
		case e.URI != "":
			if (e.Method == "" || strings.Contains(e.Method, "GET") || e.Method == "ANY") && !strings.Contains(e.URI, "{fallbackPlaceholder}") {
				routes = append(routes, "/"+laravelRest.ReplaceAllString(strings.TrimPrefix(e.URI, "/"), "/*"))
			}
		case e.Path != nil:
			path = *e.Path
			if !strings.HasPrefix(path, "/") {
				path = strings.TrimSuffix(parent, "/") + "/" + path
			}
			if !takesEveryPath(path) {
				routes = append(routes, path)
			}
		}
		routes = appendEntries(routes, path, e.Children)
	}
	return routes
}

// takesEveryPath reports whether a route is "/*", perhaps after optional segments such as a language.
func takesEveryPath(text string) bool {
	patterns, _ := route.Parse(text)
	return slices.Contains(patterns, "/**")
}
