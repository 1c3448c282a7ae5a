package sitemapcheck

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/command/dedupe"
	"github.com/caddycanonical/caddy-canonical/internal/format/sitemap"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

func (r *run) checkAddress(l listing, isPart bool) {
	folded, err := r.folder.Fold(l.loc)
	switch {
	case err != nil && !weburl.HasScheme(l.loc):
		site := cmp.Or(r.site, canon.URL{Scheme: "https", Host: "example.com", Target: "/"})
		example, _ := weburl.Resolve(site, l.loc)
		r.add(finding.Error, "not_absolute", l, "is not an absolute URL: write it with scheme and host, as in %.200s", example)
		return
	case err != nil:
		r.add(finding.Error, "not_absolute", l, "is no web URL: %v", err)
		return
	case len(l.loc) > sitemap.MaxLoc:
		r.add(finding.Error, "too_long", l, "has %d characters, and a sitemap allows 2,048: shorten it, or leave it out", len(l.loc))
	case len(l.loc) < sitemap.MinLoc:
		r.add(finding.Warning, "too_long", l, "has %d characters, and the schema wants at least 12: write the host's full name", len(l.loc))
	}
	folded.User = ""
	written := r.checkForm(l, folded.URL, isPart)
	r.checkFolder(l, folded.URL)
	r.origins.add(l, written, folded.URL)
	isRepeat := r.checkDuplicate(l, &folded)
	if r.Fetch != nil && !isPart && !isRepeat {
		r.pages = append(r.pages, l)
	}
}

// checkForm compares an address with its canonical form, and returns it as it was written.
func (r *run) checkForm(l listing, right canon.URL, isPart bool) canon.URL {
	origin, hasTarget := strings.CutSuffix(l.loc, right.Target)
	// A bare host stands for its root.
	isRight := (hasTarget || right.Target == "/") && origin == right.Scheme+"://"+right.Host
	written := right
	if !isRight {
		written, _ = canon.Parse(l.loc)
	}
	escaped := written
	escaped.Target = sitemap.AsURI(written.Target)
	switch {
	case !isRight && !isPart:
		right.Target = sitemap.AsURI(right.Target)
		r.add(finding.Error, "not_canonical", l, "is not the canonical form: write %s", right)
	case escaped.Target != written.Target, !isRight && strings.Count(l.loc, "#") > 1:
		r.add(finding.Warning, "schema", l, "holds a character that a URI must escape: write %s", escaped)
	}
	return written
}

// checkFolder applies the protocol's rule that a sitemap speaks only for its own folder.
func (r *run) checkFolder(l listing, u canon.URL) {
	folder, limited := r.servedAt[l.file]
	if limited && u.Host == folder.Host && !strings.HasPrefix(u.Target, folder.Target) && u.Target+"/" != folder.Target {
		r.add(finding.Warning, "outside_folder", l, "is outside %s, the folder of its sitemap: move the sitemap up, or name it in robots.txt", folder.Target)
	}
}

// firstListing is what is kept of each address. Its text would take most of the memory.
type firstListing struct {
	file, line int32  // the file is an index into Checker.files
	form       uint64 // a hash of its canonical form
}

var formSeed = maphash.MakeSeed()

// checkDuplicate reports a second listing, and whether it is certain to be the same page.
func (r *run) checkDuplicate(l listing, folded *dedupe.Folded) bool {
	form := maphash.Comparable(formSeed, folded.URL)
	number, known := r.keys.Add(folded.Key)
	if !known {
		r.firsts.Append(firstListing{int32(len(r.files) - 1), int32(l.line), form})
		return false
	}
	first := r.firsts.At(number)
	where := fmt.Sprint("line ", first.line)
	if file := r.files[first.file].Name; file != l.file {
		where = fmt.Sprint(file, ":", first.line)
	}
	if first.form != form {
		r.add(finding.Warning, "duplicate", l, "is most likely the same page as the one at %s, with another slash, scheme or order of parameters: keep one", where)
		return false
	}
	r.add(finding.Error, "duplicate", l, "is listed at %s already: remove one", where)
	return true
}
