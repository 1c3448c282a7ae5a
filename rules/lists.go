package rules

import (
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/url/listed"
	"github.com/caddycanonical/caddy-canonical/internal/url/moved"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// Lists reads the files that the options redirects and listed_form name. This
// module's server and commands implement it.
type Lists interface {
	// Listed returns the paths that the arguments of a listed_form option list.
	Listed(sources, indexNames []string) (*listed.Paths, error)
	// Moved returns the lines of the files of a redirects option.
	Moved(files []string, folding moved.Folding) (*moved.Table, error)
}

// blockLists holds what one block's files say. Either may be nil.
type blockLists struct {
	listed *listed.Paths
	moved  *moved.Table
}

// WithLists returns a policy in which [Redirects] and [ListedForm] know their
// files. [Compile] reads no file, so in its result those two never fire.
func (p *Policy) WithLists(lists Lists) (*Policy, error) {
	loaded := *p
	loaded.lists = make([]blockLists, 1+len(p.blocks))
	for b := range p.allBlocks() {
		on, into := p.Active()&b.rules, &loaded.lists[b.number]
		var err error
		if on&ListedForm != 0 {
			into.listed, err = lists.Listed(b.listedSources, b.indexes)
		}
		if on&Redirects != 0 && err == nil {
			into.moved, err = lists.Moved(b.redirectFiles, p.folding())
		}
		if err != nil {
			return nil, err
		}
	}
	if p.shadow == nil {
		return &loaded, nil
	}
	declared, err := p.shadow.WithLists(lists)
	if err != nil {
		return nil, err
	}
	loaded.shadow = declared
	if p.Active()&perPath != 0 {
		declared.enforced = &loaded
	}
	return &loaded, nil
}

// IsListed reports whether listed_form lists a path, in just this shape.
func (p *Policy) IsListed(path string) bool {
	spelled := spell(path)
	return spelled != "" && p.listedSpelling(p.blockFor(spelled), spelled) == spelled
}

// listedSpelling returns how the block's list spells a path, or "".
func (p *Policy) listedSpelling(b *block, spelled string) string {
	if p.lists == nil || p.Active()&ListedForm == 0 {
		return ""
	}
	return p.lists[b.number].listed.Find(spelled)
}

// awaitsList reports whether a block's list has yet to be fetched. No path may
// move meanwhile: browsers would keep a redirect that the list then reverses.
func (p *Policy) awaitsList(b *block) bool {
	return p.lists != nil && p.lists[b.number].listed != nil && p.lists[b.number].listed.Pending
}

// movedPages returns a block's table, or nil.
func (p *Policy) movedPages(b *block) *moved.Table {
	if p.lists == nil {
		return nil
	}
	return p.lists[b.number].moved
}

// sourceFolding holds the rules under which two sources are the same one. It
// leaves out listed_form and repair_links, which would let a line for "/About" or
// "/about." take the page "/about". A request is also matched in its canonical
// form, so those spellings of a source still find their line.
const sourceFolding = LowercasePath | StripIndex | StripExtension | UnicodeNFC | StripScript | DropParams

func (p *Policy) folding() moved.Folding {
	return moved.Folding{ID: uint32(p.Active() & (sourceFolding | EncodedSlash | Host | WWW)), Path: p.sourceKey, Host: p.sourceHost}
}

// sourceKey returns what the spellings of a respelled path have in common.
func (p *Policy) sourceKey(path string) string {
	isPlain, _ := p.scanner.Scan(path)
	return p.sourceKeyIn(p.blockFor(path), path, isPlain)
}

// sourceKeyIn is sourceKey for a path that has been scanned. Most paths are their
// own key but for a slash, which is quicker to see than to compute.
func (p *Policy) sourceKeyIn(b *block, path string, isPlain bool) string {
	if isPlain {
		key := strings.TrimSuffix(path, "/")
		on := p.Active() & b.rules & sourceFolding &^ foundByScanner
		if key == "" || on == 0 || p.nextShapeMove(&place{path: key, spelled: key, block: b}, on) == 0 {
			return key
		}
	}
	if p.Active()&EncodedSlash != 0 && p.config.EncodedSlash == "decode" && hasEncodedSlash(path) {
		path = spell(decodeSlashes.Replace(path))
	}
	path = strings.TrimRight(path, "/")
	on := p.Active() & sourceFolding
	if path == "" || on == 0 {
		return path
	}
	withoutLists := Policy{compiled: p.compiled}
	at, _ := withoutLists.settle(p.locate(path, Spelling), on|Spelling)
	return strings.TrimRight(at.path, "/")
}

// sourceHost folds "www." as the policy does. Other hosts stay, although the
// host rule moves them too: a line for an old domain is not about this one.
func (p *Policy) sourceHost(name string) string {
	switch {
	case name == "":
	case p.Active()&WWW != 0:
		return withWWW(name, p.config.WWW == "add")
	case p.Active()&Host != 0 && slices.Contains([]string{withWWW(name, true), withWWW(name, false)}, p.hostName):
		return p.hostName
	}
	return name
}

// mayHaveMoved reports whether a line matches a URL on which no other rule fires.
func (p *Policy) mayHaveMoved(b *block, host, path, query string, isPlain bool) bool {
	table := p.movedPages(b)
	if table == nil {
		return false
	}
	spelling := moved.Spelling{Path: path, Query: query, Key: p.sourceKeyIn(b, path, isPlain)}
	if table.NamesHosts() {
		spelling.Host = weburl.HostName(host)
	}
	return table.Matches(spelling)
}
