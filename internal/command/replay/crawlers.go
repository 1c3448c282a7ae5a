package replay

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/caddycanonical/caddy-canonical/rules"
)

const maxCrawlers = 500

// Crawler is what one robot, named by its User-Agent, spent.
type Crawler struct {
	Name     string `json:"name"`
	Requests int64  `json:"requests"`
	// Duplicates are its requests for a spelling that is not canonical.
	Duplicates     int64 `json:"duplicate_requests"`
	DuplicateBytes int64 `json:"duplicate_bytes"`
}

type crawlers struct {
	byName  map[string]*Crawler
	byAgent map[uint64]*Crawler // recent agents; nil for a person's
}

func (c *crawlers) add(v *visit) {
	hash := xxhash.Sum64String(v.UserAgent)
	crawler, known := c.byAgent[hash]
	if !known {
		if c.byAgent == nil || len(c.byAgent) > 50_000 {
			c.byAgent = map[uint64]*Crawler{}
		}
		crawler = c.named(crawlerName(v.UserAgent))
		c.byAgent[hash] = crawler
	}
	if crawler == nil {
		return
	}
	if crawler.Requests++; v.action != rules.Pass {
		crawler.Duplicates++
		crawler.DuplicateBytes += v.Bytes
	}
}

func (c *crawlers) named(name string) *Crawler {
	if name == "" {
		return nil
	}
	if c.byName == nil {
		c.byName = map[string]*Crawler{}
	}
	if len(c.byName) >= maxCrawlers && c.byName[name] == nil {
		name = "others"
	}
	if c.byName[name] == nil {
		name = keep(name)
		c.byName[name] = &Crawler{Name: name}
	}
	return c.byName[name]
}

// crawlerName returns the first word of an agent that calls itself a robot, or "".
func crawlerName(agent string) string {
	for word := range strings.FieldsFuncSeq(agent, func(r rune) bool { return strings.ContainsRune(" ;(),", r) }) {
		name, _, _ := strings.Cut(word, "/")
		lower := strings.ToLower(name)
		for _, mark := range []string{"bot", "spider", "crawl", "slurp", "externalhit", "externalagent"} {
			if strings.Contains(lower, mark) && len(name) <= 40 && !strings.Contains(name, "@") && !strings.HasPrefix(lower, "cubot") {
				return name
			}
		}
	}
	return ""
}

func (c *crawlers) list() []Crawler {
	list := []Crawler{}
	for _, crawler := range c.byName {
		list = append(list, *crawler)
	}
	slices.SortFunc(list, func(a, b Crawler) int {
		return cmp.Or(cmp.Compare(b.Duplicates, a.Duplicates), cmp.Compare(b.Requests, a.Requests), cmp.Compare(a.Name, b.Name))
	})
	return list[:min(listed, len(list))]
}
