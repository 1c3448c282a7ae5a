package sitemapcheck

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/format/input"
	"github.com/caddycanonical/caddy-canonical/internal/format/robots"
	"github.com/caddycanonical/caddy-canonical/internal/format/sitemap"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// Check checks a file, a sitemap's URL, or the sitemaps that a site's robots.txt names.
func (c *Checker) Check(ctx context.Context, source string) error {
	if !strings.Contains(source, "://") {
		return c.checkFile(ctx, source)
	}
	u, err := canon.Parse(source)
	if err != nil {
		return err
	}
	return c.checkURL(ctx, web.New(u, c.Web))
}

func (c *Checker) checkFile(ctx context.Context, name string) error {
	file, err := input.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	r := c.newRun(root(c.Base))
	if strings.EqualFold(filepath.Base(name), "robots.txt") {
		err = r.readRobotsFile(name, file)
	} else {
		err = r.read(name, file, sitemap.Folder{})
	}
	if err != nil {
		return err
	}
	if r.finish(); c.Fetch == nil || r.site.Host == "" {
		return nil
	}
	return r.fetch(ctx, web.New(cmp.Or(c.Base, r.site), c.Web), name)
}

func root(u canon.URL) canon.URL {
	if u.Host != "" {
		u.Host, _, _ = canon.All.Host(u.Scheme, u.Host)
		u.User, u.Target = "", "/"
	}
	return u
}

func (r *run) readRobotsFile(name string, file io.Reader) error {
	data, err := io.ReadAll(io.LimitReader(file, robots.MaxBytes))
	if err != nil {
		return err
	}
	named := robots.Parse(data).Sitemaps
	if len(named) == 0 {
		return fmt.Errorf("%s has no Sitemap line", name)
	}
	return r.readAll(name, named, sitemap.Folder{})
}

// readAll reads the sitemaps that a robots.txt names.
func (r *run) readAll(from string, named []string, store sitemap.Store) error {
	seen := map[string]bool{}
	for _, loc := range named {
		l := listing{place: place{file: from}, loc: loc}
		if !weburl.HasScheme(loc) {
			r.add(finding.Error, "not_absolute", l, "a Sitemap line needs an absolute URL: write it with scheme and host")
		}
		name, err := store.Locate(from, loc)
		if err != nil {
			r.add(finding.Warning, "not_checked", l, "is not beside robots.txt, so it was not read: name it yourself to check it")
			continue
		}
		if seen[name] {
			continue
		}
		seen[name] = true
		source, err := store.Open(name)
		if err != nil {
			r.add(finding.Error, "broken", l, "%v: mend it, or remove its Sitemap line", err)
			continue
		}
		err = r.read(name, source, store)
		if source.Close(); err != nil {
			return err
		}
	}
	return nil
}

func (c *Checker) checkURL(ctx context.Context, client *web.Client) error {
	u := client.Site
	u.User = ""
	r := c.newRun(root(c.Base))
	store := &web.Sitemaps{Client: client, Context: ctx, Got: r.checkDelivery}
	var named []string
	if u.Target == "/" || u.Target == "/robots.txt" {
		file, err := client.Robots(ctx, u)
		if err != nil {
			return err
		}
		named, u.Target = file.Sitemaps, "/sitemap.xml"
	}
	var err error
	if len(named) > 0 {
		err = r.readAll(root(u).String()+"robots.txt", named, store)
	} else {
		var source io.ReadCloser
		if source, err = store.Open(u.String()); err != nil {
			return fmt.Errorf("%s %w", u, err)
		}
		err = r.read(u.String(), source, store)
	}
	if err != nil {
		return err
	}
	r.site = cmp.Or(r.site, root(u))
	if r.finish(); c.Fetch == nil {
		return nil
	}
	if len(named) > 0 {
		return r.fetch(ctx, client, "")
	}
	return r.fetch(ctx, client, u.String())
}

// checkDelivery takes the site from where the first sitemap turned out to be.
func (r *run) checkDelivery(name string, response *page.Response) {
	r.site = cmp.Or(r.site, root(response.URL))
	mediaType := page.MediaType(response.Header)
	fits := strings.HasSuffix(mediaType, "xml") && !page.IsHTML(mediaType)
	if body := bytes.TrimLeft(response.Body, "\ufeff \t\r\n"); bytes.HasPrefix(response.Body, []byte("\x1f\x8b")) {
		fits = fits || strings.Contains(mediaType, "gzip") || mediaType == "application/octet-stream"
	} else if !bytes.HasPrefix(body, []byte("<")) {
		fits = mediaType == "text/plain"
	}
	if !fits && r.Fetch != nil {
		r.add(finding.Warning, "wrong_content_type", listing{place: place{file: name}, loc: name},
			"is served as %q: serve XML as application/xml, text as text/plain and gzip as application/gzip", mediaType)
	}
}
