package crawler

import "strings"

// Cache is [Identify] for a log, in which agents repeat. The names that it
// returns are no part of the agent, so they may be kept. The zero value is ready.
// It is not safe for concurrent use.
type Cache struct {
	recent map[string]Crawler // the zero value for an agent that is no crawler
}

const maxCached = 20_000

// Identify returns the crawler that a User-Agent declares.
func (c *Cache) Identify(userAgent string) (Crawler, bool) {
	userAgent = userAgent[:min(len(userAgent), maxAgent)]
	who, cached := c.recent[userAgent]
	if !cached {
		if c.recent == nil || len(c.recent) >= maxCached {
			c.recent = map[string]Crawler{}
		}
		userAgent = strings.Clone(userAgent)
		who, _ = Identify(userAgent)
		c.recent[userAgent] = who
	}
	return who, who.Name != ""
}
