// Package audit crawls one site, and finds how many doors its pages have and
// where crawlers and browsers part ways.
package audit

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/progress"
	"github.com/caddycanonical/caddy-canonical/internal/cli/sites"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/format/robots"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// Options bound an audit.
type Options struct {
	// MaxPages bounds the addresses that are crawled, and apart from them the assets.
	MaxPages int
	MaxBytes int64
	MaxTime  time.Duration
	// Sample is how many pages are tried in other spellings.
	Sample int
	// Sites gives the form that links should have.
	Sites *sites.Sites
	Bar   *progress.Bar
}

// crawlShare is the part of the time and bytes that the crawl may take. The rest is for the sample.
const crawlShare = 0.8

var (
	errTime    = errors.New("--max-time")
	errBytes   = errors.New("--max-bytes")
	errBlocked = errors.New("robots.txt forbids it")
)

type audit struct {
	Options
	client    *web.Client
	catchAlls web.CatchAlls
	findings  groups
	result    Result
	graph
	habits habits
	facets map[canon.URL]*facetSpace
	traps  traps
	mend   mending

	mu     sync.Mutex
	robots map[canon.URL]robotsAnswer // by origin
}

type robotsAnswer struct {
	file *robots.File
	err  error
}

// Run audits the client's site. When ctx ends, it returns what it has found so far.
func Run(ctx context.Context, client *web.Client, o Options) (*Result, error) {
	a := &audit{Options: o, client: client, robots: map[canon.URL]robotsAnswer{}, facets: map[canon.URL]*facetSpace{}}
	a.nodes, a.catchAlls.Fetch = map[canon.URL]*node{}, a.fetch
	start := client.Site
	start.User = ""
	whole, cancel := context.WithTimeoutCause(ctx, o.MaxTime, errTime)
	defer cancel()
	crawling, cancel := context.WithTimeoutCause(whole, time.Duration(crawlShare*float64(o.MaxTime)), errTime)
	defer cancel()

	file, err := a.robotsOf(crawling, start)
	if err != nil && crawling.Err() == nil {
		return nil, err
	}
	if err == nil {
		first := a.enqueue(start, nil, bySeed)
		a.crawl(crawling, a.readSitemaps(crawling, file, start))
		if end := first.end(); a.result.Pages == 0 && crawling.Err() == nil && !errors.Is(end.err, context.DeadlineExceeded) {
			if end.err != nil {
				return nil, fmt.Errorf("cannot crawl %s: %w", end.url, end.err)
			}
			if end.status/100 != 3 && !end.isHTML {
				return nil, fmt.Errorf("%s answers %d and is no HTML page: name the address that the site starts at", end.url, end.status)
			}
		}
	}
	a.checkGraph()
	a.checkFacets()
	a.checkCatchAlls(whole, start)
	a.checkEntrances(whole)
	a.checkQueries(whole)
	switch {
	case ctx.Err() != nil:
		a.result.Stopped = "interrupted"
	case whole.Err() != nil:
		a.result.Stopped = errTime.Error()
	}
	a.result.URL, a.result.Partial = start.String(), a.result.Stopped != ""
	a.result.Findings, a.result.Caddyfile = a.findings.all(), a.suggest()
	return &a.result, nil
}

// fetch is how the audit sends every request: within its bytes, and as robots.txt allows.
func (a *audit) fetch(ctx context.Context, u canon.URL) (*page.Response, error) {
	return a.read(ctx, u, web.MaxPage)
}

func (a *audit) read(ctx context.Context, u canon.URL, limit int) (*page.Response, error) {
	if !a.client.Owns(u) {
		return nil, fmt.Errorf("it %w", web.ErrOffSite)
	}
	if a.client.Bytes() > a.MaxBytes {
		return nil, errBytes
	}
	file, err := a.robotsOf(ctx, u)
	if err != nil {
		return nil, err
	}
	if file.Blocks(web.Agent, u.Target) > 0 {
		return nil, errBlocked
	}
	return a.client.Read(ctx, u, limit)
}

func (a *audit) robotsOf(ctx context.Context, u canon.URL) (*robots.File, error) {
	origin := weburl.Respell(canon.URL{Scheme: u.Scheme, Host: u.Host, Target: "/"})
	a.mu.Lock()
	defer a.mu.Unlock()
	answer, known := a.robots[origin]
	if !known {
		if answer.file, answer.err = a.client.Robots(ctx, origin); ctx.Err() == nil {
			a.robots[origin] = answer
		}
	}
	return answer.file, answer.err
}
