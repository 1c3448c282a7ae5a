package redirectscheck

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/url/moved"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// target is where a line ends, with the first line that ends there.
type target struct {
	url      canon.URL
	unshaped string // the path to which the server falls back, or ""
	file     string
	line     moved.Line
}

// addTarget passes over a target that depends on what the line captures.
func (c *Check) addTarget(file string, line moved.Line, end rules.Decision) {
	if c.seenTargets[end.URL] || moved.ShowSamples(end.URL.Target) != end.URL.Target {
		return
	}
	c.seenTargets[end.URL] = true
	c.targets = append(c.targets, target{end.URL, end.Unshaped, file, line})
}

// Against requests each distinct target that is on the site. It is an error if
// the site cannot be reached at all.
func (c *Check) Against(ctx context.Context, client *web.Client) error {
	var own []target
	for _, t := range c.targets {
		if t.url.Host == c.home.Host || client.Owns(t.url) {
			t.url.Scheme, t.url.Host = client.Site.Scheme, client.Site.Host
			own = append(own, t)
		}
	}
	if _, err := client.Get(ctx, client.Site); err != nil {
		return fmt.Errorf("--against: %w", err)
	}
	web.Each(ctx, own, func(t target) web.Trail { return request(ctx, client, t) }, func(t target, trail web.Trail) {
		c.result.Requested++
		if severity, fault := judge(&trail); fault != "" {
			c.add("broken", severity, t.file, t.line, fmt.Sprintf("the target %.200s %s", t.url.Target, fault))
		}
	})
	return ctx.Err()
}

// request tries the target as it was written too, since the server keeps a shape that the origin does not bear out.
func request(ctx context.Context, client *web.Client, t target) web.Trail {
	trail := web.Follow(ctx, client.Get, t.url)
	if _, fault := judge(&trail); fault == "" || t.unshaped == "" {
		return trail
	}
	t.url.Target = t.unshaped + t.url.Target[len(t.url.Path()):]
	return web.Follow(ctx, client.Get, t.url)
}

// judge returns what is wrong with the answer for a target, or "". A page behind
// a login is there, and so is one that the site sends to another site.
func judge(trail *web.Trail) (severity finding.Severity, fault string) {
	switch {
	case errors.Is(trail.Err, web.ErrOffSite):
		return "", ""
	case errors.Is(trail.Err, web.ErrLoop):
		return finding.Error, "redirects without end: " + trail.String()
	case trail.Err != nil:
		return finding.Warning, fmt.Sprintf("could not be checked: %v", trail.Err)
	}
	switch status := trail.Response.Status; {
	case status < http.StatusBadRequest, status == http.StatusUnauthorized, status == http.StatusForbidden:
		return "", ""
	case status == http.StatusTooManyRequests:
		return finding.Warning, "could not be checked, since the site answers 429: pass a lower --rate"
	default:
		return finding.Error, fmt.Sprintf("answers %d: point the line at a page that exists, or give it the status 410", status)
	}
}
