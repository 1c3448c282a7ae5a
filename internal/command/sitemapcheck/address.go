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
	written, _ := canon.Parse(l.loc)
	r.checkForm(l, folded.URL, written, isPart)
	r.checkFolder(l, folded.URL)
	r.origins.add(l, written, folded.URL)
	isRepeat := r.checkDuplicate(l, &folded)
	if r.Fetch != nil && !isPart && !isRepeat {
		r.pages = append(r.pages, l)
	}
}

func (r *run) checkForm(l listing, right, written canon.URL, isPart bool) {
	origin, hasTarget := strings.CutSuffix(l.loc, right.Target)
	// A bare host stands for its root.
	isRight := (hasTarget || right.Target == "/") && origin == right.Scheme+"://"+right.Host
	if !isRight && !isPart {
		right.Target = sitemap.AsURI(right.Target)
		r.add(finding.Error, "not_canonical", l, "is not the canonical form: write %s", right)
		return
	}
	if escaped := sitemap.AsURI(written.Target); escaped != written.Target || strings.Count(l.loc, "#") > 1 {
		written.Target = escaped
		r.add(finding.Warning, "schema", l, "holds a character that a URI must escape: write %s", written)
	}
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

// origins sorts addresses by scheme and host, since the site that a file is for
// may be known only at its end.
type origins struct {
	uses      []*originUse
	byKey     map[originKey]*originUse
	counts    map[canon.URL]int // by canonical origin
	commonest canon.URL
}

type originKey struct{ scheme, host, canonicalScheme string }

type originUse struct {
	originKey
	count int
	first []listing // as many as can be reported
}

func (o *origins) add(l listing, written, right canon.URL) {
	if o.byKey == nil {
		o.byKey, o.counts = map[originKey]*originUse{}, map[canon.URL]int{}
	}
	key := originKey{written.Scheme, root(written).Host, right.Scheme}
	use := o.byKey[key]
	if use == nil {
		use = &originUse{originKey: key}
		o.byKey[key], o.uses = use, append(o.uses, use)
	}
	use.count++
	if len(use.first) < finding.MaxPerCode {
		use.first = append(use.first, l)
	}
	origin := root(right)
	o.counts[origin]++
	// The first host to reach a count keeps the lead.
	if origin != o.commonest && o.counts[origin] > o.counts[o.commonest] {
		o.commonest = origin
	}
}

// checkOrigins reports the addresses that are not on the site. Where none was
// named, the sitemap is for the host that most of its URLs have.
func (r *run) checkOrigins() {
	r.site = cmp.Or(r.site, r.origins.commonest)
	for _, use := range r.origins.uses {
		report := func(severity finding.Severity, code, message string) {
			for _, l := range use.first {
				r.add(severity, code, l, "%s", message)
			}
			r.findings.Count(severity, code, use.count-len(use.first))
		}
		switch {
		case use.host != r.site.Host:
			report(finding.Error, "wrong_host", fmt.Sprintf("is on %s, and the sitemap is for %s: correct it, or move it to that host's sitemap", use.host, r.site.Host))
		case use.scheme != r.site.Scheme && use.canonicalScheme != r.site.Scheme:
			report(finding.Warning, "wrong_scheme", fmt.Sprintf("is on %s, and the sitemap is for %s: write it with %[2]s://", use.scheme, r.site.Scheme))
		}
	}
}

// root returns the address of a URL's site, or the zero value for no URL.
func root(u canon.URL) canon.URL {
	if u.Host != "" {
		u.Host, _, _ = canon.All.Host(u.Scheme, u.Host)
		u.User, u.Target = "", "/"
	}
	return u
}
