package known

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/format/input"
	"github.com/caddycanonical/caddy-canonical/internal/format/sitemap"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// loader reads a policy's routes and files once.
type loader struct {
	policy  *rules.Policy
	paths   *Paths
	opening func(name string) // hears of each file before it is read
}

func load(policy *rules.Policy, opening func(name string)) (*Paths, error) {
	l := loader{policy: policy.Declared(), paths: newPaths(), opening: opening}
	config := policy.Config().Guard
	for _, route := range config.Routes {
		if err := l.addRoute(route); err != nil {
			return nil, err
		}
	}
	for _, name := range config.RoutesFile {
		if err := l.readRoutes(name); err != nil {
			return nil, fmt.Errorf("routes_file: %w", err)
		}
	}
	for _, name := range config.Sitemap {
		if err := l.readSitemap(name); err != nil {
			return nil, fmt.Errorf("sitemap: %w", err)
		}
	}
	return l.paths, nil
}

// forms returns a path respelled, and in the policy's shape. A request may come
// in either, since a move that is not verified keeps the old one.
func (l *loader) forms(path string) [2]string {
	spelled, _ := canon.All.Target(path)
	shaped, _ := l.policy.Canonical(canon.URL{Scheme: "https", Host: "localhost", Target: spelled}, 0)
	return [2]string{spelled, shaped.Target}
}

func (l *loader) addRoute(text string) error {
	if u, err := canon.Parse(text); err == nil {
		text = u.Path()
	}
	if _, err := match.ParsePattern(text); err != nil {
		return err
	}
	for _, form := range l.forms(text) {
		pattern, err := match.ParsePattern(form)
		if err == nil && (pattern.Open || slices.ContainsFunc(pattern.Segments, func(s match.Segment) bool { return s.Variable })) {
			l.paths.tree.add(pattern)
		} else {
			l.paths.addLiteral(form)
		}
	}
	return nil
}

func (l *loader) readRoutes(name string) error {
	l.opening(name)
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	text, _, err := input.Text(file)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	lines := input.NewLines(text)
	for number, line := range lines.All() {
		route, _, _ := strings.Cut(string(bytes.TrimSpace(line)), " #")
		if route == "" || route[0] == '#' {
			continue
		}
		if err := l.addRoute(strings.TrimSpace(route)); err != nil {
			return fmt.Errorf("%s:%d: %w", name, number, err)
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func (l *loader) readSitemap(name string) error {
	l.opening(name)
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return sitemap.Walk(name, file, sitemap.Folder{Opening: l.opening}, sitemap.Visitor{
		Entry: l.addEntry,
		Problem: func(p *sitemap.Problem) error {
			if p.Harmless {
				return nil
			}
			return p
		},
	})
}

// addEntry takes the path of any host, so that production's sitemap serves staging too.
func (l *loader) addEntry(file string, e sitemap.Entry) error {
	if e.Part {
		return nil
	}
	loc := e.Loc
	if strings.HasPrefix(loc, "//") {
		loc = "https:" + loc
	} else if strings.HasPrefix(loc, "/") {
		loc = "https://localhost" + loc
	}
	u, err := canon.Parse(loc)
	if err != nil {
		return fmt.Errorf("%s:%d: %w", file, e.Line, err)
	}
	for _, form := range l.forms(u.Path()) {
		l.paths.addLiteral(form)
	}
	return nil
}
