package known

import (
	"cmp"
	"errors"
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
	prefixes, err := route.Parse(cmp.Or(config.RoutesPrefix, "/"))
	if err != nil {
		return nil, err
	}
	addUnderPrefix := func(pattern route.Pattern) {
		for _, prefix := range prefixes {
			l.addPattern(route.Pattern(strings.TrimSuffix(string(prefix), "/")) + pattern)
		}
	}
	for _, name := range config.RoutesFile {
		opening(name)
		err := withFile(name, func(file io.Reader) error { return routefile.Read(name, file, addUnderPrefix) })
		if err != nil {
			return nil, fmt.Errorf("routes_file: %w", err)
		}
	}
	for _, name := range config.Sitemap {
		opening(name)
		err := withFile(name, func(file io.Reader) error {
			return sitemap.EachPath(name, file, sitemap.Folder{Opening: opening}, l.addPath)
		})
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

func (l *loader) addPath(path string) error {
	for _, form := range l.forms(path) {
		l.set.AddPath(form)
	}
	if l.set.Paths() > maxPaths {
		return errors.New("more than 10 million paths are listed: name them with routes instead")
	}
	return nil
}
