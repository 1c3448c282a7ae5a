package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
)

// blockBuilder lays the options that are set over a block.
type blockBuilder struct {
	*checker
	prefix string // of the options' names in an [OptionError]
	result block
}

// block returns the inherited block with the options that are set laid over it.
func (c *checker) block(prefix string, options PathRules, inherited block) block {
	b := blockBuilder{checker: c, prefix: prefix, result: inherited}
	b.shapeOptions(&options)
	b.parameterOptions(&options)
	b.fileOptions(&options)
	if options.Verify != 0 {
		b.result.verify = options.Verify == On
	}
	b.result.params = b.result.planParams()
	return b.result
}

func (b *blockBuilder) option(rule Set) string { return b.prefix + rule.String() }

// setSwitch turns a rule on or off, unless the option is not set.
func (b *blockBuilder) setSwitch(rule Set, state Switch) {
	switch state {
	case On:
		b.result.rules |= rule
	case Off:
		b.result.rules &^= rule
	}
}

// setChoice is setSwitch for an option that takes one of some words, or "off".
func (b *blockBuilder) setChoice(rule Set, value string, choices ...string) {
	b.oneOf(b.option(rule), value, append(choices, "off")...)
	if value == "off" {
		b.setSwitch(rule, Off)
	} else if value != "" {
		b.setSwitch(rule, On)
	}
}

// setList is setSwitch for an option that takes names. If the option turns the
// rule on, read gets the names.
func (b *blockBuilder) setList(rule Set, list List, read func(option string, names []string)) {
	if list.IsZero() {
		return
	}
	state := cmp.Or(list.State, On)
	b.setSwitch(rule, state)
	if state == On {
		read(b.option(rule), list.Names)
	}
}

func (b *blockBuilder) shapeOptions(o *PathRules) {
	b.setSwitch(LowercasePath, o.LowercasePath)
	b.setSwitch(UnicodeNFC, o.UnicodeNFC)
	b.setSwitch(RepairLinks, o.RepairLinks)
	b.setSwitch(FollowCanonical, o.FollowCanonical)
	b.setList(StripIndex, o.StripIndex, func(option string, names []string) {
		b.result.indexes = b.fileNames(option, orDefault(names, "index.html", "index.htm"))
	})
	b.setList(StripScript, o.StripScript, func(option string, names []string) {
		b.result.scripts = nil
		for _, name := range b.fileNames(option, orDefault(names, "index.php")) {
			b.result.scripts = append(b.result.scripts, "/"+name+"/")
		}
	})
	b.setList(StripExtension, o.StripExtension, func(option string, endings []string) {
		b.result.endings = orDefault(endings, ".html")
		for _, ending := range endings {
			b.check(option, match.CheckEnding(ending))
		}
	})
	b.setChoice(TrailingSlash, o.TrailingSlash, "add", "remove")
	if o.TrailingSlash != "" {
		b.result.addSlash = o.TrailingSlash == "add"
	}
}

func (b *blockBuilder) parameterOptions(o *PathRules) {
	b.setSwitch(SortParams, o.SortParams)
	b.setChoice(DuplicateParams, o.DuplicateParams, "first", "last")
	if o.DuplicateParams != "" {
		b.result.keepLast = o.DuplicateParams == "last"
	}
	b.setParameterNames(IgnoreParams, o.IgnoreParams, &b.result.ignore)
	b.setParameterNames(DropParams, o.DropParams, &b.result.drop)
	b.setParameterNames(KeepParams, o.KeepParams, &b.result.keep)
	for _, name := range o.KeepParams.Names {
		if slices.ContainsFunc(o.DropParams.Names, func(other string) bool { return strings.EqualFold(name, other) }) {
			b.fail(b.option(KeepParams), fmt.Sprintf("%q is in drop_params too: remove it from one of them", name))
		}
	}
	b.followParams(o.FollowParams)
	b.setList(DropEmpty, o.DropEmpty, func(option string, names []string) {
		b.result.dropEmpty = b.names(option, orDefault(names, "*"))
	})
	b.setList(DropDefaults, o.DropDefaults, func(option string, pairs []string) {
		b.result.defaults = b.defaultPairs(option, pairs)
	})
}

// followParams reads follow_params, which is part of the rule follow_canonical and has no bit of its own.
func (b *blockBuilder) followParams(list List) {
	option := b.prefix + "follow_params"
	switch {
	case list.IsZero():
	case list.State == Off:
		b.result.follow = match.Names{}
	case len(list.Names) == 0:
		b.fail(option, "name at least one parameter, as in follow_params title curid")
	case b.result.rules&FollowCanonical == 0:
		b.fail(option, "works only together with follow_canonical: add that line")
	default:
		b.result.follow = b.names(option, list.Names)
	}
}

func (b *blockBuilder) setParameterNames(rule Set, list List, into *match.Names) {
	b.setList(rule, list, func(option string, names []string) {
		*into = b.names(option, names)
		if into.Empty() {
			b.fail(option, "name at least one parameter, as in "+rule.String()+" page utm_*")
		}
	})
}

func (b *blockBuilder) fileOptions(o *PathRules) {
	b.setList(Redirects, o.Redirects, func(option string, files []string) {
		// A block that only turns the rule on again has the site's files.
		b.result.redirectFiles = orDefault(files, b.result.redirectFiles...)
		if len(b.result.redirectFiles) == 0 || slices.Contains(files, "") {
			b.fail(option, "name at least one file, as in redirects dist/_redirects")
		}
	})
	b.setList(ListedForm, o.ListedForm, func(option string, sources []string) {
		b.result.listedSources = orDefault(sources, b.result.listedSources...)
		files, paths := match.SplitSources(b.result.listedSources)
		if len(files)+len(paths) == 0 || slices.Contains(files, "") {
			b.fail(option, "name a sitemap or a list, as in listed_form dist/sitemap.xml or listed_form url /sitemap.xml")
		}
		for _, path := range paths {
			b.originPath(option, path)
		}
		for _, file := range files {
			if strings.Contains(file, "://") {
				b.fail(option, fmt.Sprintf("%q is a URL: write its path after the word url, as in listed_form url /sitemap.xml", file))
			}
		}
	})
}

func orDefault(names []string, defaults ...string) []string {
	if len(names) == 0 {
		return defaults
	}
	return names
}

// fileNames returns the names as a respelled path holds them.
func (c *checker) fileNames(option string, typed []string) []string {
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

// defaultPair is one argument of drop_defaults, as it would stand in a query.
type defaultPair struct{ name, value string }

func (c *checker) defaultPairs(option string, typed []string) []defaultPair {
	if len(typed) == 0 {
		c.fail(option, "give at least one pair, as in drop_defaults page=1")
	}
	pairs := make([]defaultPair, len(typed))
	for i, text := range typed {
		name, value, hasValue := strings.Cut(text, "=")
		if !hasValue || name == "" || strings.ContainsAny(name, "*?,&") || strings.Contains(value, "&") || strings.HasSuffix(value, ",") {
			c.fail(option, fmt.Sprintf("%q is not one name and its value: write pairs separated by spaces, as in page=1 sort=asc", text))
		}
		pairs[i] = defaultPair{name, value}
	}
	return pairs
}
