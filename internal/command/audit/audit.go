// Package audit crawls one site, and finds at how many addresses its pages open,
// which of its links lead nowhere or on for ever, and where crawlers and browsers part ways.
package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/adviser"
	"github.com/caddycanonical/caddy-canonical/internal/cli/against"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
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
	// Exclude holds what is never requested.
	Exclude []Exclusion
	// IgnoreRobots has robots.txt read for its sitemaps alone.
	IgnoreRobots bool
	// ListsAddresses asks for [Result.Addresses], for which every link is kept.
	ListsAddresses bool
	// Sites gives the form that links should have.
	Sites *sites.Sites
	// Traffic and Endless are what the site's logs show, if there are any. The crawl adds to Endless.
	Traffic *adviser.Traffic
	Endless adviser.Endless
	Bar     *progress.Bar
}

// crawlShare is the part of the time and bytes that the crawl may take. The rest is for the sample and the trial.
const crawlShare = 0.6

var (
	errTime     = errors.New("--max-time")
	errBytes    = errors.New("--max-bytes")
	errBlocked  = errors.New("robots.txt forbids it")
	errExcluded = errors.New("--exclude leaves it out")
)

// isOwnRefusal reports whether an error says that the audit chose not to send a request.
func isOwnRefusal(err error) bool {
	return slices.ContainsFunc([]error{errBlocked, errExcluded, errBytes, web.ErrOffSite, web.ErrLeftAlone}, func(own error) bool { return errors.Is(err, own) })
}

type audit struct {
	Options
	client    *web.Client
	start     canon.URL
	site      *against.Site // set once the crawl has ended
	catchAlls web.CatchAlls
	findings  groups
	gaps      finding.Gaps
	result    Result
	graph
	facets     map[canon.URL]*facetSpace
	spaces     map[string]*space // by shape
	spaceOrder []*space
	traps      traps
	redirected []canon.URL // one address for each spelling that the site redirects

	// What only the adviser needs.
	uncrawled        uncrawled
	sideDoors        []adviser.Link
	sitemaps, listed []string

	mu     sync.Mutex
	robots map[canon.URL]robotsAnswer // by origin
}

type robotsAnswer struct {
	file *robots.File // nil if crawlers must keep off
	err  error
}

func newAudit(client *web.Client, o Options) *audit {
	a := &audit{Options: o, client: client, robots: map[canon.URL]robotsAnswer{}, facets: map[canon.URL]*facetSpace{}, spaces: map[string]*space{}}
	a.nodes, a.catchAlls.Fetch = map[canon.URL]*node{}, a.fetch
	a.start = client.Site
	a.start.User = ""
	return a
}

// Run audits the client's site. When ctx ends, it returns what it has found so far.
func Run(ctx context.Context, client *web.Client, o Options) (*Result, error) {
	a := newAudit(client, o)
	whole, cancel := context.WithTimeoutCause(ctx, o.MaxTime, errTime)
	defer cancel()
	if err := a.crawlSite(whole); err != nil {
		return nil, err
	}
	a.checkFacets()
	a.checkSpaces()
	a.checkCatchAlls(whole)
	asking, sample := a.startAsking(whole), a.sample()
	a.checkEntrances(asking, sample)
	a.checkQueries(whole)
	a.result.Advice = a.advise(asking, sample)
	a.reportConflicts(a.result.Advice)
	a.checkGraph()
	a.joinIdleCopies(asking, a.result.Advice)
	a.checkCopies()
	switch cause := context.Cause(asking); {
	case ctx.Err() != nil:
		a.result.Stopped = "interrupted"
	case errors.Is(cause, errTime), errors.Is(cause, errBytes):
		a.result.Stopped = cause.Error()
	}
	return a.finish(), nil
}

