// Package crawler names the crawler that a User-Agent declares.
//
// It takes an agent at its word. A browser, or a general tool such as curl, is
// no crawler, whoever drives it.
package crawler

import (
	"iter"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

// Group says what a crawler fetches pages for.
type Group string

// The groups.
const (
	// Search crawlers fill a search engine's index.
	Search Group = "search"
	// AI crawlers gather text for models, or fetch pages for an assistant.
	AI Group = "ai"
	// Other is the rest: SEO tools, archives, link previews, feed readers and monitors.
	Other Group = "other"
)

// Crawler is a robot that says who it is.
type Crawler struct {
	// Name is its product name. For one that is not listed, it is a part of the agent.
	Name  string
	Group Group
}

const (
	// maxAgent is how much of an agent is read. Real ones have under 300 bytes.
	maxAgent = 512
	maxName  = 40
)

// Identify returns the crawler that a User-Agent declares. It allocates nothing.
//
// The first product that is listed, or whose name says that it is a robot,
// gives the name. Failing that, an agent with a contact address is a crawler
// too, since no browser carries one.
func Identify(userAgent string) (Crawler, bool) {
	var room [maxName]byte
	var first, previous, afterCompatible string
	declared := false
	for word := range words(userAgent[:min(len(userAgent), maxAgent)]) {
		if isContact(word) {
			declared = true
			continue
		}
		name, _, _ := strings.Cut(word, "/")
		if name == "" || len(name) > maxName {
			continue
		}
		lower := urlbyte.AppendLower(room[:0], name)
		if crawler, ok := listed[string(lower)]; ok {
			return crawler, true
		}
		switch {
		case isRobotWord(string(lower)):
			declared = true
		case isRobotName(string(lower)):
			return unlisted(name), true
		case previous == "compatible" && name != "MSIE":
			afterCompatible = name
		case first == "":
			first = name
		}
		previous = name
	}
	switch {
	case !declared:
		return Crawler{}, false
	case afterCompatible != "":
		return unlisted(afterCompatible), true
	case first != "" && first != "Mozilla":
		return unlisted(firstProduct(userAgent, first)), true
	}
	return Crawler{Name: "unnamed", Group: Other}, true
}

// firstProduct returns the whole name that starts with a word, as in "Acme Feed Reader/1.0".
func firstProduct(agent, word string) string {
	end := strings.IndexAny(agent, "/(;")
	if end < len(word) || end > maxName || !strings.HasPrefix(agent, word) || strings.ContainsAny(agent[:end], ":@") {
		return word
	}
	return strings.TrimRight(agent[:end], " ")
}

// words yields the products and comments of an agent, word by word.
func words(agent string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start := 0
		for i := range len(agent) {
			switch agent[i] {
			case ' ', ';', '(', ')', ',', '"':
				if i > start && !yield(agent[start:i]) {
					return
				}
				start = i + 1
			}
		}
		if start < len(agent) {
			yield(agent[start:])
		}
	}
}

// isContact reports whether a word is a web or mail address.
func isContact(word string) bool {
	word = strings.TrimPrefix(word, "+")
	if strings.HasPrefix(word, "http://") || strings.HasPrefix(word, "https://") || strings.HasPrefix(word, "www.") {
		return true
	}
	// A phone's build, such as "V@1.2", has no letters after its last dot.
	_, domain, _ := strings.Cut(word, "@")
	dot := strings.LastIndexByte(domain, '.')
	return dot > 0 && dot+2 < len(domain) && urlbyte.Lower(domain[dot+1])-'a' < 26
}

// isRobotWord reports whether a word says "robot" and names none, as in "Acme web crawler".
func isRobotWord(lower string) bool {
	return lower == "robot" || lower == "spider" || lower == "crawler"
}

// isRobotName reports whether a name is such as "acmebot" or "acme-spider".
func isRobotName(lower string) bool {
	if len(lower) <= len("bot") || strings.HasPrefix(lower, "cubot") { // Cubot makes phones
		return false
	}
	return strings.HasSuffix(lower, "bot") || strings.Contains(lower, "bot-") || strings.Contains(lower, "bot_") ||
		strings.Contains(lower, "spider") || strings.Contains(lower, "crawl") || strings.Contains(lower, "scraper")
}

// unlisted puts a crawler in its family's group, as Googlebot-News is in Googlebot's.
func unlisted(name string) Crawler {
	var room [maxName]byte
	family, _, _ := strings.Cut(name, "-")
	if relative, ok := listed[string(urlbyte.AppendLower(room[:0], family))]; ok {
		return Crawler{Name: name, Group: relative.Group}
	}
	return Crawler{Name: name, Group: Other}
}
