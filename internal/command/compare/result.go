package compare

import (
	"iter"
	"strings"
	"time"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// The codes of the findings about a URL.
const (
	orphan       = "orphan"
	unlisted     = "unlisted"
	neverCrawled = "never_crawled"
)

// URL is one canonical URL in the three views.
type URL struct {
	URL     string `json:"url"`
	Sitemap bool   `json:"sitemap"`
	Crawl   bool   `json:"crawl"`
	// Hits counts GET and HEAD requests for any spelling, CrawlerHits those of
	// search crawlers, and AIHits those of AI crawlers.
	Hits        uint32 `json:"hits"`
	CrawlerHits uint32 `json:"crawler_hits"`
	AIHits      uint32 `json:"ai_hits"`
	// Findings are the codes that apply. Unlike the list of findings, they are never cut short.
	Findings []string `json:"findings"`
}

// Summary is all of the result but its URLs.
type Summary struct {
	// FirstTime and LastTime are the logs', or nil.
	FirstTime *time.Time `json:"first_time"`
	LastTime  *time.Time `json:"last_time"`
	// Total counts the URLs, and the next three those that each view has.
	Total        int64             `json:"total"`
	InSitemap    int64             `json:"in_sitemap"`
	InCrawl      int64             `json:"in_crawl"`
	InLog        int64             `json:"in_log"`
	SkippedLines int64             `json:"skipped_lines"`
	ByCode       map[string]int64  `json:"by_code"`
	Findings     []finding.Finding `json:"findings"`

	// overlaps counts the URLs by the views that have them.
	overlaps [2][2][2]int64
}

// URLs yields what the sitemap lists, what the crawl found, and the pages that only the log shows.
func (c *Comparison) URLs() iter.Seq[URL] {
	return func(yield func(URL) bool) {
		for r := range c.table.rows() {
			if r.marks == 0 {
				continue // only ever redirected
			}
			u := URL{
				URL: c.table.url(r), Sitemap: r.marks&inSitemap != 0, Crawl: r.marks&inCrawl != 0,
				Hits: r.hits, CrawlerHits: r.searchHits, AIHits: r.aiHits,
			}
			u.Findings = c.codes(r, u.URL)
			if !yield(u) {
				return
			}
		}
	}
}

// codes returns a row's findings. Each needs the views that it compares, and a
// view says nothing of a site that it does not cover.
func (c *Comparison) codes(r *row, address string) []string {
	codes := []string{}
	host, target := weburl.SplitAbsolute(address)
	listed := r.marks&inSitemap != 0
	// Queries that only the log has are searches and the like, which nobody expects a link to.
	isPage := listed || r.marks&crawledPage != 0 || r.marks&(loggedPage|noPage) == loggedPage && !strings.Contains(target, "?") && c.crawledHosts.has(host)
	isStart := r.marks&inCrawl != 0 && canon.URL{Target: target}.Path() == "/"
	if c.hasCrawl && isPage && r.marks&linked == 0 && !isStart {
		codes = append(codes, orphan)
	}
	if !listed && r.marks&crawledPage != 0 && (r.marks&linked != 0 || isStart) && c.listedHosts.has(host) {
		codes = append(codes, unlisted)
	}
	if c.hasLog && listed && r.searchHits == 0 {
		codes = append(codes, neverCrawled)
	}
	return codes
}

func message(code string, u *URL) string {
	switch {
	case code == orphan && u.Sitemap:
		return "is in the sitemap, but the crawl found no link to it: link to it, or take it out"
	case code == orphan:
		return "is answered as a page, but the crawl found no link to it: link to it, or redirect it"
	case code == unlisted:
		return "is linked, but not in the sitemap: add it, or mark it noindex"
	}
	return "is in the sitemap, but no search crawler fetched it in the log's period: link to it from a page that they do fetch"
}

func index(present bool) int {
	if present {
		return 1
	}
	return 0
}

// Summary ends the comparison.
func (c *Comparison) Summary() *Summary {
	s := &Summary{SkippedLines: c.skipped, ByCode: map[string]int64{}}
	if !c.first.IsZero() {
		s.FirstTime, s.LastTime = &c.first, &c.last
	}
	var searchHits, shared int64
	for u := range c.URLs() {
		sitemap, crawl, log := index(u.Sitemap), index(u.Crawl), index(u.Hits > 0)
		s.Total++
		s.InSitemap += int64(sitemap)
		s.InCrawl += int64(crawl)
		s.InLog += int64(log)
		s.overlaps[sitemap][crawl][log]++
		searchHits += int64(u.CrawlerHits)
		shared += int64(index(sitemap+crawl+log > 1))
		for _, code := range u.Findings {
			s.ByCode[code]++
			c.findings.Add(finding.Finding{Code: code, Severity: finding.Warning, URL: u.URL, Message: message(code, &u)})
		}
	}
	if shared == 0 {
		c.findings.Add(finding.Finding{Code: "nothing_shared", Severity: finding.Warning,
			Message: "the files have no URL in common: if they name the site by different hosts, pass --config with a host or www rule, or --base for a log without hosts"})
	} else if s.ByCode[neverCrawled] > 0 && searchHits == 0 {
		c.findings.Add(finding.Finding{Code: "no_search_crawler", Severity: finding.Info,
			Message: "no search crawler fetched any page: check that the log has user agents, and that no CDN answers in the server's place"})
	}
	s.Findings = c.findings.All()
	return s
}
