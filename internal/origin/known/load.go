package known

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/format/routefile"
	"github.com/caddycanonical/caddy-canonical/internal/format/sitemap"
	"github.com/caddycanonical/caddy-canonical/internal/url/route"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// loader fills one set from routes and sitemaps.
type loader struct {
	policy *rules.Policy
	set    *route.Set
}

func newLoader(policy *rules.Policy) *loader {
	return &loader{policy: policy.Declared(), set: route.NewSet()}
}

// load reads a policy's routes and files. It calls opening before it opens each.
func load(policy *rules.Policy, opening func(name string)) (*route.Set, error) {
	l := newLoader(policy)
	config := policy.Config().Guard
	for _, text := range config.Routes {
		patterns, err := route.Parse(text)
		if err != nil {
			return nil, err
		}
		for _, pattern := range patterns {
			l.addPattern(pattern)
		}
	}
	for _, name := range config.RoutesFile {
		opening(name)
		err := withFile(name, func(file io.Reader) error { return routefile.Read(name, file, l.addPattern) })
		if err != nil {
			return nil, fmt.Errorf("routes_file: %w", err)
		}
	}
	for _, name := range config.Sitemap {
		opening(name)
		err := withFile(name, func(file io.Reader) error { return l.readSitemap(name, file, sitemap.Folder{Opening: opening}) })
		if err != nil {
			return nil, fmt.Errorf("sitemap: %w", err)
		}
	}
	return l.set, nil
}

func withFile(name string, read func(io.Reader) error) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return read(file)
}

// forms returns a path respelled, and in the policy's shape. A request may come
// in either, since a move that is not verified keeps the old one.
func (l *loader) forms(path string) [2]string {
	spelled, _ := canon.All.Target(path)
	shaped, _ := l.policy.Canonical(canon.URL{Scheme: "https", Host: "localhost", Target: spelled}, 0)
	return [2]string{spelled, shaped.Path()}
}

func (l *loader) addPattern(pattern route.Pattern) {
	for _, form := range l.forms(string(pattern)) {
		l.set.Add(route.Pattern(form))
	}
}

func (l *loader) readSitemap(name string, source io.Reader, parts sitemap.Store) error {
	return sitemap.Walk(name, source, parts, sitemap.Visitor{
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
	u, err := parseLoc(e.Loc)
	if err != nil {
		return fmt.Errorf("%s:%d: %w", file, e.Line, err)
	}
	for _, form := range l.forms(u.Path()) {
		l.set.AddPath(form)
	}
	if l.set.Paths() > maxPaths {
		return fmt.Errorf("%s:%d: more than 10 million paths are listed: name them with routes instead", file, e.Line)
	}
	return nil
}

// parseLoc also takes an address that lacks its scheme or host.
func parseLoc(loc string) (canon.URL, error) {
	if strings.HasPrefix(loc, "//") {
		loc = "https:" + loc
	} else if strings.HasPrefix(loc, "/") {
		loc = "https://localhost" + loc
	}
	return canon.Parse(loc)
}
