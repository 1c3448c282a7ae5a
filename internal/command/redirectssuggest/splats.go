package redirectssuggest

import (
	"iter"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/url/moved"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// leastForSplat is how many lines a splat must replace.
const leastForSplat = 5

// splat is an old folder, and the folder to which all its addresses have moved. Both end in a slash.
type splat struct {
	from, to    string
	lines, hits int
	// isRuledOut is set if the folder holds a live page, or an address that the splat would send astray.
	isRuledOut bool
}

// splats holds one for each folder of the sources.
type splats map[string]*splat

// findSplats returns the folders whose lines one splat may replace. Every old
// address in such a folder is sure and keeps the rest of its path, and the new
// site has no page there.
func (r *Result) findSplats() splats {
	all := splats{}
	for i := range r.Pairs {
		p := &r.Pairs[i]
		for folder, rest := range foldersOf(p.Source) {
			to, keepsRest := cutRest(p.Target, rest)
			s := all[folder]
			if s == nil {
				s = &splat{from: folder, to: to}
				all[folder] = s
			}
			s.lines++
			s.hits += p.Hits
			s.isRuledOut = s.isRuledOut || p.Confidence != Sure || p.isForced || !keepsRest || to != s.to
		}
	}
	// Case is ignored, since under lowercase_path a source takes every spelling.
	live := map[string]bool{}
	for _, page := range r.after.Pages {
		for folder := range foldersOf(weburl.Stem(page.URL) + "/") {
			live[urlbyte.Decode(folder)] = true
		}
	}
	for folder, s := range all {
		_, path := splitHost(folder)
		isPlain := moved.LiteralSource(path) == path && !strings.Contains(s.to, "/:")
		if s.isRuledOut || s.lines < leastForSplat || !isPlain || live[urlbyte.Decode(strings.ToLower(path))] {
			delete(all, folder)
		}
	}
	return all
}

// over returns the widest splat that takes a source, or nil.
func (all splats) over(source string) *splat {
	for folder := range foldersOf(source) {
		if all[folder] != nil {
			return all[folder]
		}
	}
	return nil
}

// cutRest returns the folder in which a target has the given rest of a path.
func cutRest(target, rest string) (folder string, found bool) {
	folder, found = strings.CutSuffix(target, rest)
	return folder, found && strings.HasSuffix(folder, "/") && !strings.Contains(target, "?")
}

// foldersOf yields each folder whose splat would take an address, the widest
// first, with the rest of the address. "/docs/*" takes "/docs" too.
func foldersOf(address string) iter.Seq2[string, string] {
	return func(yield func(folder, rest string) bool) {
		origin, target := splitHost(address)
		path, query, _ := strings.Cut(target, "?")
		depth := 0
		for i := 0; i < len(path) && depth < maxSegments; i++ {
			if path[i] != '/' {
				continue
			}
			depth++
			if !yield(address[:len(origin)+i+1], target[i+1:]) {
				return
			}
		}
		if !strings.HasSuffix(path, "/") {
			yield(origin+path+"/", query)
		}
	}
}

// splitHost returns an address's scheme and host, which a path lacks, and the rest.
func splitHost(address string) (origin, target string) {
	if strings.HasPrefix(address, "/") {
		return "", address
	}
	_, target = weburl.SplitAbsolute(address)
	return strings.TrimSuffix(address, target), target
}
