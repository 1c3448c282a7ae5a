package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
)

// block holds the shape and parameter rules of the whole site, or of the paths
// that match its patterns.
type block struct {
	patterns           match.Patterns
	rules              Set
	indexes, endings   []string
	addSlash, keepLast bool
	ignore, drop, keep match.Names
	verify             bool
}

// blockFor returns the block of a path that every spelling rule has seen.
func (p *compiled) blockFor(spelled string) *block {
	for i := range p.blocks {
		if p.blocks[i].patterns.Match(spelled) {
			return &p.blocks[i]
		}
	}
	return &p.site
}

// pathRules compiles the site's block and each path block, and returns the
// rules that any of them turns on.
func (c *checker) pathRules(p *compiled) Set {
	p.site = c.block("", p.config.PathRules, block{})
	declared := p.site.rules
	for i, path := range p.config.Path {
		option := fmt.Sprint("path.", i)
		b := c.block(option+".", path.PathRules, p.site)
		if b.patterns = c.patterns(option, path.Patterns); len(b.patterns) == 0 {
			c.fail(option, "give at least one pattern, as in path /api/*")
		}
		for j, pattern := range b.patterns {
			if earlier := p.covering(pattern); earlier != "" {
				c.fail(option, fmt.Sprintf("%s is never reached, since the first match wins and %s comes before it: put it first, or merge the two blocks", path.Patterns[j], earlier))
			}
		}
		p.blocks = append(p.blocks, b)
		declared |= b.rules
	}
	return declared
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

// block returns b with the options that are set laid over it.
func (c *checker) block(prefix string, o PathRules, b block) block {
	turn := func(rule Set, state Switch) bool {
		if state != 0 {
			b.rules = b.rules&^rule | rule.when(state == On)
		}
		return state == On
	}
	choice := func(rule Set, value string, choices ...string) bool {
		c.oneOf(prefix+rule.String(), value, append(choices, "off")...)
		return value != "" && turn(rule, map[bool]Switch{true: Off, false: On}[value == "off"])
	}
	list := func(rule Set, l List) bool { return !l.IsZero() && turn(rule, cmp.Or(l.State, On)) }
	paramNames := func(rule Set, l List, into *match.Names) {
		if list(rule, l) {
			if *into = c.names(prefix+rule.String(), l.Names); into.Empty() {
				c.fail(prefix+rule.String(), "name at least one parameter, as in "+rule.String()+" page utm_*")
			}
		}
	}

	turn(LowercasePath, o.LowercasePath)
	turn(SortParams, o.SortParams)
	if list(StripIndex, o.StripIndex) {
		b.indexes = c.indexNames(prefix+"strip_index", o.StripIndex.Names)
	}
	if list(StripExtension, o.StripExtension) {
		if b.endings = o.StripExtension.Names; len(b.endings) == 0 {
			b.endings = []string{".html"}
		}
		for _, ending := range b.endings {
			c.check(prefix+"strip_extension", match.CheckEnding(ending))
		}
	}
	if choice(TrailingSlash, o.TrailingSlash, "add", "remove") {
		b.addSlash = o.TrailingSlash == "add"
	}
	if choice(DuplicateParams, o.DuplicateParams, "first", "last") {
		b.keepLast = o.DuplicateParams == "last"
	}
	paramNames(IgnoreParams, o.IgnoreParams, &b.ignore)
	paramNames(DropParams, o.DropParams, &b.drop)
	paramNames(KeepParams, o.KeepParams, &b.keep)
	for _, name := range o.KeepParams.Names {
		if slices.ContainsFunc(o.DropParams.Names, func(other string) bool { return strings.EqualFold(name, other) }) {
			c.fail(prefix+"keep_params", fmt.Sprintf("%q is in drop_params too: remove it from one of them", name))
		}
	}
	if o.Verify != 0 {
		b.verify = o.Verify == On
	}
	return b
}

// indexNames returns the names as a respelled path holds them.
func (c *checker) indexNames(option string, typed []string) []string {
	if len(typed) == 0 {
		return []string{"index.html", "index.htm"}
	}
	spelled := make([]string, len(typed))
	for i, name := range typed {
		if strings.ContainsAny(name, "/?*,") || slices.Contains([]string{"", "true", "false", "yes", "no"}, strings.Trim(name, ".")) {
			c.fail(option, fmt.Sprintf("%q is not a file name: write names such as index.html index.php, off, or no value", name))
		}
		path, _ := canon.All.Target("/" + name)
		spelled[i] = path[1:]
	}
	return spelled
}
