package rules

import (
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/nfc"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

// maxMoves is how often a path may be moved before it counts as never settling.
const maxMoves = 32

// pathMoves holds the rules that [Policy.nextMove] can return.
const pathMoves = Reshaping&^FollowCanonical | DropParams

// place is a path with what the policy says there.
type place struct {
	path    string
	spelled string // the path after every spelling rule, on or off
	block   *block
	exempt  bool
}

// locate looks up a path that the spelling rules in on have seen.
func (p *compiled) locate(path string, on Set) place {
	spelled := path
	if on&pathSpelling != pathSpelling {
		spelled = spell(path)
	}
	return place{path: path, spelled: spelled, block: p.blockFor(spelled), exempt: p.pathExemption(spelled) != ""}
}

// settle moves a path by one rule at a time, since each move may lead into
// another block. It returns the path's last place and the rules that fired. A
// path that never settles stays where it was.
func (p *Policy) settle(start place, on Set) (place, Set) {
	rule := p.nextMove(&start, on)
	if rule == 0 || strings.Contains(start.path, "://") || urlbyte.HasDotSegment(start.path) {
		return start, 0
	}
	at, fired := start, Set(0)
	for range maxMoves {
		// A move may take away a stray '%' that kept the escapes beside it as they were.
		path, respelled := canon.Rules(on & Spelling).Target(p.move(&at, rule))
		fired |= rule | Set(respelled)
		at = p.locate(path, on)
		rule = p.nextMove(&at, on)
		if rule == 0 {
			return at, fired
		}
	}
	return start, 0
}

// nextMove returns the first rule in on that changes a path, if any does.
func (p *Policy) nextMove(at *place, on Set) Set {
	on &= at.block.rules & pathMoves
	if on == 0 || at.exempt {
		return 0
	}
	if on&DropParams != 0 && at.block.hasDroppedPathParameter(at.path) {
		return DropParams
	}
	rule := p.nextShapeMove(at, on)
	// A listed path stays even when it is another action's turn, so listed_form need not be in on.
	if on&ListedForm != 0 || rule != 0 {
		listed := p.listedSpelling(at.block, at.spelled)
		if listed == at.spelled || p.awaitsList(at.block) {
			return 0
		}
		if listed != "" && on&ListedForm != 0 {
			rule = ListedForm
		}
	}
	if rule != 0 && match.IsOwnershipFile(at.spelled) {
		return 0
	}
	return rule
}

// nextShapeMove is nextMove for the rules that need no list.
func (p *compiled) nextShapeMove(at *place, on Set) Set {
	path, b := at.path, at.block
	switch {
	case on&RepairLinks != 0 && repairedLength(path) < len(path):
		return RepairLinks
	case on&UnicodeNFC != 0 && !nfc.IsComposed(path):
		return UnicodeNFC
	case on&LowercasePath != 0 && indexUpper(path, 0) >= 0 && p.files.Kind(at.spelled) == match.NoFile:
		return LowercasePath
	case on&StripScript != 0 && b.hasScript(path):
		return StripScript
	}
	if path[len(path)-1] == '/' {
		return TrailingSlash.when(on&TrailingSlash != 0 && !b.addSlash && path != "/")
	}
	switch {
	case on&StripIndex != 0 && b.isIndex(lastSegment(path), on&StripExtension != 0):
		return StripIndex
	case on&StripExtension != 0 && b.strippedEnding(lastSegment(path)) != "":
		return StripExtension
	case on&TrailingSlash != 0 && b.addSlash && p.files.Kind(at.spelled) == match.NoFile:
		return TrailingSlash
	}
	return 0
}

// move returns the path after the rule that nextMove returned.
func (p *Policy) move(at *place, rule Set) string {
	path, b := at.path, at.block
	switch rule {
	case DropParams:
		return b.dropPathParameters(path)
	case ListedForm:
		return p.listedSpelling(b, at.spelled)
	case RepairLinks:
		return path[:repairedLength(path)]
	case UnicodeNFC:
		return nfc.Compose(path)
	case LowercasePath:
		return lowercase(path)
	case StripScript:
		start, end := b.findScript(path)
		return path[:start] + path[end:]
	case StripIndex:
		return strings.TrimSuffix(path, lastSegment(path))
	case StripExtension:
		return strings.TrimSuffix(path, b.strippedEnding(lastSegment(path)))
	}
	if b.addSlash {
		return path + "/"
	}
	return path[:max(1, len(strings.TrimRight(path, "/")))]
}

func lastSegment(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

// isIndex reports whether a segment is an index name. Where endings are
// stripped, "index" counts as "index.html" does.
func (b *block) isIndex(segment string, stripsEndings bool) bool {
	for _, name := range b.indexes {
		ending, found := strings.CutPrefix(name, segment)
		if found && (ending == "" || stripsEndings && slices.Contains(b.endings, ending)) {
			return true
		}
	}
	return false
}

// strippedEnding returns the ending that strip_extension takes off a segment,
// or "". It leaves one whose loss would make an empty or a dot segment.
func (b *block) strippedEnding(segment string) string {
	for _, ending := range b.endings {
		stem, found := strings.CutSuffix(segment, ending)
		if found && stem != "" && urlbyte.Dots(stem) == 0 {
			return ending
		}
	}
	return ""
}

func (b *block) hasScript(path string) bool {
	_, end := b.findScript(path)
	return end > 0
}

// findScript returns the span of a script's name with the slash before it, or
// zeros. A name that ends the path is no match: that is strip_index's work.
func (b *block) findScript(path string) (start, end int) {
	for _, script := range b.scripts {
		if i := strings.Index(path, script); i >= 0 {
			return i, i + len(script) - len("/")
		}
	}
	return 0, 0
}

// indexUpper finds the next upper-case letter that is not part of an escape.
func indexUpper(path string, from int) int {
	for i := from; i < len(path); {
		if 'A' <= path[i] && path[i] <= 'Z' {
			return i
		}
		_, i = urlbyte.Next(path, i)
	}
	return -1
}

func lowercase(path string) string {
	lower := []byte(path)
	for i := indexUpper(path, 0); i >= 0; i = indexUpper(path, i+1) {
		lower[i] = urlbyte.Lower(path[i])
	}
	return string(lower)
}

// IsFile reports whether a respelled path ends in one of the policy's file
// endings, and if so whether that is the ending of a page, such as ".html".
func (p *Policy) IsFile(path string) (file, page bool) {
	kind := p.files.Kind(path)
	return kind != match.NoFile, kind == match.PageFile
}
