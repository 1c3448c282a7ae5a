package rules

import (
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/caddycanonical/caddy-canonical/internal/url/match"
)

// block holds the shape and parameter rules of the whole site, or of the paths
// that match its patterns.
type block struct {
	number   int // 0 for the site's, and from 1 for path blocks
	patterns match.Patterns
	rules    Set
	verify   bool
	// spellingOff holds the spelling rules that a path block turns off.
	spellingOff Set

	indexes, endings []string
	scripts          []string // each between two slashes
	addSlash         bool

	params             paramPlan
	ignore, drop, keep match.Names
	dropEmpty, follow  match.Names
	defaults           []defaultPair
	keepLast           bool

	redirectFiles, listedSources []string
}

// blockFor returns the block of a path that every spelling rule has seen.
func (p *compiled) blockFor(spelled string) *block {
	if len(spelled) > 1 && !p.blockStarts[spelled[1]] {
		return &p.site
	}
	return p.searchBlocks(spelled)
}

func (p *compiled) searchBlocks(spelled string) *block {
	for i := range p.blocks {
		if p.blocks[i].patterns.Match(spelled) {
			return &p.blocks[i]
		}
	}
	return &p.site
}

// allBlocks yields the site's block and each path block.
func (p *compiled) allBlocks() iter.Seq[*block] {
	return func(yield func(*block) bool) {
		more := yield(&p.site)
		for i := 0; more && i < len(p.blocks); i++ {
			more = yield(&p.blocks[i])
		}
	}
}

// pathRules compiles the site's block and each path block, and returns the
// rules that any of them turns on.
func (c *checker) pathRules(p *compiled) Set {
	p.site = c.block("", p.config.PathRules, block{})
	declared := p.site.rules
	for i, path := range p.config.Path {
		option := fmt.Sprint("path.", i)
		b := c.block(option+".", path.PathRules, p.site)
		b.number, b.spellingOff = i+1, c.spellingOff(option, path.Rule)
		p.spellingOff |= b.spellingOff
		b.patterns = c.patterns(option, path.Patterns)
		if len(b.patterns) == 0 {
			c.fail(option, "give at least one pattern, as in path /api/*")
		}
		for j, pattern := range b.patterns {
			pattern.MarkStarts(&p.blockStarts)
			if earlier := p.covering(pattern); earlier != "" {
				c.fail(option, fmt.Sprintf("%s is never reached, since the first match wins and %s comes before it: put it first, or merge the two blocks", path.Patterns[j], earlier))
			}
		}
		p.blocks = append(p.blocks, b)
		declared |= b.rules
	}
	return declared
}

// spellingOff reads the rule lines of a path block.
func (c *checker) spellingOff(block string, actions map[string]string) (off Set) {
	for _, name := range slices.Sorted(maps.Keys(actions)) {
		option, rule := block+".rule."+name, named(name)
		switch {
		case rule&perPath != 0:
			c.fail(option, fmt.Sprintf("an action holds for the whole site: to turn the rule off for these paths, write %s off", name))
		case rule&(MergeSlashes|HexCase) == 0 || actions[name] != "off":
			c.fail(option, "a path block takes only rule merge_slashes off and rule hex_case off: put other rule lines outside it")
		}
		off |= rule
	}
	return off
}

// covering returns the text of an already compiled pattern that hides this one.
func (p *compiled) covering(pattern match.Pattern) string {
	for i, b := range p.blocks {
		for j, earlier := range b.patterns {
			if earlier.Covers(pattern) {
				return p.config.Path[i].Patterns[j]
			}
		}
	}
	return ""
}
