package replay

import (
	"cmp"
	"slices"

	"github.com/caddycanonical/caddy-canonical/internal/format/crawler"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// maxCrawlers is how many names are kept. Later ones count as their group's "others".
const maxCrawlers = 500

// Crawler is what one robot, or a group of them, spent.
type Crawler struct {
	Name     string        `json:"name"`
	Group    crawler.Group `json:"group"`
	Requests int64         `json:"requests"`
	// Duplicates are its requests for a spelling that is not canonical.
	Duplicates     int64 `json:"duplicate_requests"`
	DuplicateBytes int64 `json:"duplicate_bytes"`
}

type crawlers struct {
	agents crawler.Cache
	byName map[crawler.Crawler]*Crawler
}

func (c *crawlers) add(v *visit) {
	who, isCrawler := c.agents.Identify(v.UserAgent)
	if !isCrawler {
		return
	}
	spent := c.of(who)
	spent.Requests++
	if v.action != rules.Pass {
		spent.Duplicates++
		spent.DuplicateBytes += v.Bytes
	}
}

func (c *crawlers) of(who crawler.Crawler) *Crawler {
	if spent := c.byName[who]; spent != nil {
		return spent
	}
	if c.byName == nil {
		c.byName = map[crawler.Crawler]*Crawler{}
	}
	if len(c.byName) >= maxCrawlers {
		who.Name = "others"
	}
	if c.byName[who] == nil {
		c.byName[who] = &Crawler{Name: who.Name, Group: who.Group}
	}
	return c.byName[who]
}

// list returns the crawlers that spend most on duplicates.
func (c *crawlers) list() []Crawler {
	list := []Crawler{}
	for _, spent := range c.byName {
		list = append(list, *spent)
	}
	slices.SortFunc(list, func(a, b Crawler) int {
		return cmp.Or(cmp.Compare(b.Duplicates, a.Duplicates), cmp.Compare(b.Requests, a.Requests), cmp.Compare(a.Name, b.Name))
	})
	return list[:min(listed, len(list))]
}

// groups sums up all crawlers of each group that came.
func (c *crawlers) groups() []Crawler {
	list := []Crawler{}
	for _, group := range []crawler.Group{crawler.Search, crawler.AI, crawler.Other} {
		sum := Crawler{Name: string(group), Group: group}
		for _, spent := range c.byName {
			if spent.Group == group {
				sum.Requests += spent.Requests
				sum.Duplicates += spent.Duplicates
				sum.DuplicateBytes += spent.DuplicateBytes
			}
		}
		if sum.Requests > 0 {
			list = append(list, sum)
		}
	}
	return list
}
