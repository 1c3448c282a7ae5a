package routes

import (
	"fmt"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/internal/format/routefile"
	"github.com/caddycanonical/caddy-canonical/internal/url/route"
)

func learnFrom(c Collector, text string) (string, error) {
	c.List.Notice = func(string) {}
	if err := c.Read("file", strings.NewReader(text)); err != nil {
		return "", err
	}
	result, err := c.Result()
	if err != nil {
		return "", err
	}
	var file strings.Builder
	if err := result.WriteText(&file); err != nil {
		return "", err
	}
	var patterns []string
	err = routefile.Read("routes.txt", strings.NewReader(file.String()), func(p route.Pattern) { patterns = append(patterns, string(p)) })
	return strings.Join(patterns, " "), err
}

func TestEachKindOfFileGivesARoutesFile(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	for i := range 3 {
		for _, request := range []string{`GET /users/%d/posts?page=2" 200`, `GET //about?%d" 200`, `GET /gone/%d/x" 404`, `POST /api/%d/x" 200`} {
			fmt.Fprintf(&log, `example.com:443 192.0.2.1 - - [01/Mar/2026:10:00:00 +0000] "`+request+" 5\n", i)
		}
	}
	const sitemap = `<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc>https://example.com/a/[b]/c</loc></url></urlset>`
	for _, c := range []struct {
		Collector
		text, want string
	}{
		{Collector{}, log.String(), "/about /users/*/posts"},
		{Collector{Depth: 3}, log.String(), "/users/*/posts"},
		{Collector{Site: "example.net"}, log.String(), ""},
		{Collector{}, sitemap, "/a/%5Bb%5D/c"},
		{Collector{}, "/p/1#top\nhttps://example.com/p/2/\nwww.example.com/q\n", "/p/* /q"},
		{Collector{}, "Address,Status Code\nhttps://example.com/a,200\nhttps://example.com/b,404\n", "/a"},
	} {
		if got, err := learnFrom(c.Collector, c.text); got != c.want || err != nil {
			t.Errorf("%.60q: got %q (%v), want %q", c.text, got, err, c.want)
		}
	}
}

func TestEmptyFilesGiveNoRoutesFile(t *testing.T) {
	t.Parallel()
	if _, err := learnFrom(Collector{}, "\n"); err == nil {
		t.Error("an empty list of routes would have the guard refuse every deep link")
	}
}

func TestAnUnknownFileShowsItsFirstLine(t *testing.T) {
	t.Parallel()
	if _, err := learnFrom(Collector{}, "12:00 nothing here\n"); err == nil || !strings.Contains(err.Error(), "--log-format") || !strings.HasSuffix(err.Error(), "nothing here") {
		t.Errorf("got %v", err)
	}
}
