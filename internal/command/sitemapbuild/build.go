// Package sitemapbuild writes sitemaps of canonical, distinct URLs. The same
// input gives the same bytes.
package sitemapbuild

import (
	"bytes"
	"fmt"
	"strings"
	"time"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/compact"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/sites"
	"github.com/caddycanonical/caddy-canonical/internal/command/dedupe"
	"github.com/caddycanonical/caddy-canonical/internal/format/lastmod"
	"github.com/caddycanonical/caddy-canonical/internal/format/sitemap"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// Builder gathers entries.
type Builder struct {
	// WillFetch reports that [Builder.Fetch] follows, so that it can settle
	// the rows for which a crawler's export has only a fault.
	WillFetch bool

	base   canon.URL // its path ends in a slash
	origin string    // its scheme and host
	sites  *sites.Sites
	folder dedupe.Folder

	keys    compact.Index
	entries compact.List[entry] // by the number of their key
	texts   compact.Texts
	files   []string
	hasRoot bool
	// prefixes are those that extensions use, and each urlset declares.
	prefixes []string

	findings finding.List
	gaps     finding.Gaps
}

// entry is one URL of the sitemap. It holds no pointer, since there may be millions.
type entry struct {
	target     compact.Text
	details    compact.Text // the XML that follows lastmod
	modified   date
	file, line int32 // the file is an index into Builder.files
}

// date is a [lastmod.Stamp] in half the room. The zero value is no date.
type date struct {
	unix                int64
	offset              int32 // of its zone, in seconds
	isSet, hasTimeOfDay bool
}

func dateOf(s lastmod.Stamp) date {
	_, offset := s.Zone()
	return date{s.Unix(), int32(offset), !s.IsZero(), s.Timed}
}

// newer returns the later of two dates, or the first if they are one instant.
func newer(a, b date) date {
	if b.isSet && (!a.isSet || b.unix > a.unix) {
		return b
	}
	return a
}

func (d date) appendTo(text []byte) []byte {
	instant := time.Unix(d.unix, 0).UTC()
	if !d.hasTimeOfDay {
		return instant.AppendFormat(text, time.DateOnly)
	}
	if d.offset != 0 {
		instant = instant.In(time.FixedZone("", int(d.offset)))
	}
	return instant.AppendFormat(text, time.RFC3339)
}

// source is an address with the place that it came from.
type source struct {
	loc, file string
	line      int
}

// New returns a builder for the site at base. With sites, URLs get the declared form.
func New(base canon.URL, declared *sites.Sites) *Builder {
	base = weburl.Respell(canon.URL{Scheme: base.Scheme, Host: base.Host, Target: base.Path() + "/"})
	if declared != nil {
		home := declared.Canonical(base, 0)
		base.Scheme, base.Host = home.Scheme, home.Host
	}
	return &Builder{base: base, origin: base.Scheme + "://" + base.Host, sites: declared, folder: dedupe.Folder{Sites: declared}}
}

// Base returns the address of the folder that the sitemap is served from.
func (b *Builder) Base() canon.URL { return b.base }

func (b *Builder) note(severity finding.Severity, code string, s source, format string, args ...any) {
	shown := s.loc[:min(len(s.loc), sitemap.MaxLoc)]
	b.findings.Add(finding.Finding{Code: code, Severity: severity, URL: shown, File: s.file, Line: s.line, Message: fmt.Sprintf(format, args...)})
}

// fold reads an absolute URL or a path.
func (b *Builder) fold(loc string) (dedupe.Folded, error) {
	if strings.HasPrefix(loc, "/") {
		u, _ := weburl.Resolve(b.base, loc)
		loc = u.String()
	}
	return b.folder.Fold(loc)
}

// add takes an address from a list, and returns its entry, or nil if it is left out.
func (b *Builder) add(s source) *entry {
	folded, err := b.fold(s.loc)
	if err != nil {
		b.note(finding.Warning, "not_a_url", s, "is left out: %v", err)
		return nil
	}
	if folded.Host != b.base.Host {
		b.note(finding.Warning, "wrong_host", s, "is left out, since the sitemap is for %s: correct it, or give that host its own sitemap", b.base.Host)
		return nil
	}
	// Every entry gets the base's scheme and no user, so the key needs neither.
	key := folded.Key[bytes.Index(folded.Key, []byte(folded.User+folded.Host))+len(folded.User)+len(folded.Host):]
	if b.hasRoot && b.sites == nil {
		// Such a key lacks the final slash, and that of a folder's page has it.
		if number, known := b.keys.Find(append(key, '/')); known {
			return b.entries.At(number)
		}
	}
	return b.put(s, folded.Target, key)
}

// put returns the entry of a key, which is made with the target if the key is new.
func (b *Builder) put(s source, target string, key []byte) *entry {
	target = escaped(target)
	if length := len(b.origin) + len(target); length > sitemap.MaxLoc || length < sitemap.MinLoc {
		b.note(finding.Warning, "too_long", s, "is left out: it has %d characters, and a sitemap allows 12 to 2,048", length)
		return nil
	}
	number, known := b.keys.Add(key)
	if !known {
		if len(b.files) == 0 || b.files[len(b.files)-1] != s.file {
			b.files = append(b.files, s.file)
		}
		b.entries.Append(entry{target: b.texts.Add(target), file: int32(len(b.files) - 1), line: int32(s.line)})
	}
	return b.entries.At(number)
}

// escaped returns a target as the schema takes it. A signed URL has not been escaped yet.
func escaped(target string) string {
	target, _ = canon.Escape.Target(target)
	return sitemap.AsURI(target)
}

// leaveOut takes an entry out of the sitemap.
func (e *entry) leaveOut() { e.target = compact.Text{} }

func (e *entry) isLeftOut() bool { return e.target == compact.Text{} }