// crawlSite crawls for its share of the time. It returns an error if there is no site to crawl.
func (a *audit) crawlSite(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, time.Duration(crawlShare*float64(a.MaxTime)), errTime)
	defer cancel()
	err := a.crawlFrom(ctx, a.start)
	if ctx.Err() != nil {
		a.result.Stopped = errTime.Error()
		return nil
	}
	return err
}

// crawlFrom returns an error if there is no site to crawl.
func (a *audit) crawlFrom(ctx context.Context, start canon.URL) error {
	file, err := a.robotsOf(ctx, start)
	if file == nil && !a.IgnoreRobots {
		return fmt.Errorf("%w. On a site of your own, --ignore-robots crawls it all the same", err)
	}
	if err != nil {
		a.gaps.Add(err.Error())
	}
	first := a.enqueue(start, nil, bySeed)
	if first == nil {
		return fmt.Errorf("the address is longer than %d bytes", maxURL)
	}
	a.crawl(ctx, a.readSitemaps(ctx, cmp.Or(file, &robots.File{}), start))
	switch end := first.end(); {
	case a.result.Pages > 0, errors.Is(end.err, context.DeadlineExceeded):
	case errors.Is(end.err, errBlocked):
		return fmt.Errorf("cannot crawl %s: %w. On a site of your own, --ignore-robots crawls it all the same", end.url, end.err)
	case end.err != nil:
		return fmt.Errorf("cannot crawl %s: %w", end.url, end.err)
	case page.IsFault(int(end.status)):
		return fmt.Errorf("%s answers %d: run again when the site has recovered", end.url, end.status)
	case end.status/100 != 3:
		return fmt.Errorf("%s answers %d and is no HTML page: name the address that the site starts at", end.url, end.status)
	}
	return nil
}

func (a *audit) finish() *Result {
	r := &a.result
	switch err := a.catchAlls.Err(); {
	case r.Stopped == "interrupted":
		a.gaps.Add("the audit was interrupted")
	case r.Stopped != "":
		a.gaps.Add("the audit stopped at " + r.Stopped + ": raise it to see the rest")
	case err != nil:
		a.gaps.Add(err.Error())
	}
	r.URL, r.Coverage = a.start.String(), a.gaps.Coverage()
	r.Findings = a.findings.all()
	if a.ListsAddresses {
		r.Addresses = a.addresses()
	}
	return r
}

// fetch is how the audit sends every request: within its bytes, and as robots.txt and the user allow.
func (a *audit) fetch(ctx context.Context, u canon.URL) (*page.Response, error) {
	return a.read(ctx, u, web.MaxPage)
}

func (a *audit) read(ctx context.Context, u canon.URL, limit int) (*page.Response, error) {
	if err := a.mayRequest(ctx, u); err != nil {
		return nil, err
	}
	return a.client.ReadPatiently(ctx, u, limit)
}

// mayRequest returns the reason why an address is not requested, if there is one.
func (a *audit) mayRequest(ctx context.Context, u canon.URL) error {
	switch {
	case !a.client.Owns(u):
		return fmt.Errorf("it %w", web.ErrOffSite)
	case a.Excludes(u):
		return errExcluded
	case a.client.Bytes() > a.MaxBytes:
		return errBytes
	case a.IgnoreRobots:
		return nil
	}
	file, err := a.robotsOf(ctx, u)
	if file == nil {
		return err
	}
	if file.Blocks(file.AgentIn(a.client.UserAgent()), u.Target) > 0 {
		return errBlocked
	}
	return nil
}

func (a *audit) robotsOf(ctx context.Context, u canon.URL) (*robots.File, error) {
	origin := weburl.Respell(canon.URL{Scheme: u.Scheme, Host: u.Host, Target: "/"})
	a.mu.Lock()
	defer a.mu.Unlock()
	answer, known := a.robots[origin]
	if known {
		return answer.file, answer.err
	}
	answer.file, answer.err = a.client.Robots(ctx, origin)
	if ctx.Err() == nil {
		a.robots[origin] = answer
	}
	return answer.file, answer.err
}
