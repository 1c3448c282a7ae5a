package sitemapcheck

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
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

// Check checks a file, a sitemap's URL, or the sitemaps that a site's robots.txt
// names. When ctx ends, it stops and makes the result partial.
func (c *Checker) Check(ctx context.Context, source string) error {
	err := ctx.Err()
	if err == nil {
		r := c.newRun()
		r.stopped = ctx.Err
		err = r.check(ctx, source)
	}
	if ctx.Err() != nil {
		c.gaps.Add("the check was interrupted")
		return nil
	}
	return err
}

func (r *run) check(ctx context.Context, source string) error {
	if !strings.Contains(source, "://") {
		return r.checkFile(ctx, source)
	}
	u, err := canon.Parse(source)
	if err != nil {
		return err
	}
	return r.checkURL(ctx, web.New(u, r.Web))
}

func (r *run) checkFile(ctx context.Context, name string) error {
	file, err := input.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	announced := name
	if strings.EqualFold(filepath.Base(name), "robots.txt") {
		announced = ""
		err = r.readRobotsFile(name, file)
	} else if isNamedBeside(name) {
		err = r.read(name, file, sitemap.Folder{})
	} else {
		if r.Base.Host != "" {
			r.limitToFolder(name, r.baseFolder())
		}
		err = r.read(name, file, &limitingStore{sitemap.Folder{}, r})
	}
	if err != nil {
		return err
	}
	r.finish()
	if r.Fetch == nil || r.site.Host == "" {
		return nil
	}
	return r.fetch(ctx, web.New(cmp.Or(r.Base, r.site), r.Web), announced)
}

// isNamedBeside reports whether a robots.txt in a sitemap's own folder names it.
func isNamedBeside(name string) bool {
	data, _ := os.ReadFile(filepath.Join(filepath.Dir(name), "robots.txt")) // there need be none
	return namesSitemap(robots.Parse(data).Sitemaps, nil, name)
}

// baseFolder reads --base as a folder, unless it ends in a file's name.
func (r *run) baseFolder() canon.URL {
	u := r.Base
	u.Target = u.Path()
	if path.Ext(u.Target) == "" {
		u.Target += "/"
	}
	return u
}

// limitToFolder notes the address of a sitemap that robots.txt is not known to name.
func (r *run) limitToFolder(name string, address canon.URL) {
	address = weburl.Respell(address)
	address.Target = weburl.Directory(address.Path())
	if address.Target != "/" {
		r.inTurn(func() { r.servedAt[name] = address })
	}
}

// limitingStore notes the folder of each part, which only its index shows.
type limitingStore struct {
	sitemap.Store
	run *run
}

func (s *limitingStore) Locate(index, loc string) (string, error) {
	name, err := s.Store.Locate(index, loc)
	if address, notURL := canon.Parse(loc); err == nil && notURL == nil && name != index {
		s.run.limitToFolder(name, address)
	}
	return name, err
}

func (r *run) readRobotsFile(name string, file io.Reader) error {
	text, _, err := input.Text(file)
	if err != nil {
		return err
	}
	data, err := io.ReadAll(io.LimitReader(text, robots.MaxBytes))
	if err != nil {
		return err
	}
	named := robots.Parse(data).Sitemaps
	if len(named) == 0 {
		return fmt.Errorf("%s has no Sitemap line", name)
	}
	return r.readAll(name, named, sitemap.Folder{})
}

// readAll reads the sitemaps that a robots.txt names. Those may speak for the whole site.
func (r *run) readAll(from string, named []string, store sitemap.Store) error {
	seen := map[string]bool{}
	for _, loc := range named {
		l := listing{place{file: from}, loc}
		if !weburl.HasScheme(loc) {
			r.add(finding.Error, "not_absolute", l, "a Sitemap line needs an absolute URL: write it with scheme and host")
		}
		name, err := store.Locate(from, loc)
		if err != nil && !errors.Is(err, sitemap.ErrSkip) {
			r.noteUnread(from, loc)
		}
		if err != nil || seen[name] {
			continue
		}
		seen[name] = true
		source, err := store.Open(name)
		if r.stopped() != nil {
			return r.stopped()
		}
		if err != nil {
			r.add(finding.Error, "broken", l, "%v: mend it, or remove its Sitemap line", err)
			r.gaps.Add("a sitemap that robots.txt names could not be read")
			continue
		}
		if err := errors.Join(r.read(name, source, store), source.Close()); err != nil {
			return err
		}
	}
	return nil
}

// noteUnread reports a sitemap that is on another site, or not on disk.
func (r *run) noteUnread(from, loc string) {
	r.inTurn(func() {
		r.add(finding.Warning, "not_checked", listing{place{file: from}, loc}, "is somewhere else than the file that names it, so it was not read: name it yourself to check it")
		r.gaps.Add("a sitemap is somewhere else, and was not read")
	})
}

func (r *run) checkURL(ctx context.Context, client *web.Client) error {
	u := client.Site
	u.User = ""
	store := &web.Sitemaps{Client: client, Context: ctx, Got: r.checkDelivery, Skipped: r.noteUnread}
	var named []string
	if u.Target == "/" || u.Target == "/robots.txt" {
		file, err := client.Robots(ctx, u)
		if file == nil {
			return err
		}
		if err != nil && r.Fetch == nil {
			r.gaps.Add(err.Error())
		}
		named, u.Target = file.Sitemaps, "/sitemap.xml"
	}
	var announced string
	var err error
	if len(named) > 0 {
		err = r.readAll(root(u).String()+"robots.txt", named, store)
	} else {
		announced = u.String()
		err = r.readURL(ctx, u, store)
	}
	if err != nil {
		return err
	}
	r.site = cmp.Or(r.site, root(u))
	r.finish()
	if r.Fetch == nil {
		return nil
	}
	return r.fetch(ctx, client, announced)
}

// readURL reads a sitemap that the user named.
func (r *run) readURL(ctx context.Context, u canon.URL, site *web.Sitemaps) error {
	name := u.String()
	source, err := site.Open(name)
	if err != nil {
		return fmt.Errorf("%s %w", u, err)
	}
	defer source.Close()
	if file, _ := site.Client.Robots(ctx, u); file != nil && namesSitemap(file.Sitemaps, site.Client, name) {
		return r.read(name, source, site)
	}
	r.limitToFolder(name, u)
	return r.read(name, source, &limitingStore{site, r})
}

// checkDelivery takes the site from where the first sitemap turned out to be, and checks its media type.
func (r *run) checkDelivery(name string, response *page.Response) {
	site := root(response.URL)
	mediaType := page.MediaType(response.Header)
	fits := strings.HasSuffix(mediaType, "xml") && !page.IsHTML(mediaType)
	switch {
	case bytes.HasPrefix(response.Body, []byte("\x1f\x8b")):
		fits = fits || strings.Contains(mediaType, "gzip") || mediaType == "application/octet-stream"
	case !bytes.HasPrefix(bytes.TrimLeft(response.Body, "\ufeff \t\r\n"), []byte("<")):
		fits = mediaType == "text/plain"
	}
	r.inTurn(func() {
		r.site = cmp.Or(r.site, site)
		if !fits && r.Fetch != nil {
			r.add(finding.Warning, "wrong_content_type", listing{place{file: name}, name},
				"is served as %q: serve XML as application/xml, text as text/plain and gzip as application/gzip", mediaType)
		}
	})
}
