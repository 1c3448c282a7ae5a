package adviser

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/format/accesslog"
	"github.com/caddycanonical/caddy-canonical/internal/url/hashset"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

const (
	// maxPages is how many pages are remembered. Past it, they are a fair sample.
	maxPages = 1 << 15
	maxForms = 16 // of one page
)

// traits are the ways in which the forms of one page may differ.
type traits uint16

const (
	overHTTP traits = 1 << iota
	onWWW
	upperCase
	withSlash
	withIndex     // ends in /index.html
	withExtension // ends in .html
	withSession
	unsorted // its parameters

	// fixedSlash marks the root and files, whose slash no rule changes.
	fixedSlash
)

// outcomes are what the origin did with a form, at one time or another.
type outcomes uint8

const (
	answered   outcomes = 1 << iota
	redirected          // perhaps to another form of the page
	missing
	redirectedTo // named by a redirect's Location
)

// form is one way to ask for a page.
type form struct {
	traits   traits
	outcomes outcomes
	hits     int32
	size     int32 // of a whole answer, or 0
	// section is the number of the page's first folder, counted from 1. It is 0 if that is not kept.
	section uint8
}

// works reports whether the origin gives the page under this form.
func (f *form) works() bool { return f.outcomes&answered != 0 || f.outcomes == redirectedTo }

// onlyRedirects is strict, since a log without hosts shows a redirect to HTTPS under the right path too.
func (f *form) onlyRedirects() bool { return f.outcomes&redirected != 0 && !f.works() }

// sample holds the forms of pages, by a hash that all forms of a page share.
// When it is full it keeps only hashes whose top bits are zero, ever fewer.
type sample struct {
	pages map[uint64][]form
	level uint
}

func (s *sample) takes(key uint64) bool { return key>>(64-s.level) == 0 }

// form returns a form of a page, or nil if it is not kept.
func (s *sample) form(key uint64, t traits) *form {
	forms := s.pages[key]
	for i := range forms {
		if forms[i].traits == t {
			return &forms[i]
		}
	}
	for len(s.pages) >= maxPages {
		s.level++
		for key := range s.pages {
			if !s.takes(key) {
				delete(s.pages, key)
			}
		}
	}
	if len(forms) == maxForms || !s.takes(key) {
		return nil
	}
	forms = append(forms, form{traits: t})
	s.pages[key] = forms
	return &forms[len(forms)-1]
}

func newSample() sample { return sample{pages: map[uint64][]form{}} }

// addForm notes what the origin did with one form of a page.
func (t *Traffic) addForm(e *accesslog.Entry, asked canon.URL, isFile bool, policy *rules.Policy) {
	outcome := outcomeOf(e)
	if outcome == 0 {
		return
	}
	if e.Scheme == "" {
		asked.Scheme = "" // the home's, which is no evidence
	}
	key, traits := describe(asked, isFile)
	if outcome == redirected && e.Location != "" && !t.addDestination(e, asked, key, policy) {
		return // the page has moved, which says nothing of its forms
	}
	if t.paths.takes(key) {
		f := t.paths.form(key, traits)
		f.note(outcome, e)
		if f != nil && f.section == 0 && outcome != missing {
			f.section = t.sectionOf(asked.Path())
		}
	}
	if strings.Contains(asked.Query(), "&") {
		key, traits := describeQuery(asked)
		if t.queries.takes(key) {
			t.queries.form(key, traits).note(outcome, e)
		}
	}
}

// addDestination notes where a redirect leads, and reports whether that is the same page.
func (t *Traffic) addDestination(e *accesslog.Entry, asked canon.URL, askedKey uint64, policy *rules.Policy) bool {
	asked.Scheme = cmp.Or(asked.Scheme, "https")
	to, ok := weburl.Resolve(asked, e.Location)
	if !ok {
		return false
	}
	if e.Host == "" { // the log has no host to compare
		to.Scheme, to.Host = asked.Scheme, asked.Host
	}
	isFile, _ := policy.IsFile(to.Path())
	key, traits := describe(to, isFile)
	if key != askedKey {
		return false
	}
	if f := t.paths.form(key, traits); f != nil {
		f.outcomes |= redirectedTo
	}
	return true
}

func outcomeOf(e *accesslog.Entry) outcomes {
	switch {
	case e.Answered():
		return answered
	case e.Status/100 == 3:
		return redirected
	case e.Status == http.StatusNotFound, e.Status == http.StatusGone:
		return missing
	}
	return 0
}

func (f *form) note(outcome outcomes, e *accesslog.Entry) {
	if f == nil {
		return
	}
	f.outcomes |= outcome
	if outcome == answered && f.hits < 1<<30 {
		f.hits++
	}
	if e.Status == http.StatusOK && e.Method == http.MethodGet {
		f.size = int32(min(e.Bytes, 1<<30))
	}
}

// describe splits a URL into the key of its page and the traits of its form.
func describe(u canon.URL, isFile bool) (key uint64, t traits) {
	path, query, _ := strings.Cut(u.Target, "?")
	host, www := strings.CutPrefix(u.Host, "www.")
	if www {
		t |= onWWW
	}
	if u.Scheme == "http" {
		t |= overHTTP
	}
	if query != "" && session.Count(query) > 0 {
		t |= withSession
	}
	if isFile || path == "/" {
		t |= fixedSlash
	}
	stem := strings.ToLower(path)
	if stem != path && hasUpperCase(path) {
		t |= upperCase
	}
	for _, ending := range pathEndings {
		if shorter, found := strings.CutSuffix(stem, ending.text); found {
			return hashset.Mix(hashset.Mix(0, host), shorter), t | ending.trait
		}
	}
	return hashset.Mix(hashset.Mix(0, host), stem), t
}

var pathEndings = []struct {
	text  string
	trait traits
}{{"/", withSlash}, {"/index.html", withIndex}, {"/index.htm", withIndex}, {".html", withExtension}}

// hasUpperCase leaves out the hex digits of escapes.
func hasUpperCase(path string) bool {
	for i := 0; i < len(path); i++ {
		if path[i] == '%' {
			i += 2
		} else if 'A' <= path[i] && path[i] <= 'Z' {
			return true
		}
	}
	return false
}

// describeQuery is describe for a page that is a path with its parameters, in any order.
func describeQuery(u canon.URL) (key uint64, t traits) {
	path, query, _ := strings.Cut(u.Target, "?")
	key = hashset.Mix(hashset.Mix(0, u.Host), path)
	previous := ""
	for pair := range strings.SplitSeq(query, "&") {
		key += hashset.Mix(0, pair)
		name := match.Name(pair)
		if name < previous {
			t = unsorted
		}
		previous = name
	}
	return key, t
}

// sectionOf returns the number of a path's first folder. Only the first folders that a log shows get one.
func (t *Traffic) sectionOf(path string) uint8 {
	const most = 255
	folder := firstFolder(path)
	if len(path) <= len(folder)+1 || len(folder) > maxName {
		return t.sections[folder] // a page at the top level starts no section
	}
	if t.sections[folder] == 0 && len(t.sections) < most {
		t.sections[strings.Clone(folder)] = uint8(len(t.sections) + 1)
	}
	return t.sections[folder]
}

// HasOneForm reports whether the logs show a page under this form alone, so that it is a duplicate of nothing.
func (t *Traffic) HasOneForm(u canon.URL) bool {
	key, _ := describe(u, false)
	forms := t.paths.pages[key]
	working := 0
	for i := range forms {
		if forms[i].works() {
			working++
		}
	}
	return working == 1
}
