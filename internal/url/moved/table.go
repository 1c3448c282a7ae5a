// Package moved holds a site's list of moved pages, and finds the first line
// that a request matches. Following a chain of lines is the policy's work.
package moved

import (
	"iter"
	"strings"
)

// notFound is the status 404. This package does without net/http.
const notFound = 404

// Table never changes once it is built, and is safe for concurrent use.
type Table struct {
	files         []file
	exact         exactLines
	anyHost       *node            // nil if no pattern is for every host
	hosts         map[string]*node // has every host that a source names, with nil if no pattern does
	patterns      []*pattern
	sparesTargets bool
}

// file says which orders belong to a file: a line's order is its number plus before.
type file struct {
	name   string
	before int
}

// Spelling is one way to write a request's URL.
type Spelling struct {
	// Host is the result of [HostName].
	Host string
	// Path and Query are respelled.
	Path, Query string
	// Key is the path after [Folding.Path].
	Key string
}

// Request is a URL as it was asked for, and as the policy's other rules leave it.
type Request struct {
	Asked, Canonical Spelling
	// Scheme chooses between lines whose sources differ only in theirs. It may be empty.
	Scheme string
}

// Match is a line that a request matches.
type Match struct {
	File string
	Line int
	// Order is the line's place in all the table's files together, from 1.
	Order int
	// Status is 0 for a line that takes the policy's.
	Status int
	Yields bool
	// Target is a path or an absolute URL, with its variables filled in. A line
	// that answers 404 or 410 may have none.
	Target string
	// Template is the target with its variables as they were written.
	Template string
	// Query is the request's, without the parameters that the source names.
	Query string
	// ErrorPage marks a line such as "/en/* /en/404.html 404", which is there
	// for the pages that a folder lacks, and not for those that it has.
	ErrorPage bool
	// NamesPath marks a source that has no variable in its path, or that names a
	// service under /.well-known, as "/.well-known/webfinger*" does.
	NamesPath bool
}

// NamesHosts reports whether any source names a host.
func (t *Table) NamesHosts() bool { return len(t.hosts) > 0 }

// NamesHost reports whether a source names this host, which is then the site's own.
func (t *Table) NamesHost(name string) bool {
	_, named := t.hosts[name]
	return named
}

// SparesTargets reports whether the table has a line, such as "/docs/* /docs/v2/:splat",
// that does not match the paths which look like its own targets.
func (t *Table) SparesTargets() bool { return t.sparesTargets }

// Matches reports whether a line may move a URL that has one spelling only, on
// either scheme. It allocates nothing.
func (t *Table) Matches(only Spelling) bool {
	first := t.firstEntry(only, "")
	if !first.shields {
		return first.order != 0
	}
	// The line that is left out may have a twin for the other scheme.
	return !t.firstEntry(only, "http").shields || !t.firstEntry(only, "https").shields
}

func (t *Table) firstEntry(only Spelling, scheme string) entry {
	var s search
	r := Request{Asked: only, Canonical: only, Scheme: scheme}
	t.searchSpelling(&s, &r, &r.Asked)
	return s.best
}

// Find returns the first line that matches, among those whose order is above
// after. It finds none if that line is left out. A miss allocates nothing.
func (t *Table) Find(r *Request, after int) (Match, bool) {
	for {
		s := search{after: after}
		t.searchSpelling(&s, r, &r.Asked)
		if r.Canonical != r.Asked {
			t.searchSpelling(&s, r, &r.Canonical)
		}
		if s.best.order == 0 || s.best.shields {
			return Match{}, false
		}
		m := t.describe(s.best)
		m.Target, m.Template, m.Query = s.target, s.target, r.Asked.Query
		m.NamesPath = s.pattern == nil || s.pattern.namesItsPath()
		if s.pattern == nil {
			return m, true
		}
		spelling := &r.Asked
		if s.canonical {
			spelling = &r.Canonical
		}
		var safe bool
		m.Target, safe = s.pattern.target(spelling)
		if safe {
			m.Template, m.Query = s.pattern.written, s.pattern.unusedQuery(m.Query)
			m.ErrorPage = m.Yields && m.Status == notFound && s.pattern.takesPath(m.Target)
			return m, true
		}
		after = m.Order
	}
}

// takesPath reports whether a path fits the source.
func (p *pattern) takesPath(path string) bool {
	_, matches := p.capture(&Spelling{Path: path, Key: path})
	return matches
}

func (t *Table) searchSpelling(s *search, r *Request, spelling *Spelling) {
	t.searchHost(s, "", t.anyHost, r, spelling)
	if len(t.hosts) == 0 {
		return
	}
	if tree, named := t.hosts[r.Asked.Host]; named {
		t.searchHost(s, r.Asked.Host, tree, r, spelling)
	}
	if r.Canonical.Host == r.Asked.Host {
		return
	}
	if tree, named := t.hosts[r.Canonical.Host]; named {
		t.searchHost(s, r.Canonical.Host, tree, r, spelling)
	}
}

func (t *Table) searchHost(s *search, host string, tree *node, r *Request, spelling *Spelling) {
	t.exact.find(host, spelling.Key, r, s)
	if tree == nil {
		return
	}
	s.walk(tree, spelling.Path, r, spelling)
	if spelling.Key != strings.TrimSuffix(spelling.Path, "/") {
		s.walk(tree, spelling.Key, r, spelling)
	}
}

func (t *Table) describe(e entry) Match {
	m := Match{Order: e.order, Status: e.status, Yields: e.yields}
	for _, f := range t.files {
		if f.before < e.order {
			m.File, m.Line = f.name, e.order-f.before
		}
	}
	return m
}

// Targets yields the host of each redirecting line's source, or "", and its
// target, with a sample for each variable.
func (t *Table) Targets() iter.Seq2[string, string] {
	return func(yield func(host, target string) bool) {
		for rest := t.exact.packed; rest != ""; {
			var r record
			r, rest = cutRecord(rest)
			if r.redirects() && !yield(r.host, r.target) {
				return
			}
		}
		for _, p := range t.patterns {
			if p.redirects() && !yield(p.host, p.origin+p.path.fill(sampleOf)+p.query.fill(sampleOf)) {
				return
			}
		}
	}
}
