package rules

import (
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

// maxMoves is how often a path may be moved before it counts as never settling.
const maxMoves = 32

// place is a path with what the policy says there.
type place struct {
	path, spelled string
	block         *block
	exempt        bool
}

// locate looks up a path that the spelling rules in on have seen.
func (p *compiled) locate(path string, on Set) place {
	spelled := path
	if on&pathSpelling != pathSpelling {
		spelled = spell(path)
	}
	return place{path: path, spelled: spelled, block: p.blockFor(spelled), exempt: p.pathExemption(spelled) != ""}
}

// settle applies shape rules one at a time, since each move may lead into
// another block, and returns those that fired. A path that never settles stays.
func (p *compiled) settle(at *place, on Set) (fired Set) {
	rule, keep := p.nextMove(at, on)
	if rule == 0 || strings.Contains(at.path, "://") || urlbyte.HasDotSegment(at.path) {
		return 0
	}
	next := *at
	for range maxMoves {
		fired |= rule
		next = p.locate(moved(next.path, rule, keep), on)
		if rule, keep = p.nextMove(&next, on); rule == 0 {
			*at = next
			return fired
		}
	}
	return 0
}

// nextMove returns the first shape rule that changes the path, and how many of
// the path's bytes that rule leaves as they are.
func (p *compiled) nextMove(at *place, on Set) (rule Set, keep int) {
	path, b := at.path, at.block
	if on &= b.rules & Shape; on == 0 || at.exempt {
		return 0, 0
	}
	if on&LowercasePath != 0 {
		if i := indexUpper(path, 0); i >= 0 && p.files.Kind(at.spelled) == match.NoFile {
			return LowercasePath, i
		}
	}
	last := path[strings.LastIndexByte(path, '/')+1:]
	if last == "" {
		if on&TrailingSlash != 0 && !b.addSlash && path != "/" {
			return TrailingSlash, max(1, len(strings.TrimRight(path, "/")))
		}
		return 0, 0
	}
	if on&StripIndex != 0 && b.isIndex(last, on&StripExtension != 0) {
		return StripIndex, len(path) - len(last)
	}
	if on&StripExtension != 0 {
		for _, ending := range b.endings {
			if stem, ok := strings.CutSuffix(last, ending); ok && stem != "" && urlbyte.Dots(stem) == 0 {
				return StripExtension, len(path) - len(ending)
			}
		}
	}
	if on&TrailingSlash != 0 && b.addSlash && p.files.Kind(at.spelled) == match.NoFile {
		return TrailingSlash, len(path)
	}
	return 0, 0
}

// moved returns the path after a move of nextMove.
func moved(path string, rule Set, keep int) string {
	switch {
	case rule == LowercasePath:
		return lowercase(path, keep)
	case keep == len(path):
		return path + "/"
	}
	return path[:keep]
}

func (b *block) isIndex(segment string, stripsEndings bool) bool {
	for _, name := range b.indexes {
		if ending, ok := strings.CutPrefix(name, segment); ok && (ending == "" || stripsEndings && slices.Contains(b.endings, ending)) {
			return true
		}
	}
	return false
}

// indexUpper finds the next upper-case letter that is not part of an escape.
func indexUpper(path string, from int) int {
	for i := from; i < len(path); i++ {
		if c := path[i]; c-'A' < 26 {
			return i
		} else if c == '%' {
			if _, ok := urlbyte.Escape(path, i); ok {
				i += 2
			}
		}
	}
	return -1
}

func lowercase(path string, firstUpper int) string {
	lower := []byte(path)
	for i := firstUpper; i >= 0; i = indexUpper(path, i+1) {
		lower[i] |= 0x20
	}
	return string(lower)
}

// IsFile reports whether a respelled path ends in one of the policy's file
// endings, and if so whether that is the ending of a page, such as ".html".
func (p *Policy) IsFile(path string) (file, page bool) {
	kind := p.files.Kind(path)
	return kind != match.NoFile, kind == match.PageFile
}
