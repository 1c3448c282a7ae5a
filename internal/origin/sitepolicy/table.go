package sitepolicy

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/format/redirects"
	"github.com/caddycanonical/caddy-canonical/internal/url/moved"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// tableReader reads the files of one redirects option.
type tableReader struct {
	folding  moved.Folding
	previous *moved.Table // the last good one, or nil
	opening  func(name string)
	found    *contents // gets the warnings, and the number of lines of each file
}

func (t *tableReader) read(files []string) (*moved.Table, error) {
	size := 0
	for _, name := range files {
		t.opening(name)
		if info, err := os.Stat(name); err == nil {
			size += int(min(info.Size(), redirects.MaxSize+1))
		}
	}
	if size > redirects.MaxSize {
		return nil, fmt.Errorf("%s: %w", strings.Join(files, ", "), redirects.ErrTooLarge)
	}
	builder := moved.NewBuilder(t.folding, size)
	var reader redirects.Reader
	var mistakes redirects.Mistakes
	for _, name := range files {
		err := t.readInto(builder, &reader, name)
		if more, ok := errors.AsType[redirects.Mistakes](err); ok {
			mistakes = append(mistakes, more...)
		} else if err != nil {
			return nil, err
		}
	}
	if mistakes != nil {
		return nil, mistakes
	}
	return builder.Table(), nil
}

func (t *tableReader) readInto(builder *moved.Builder, reader *redirects.Reader, name string) error {
	var last moved.Line
	lines := 0
	builder.StartFile(name)
	reader.Line = func(line moved.Line) error {
		last = line
		lines++
		return builder.Add(line)
	}
	reader.LeftOut = func(line moved.Line, reason string) { t.found.leftOut.add(name, line.Number, reason) }
	reader.Doubt = func(line moved.Line, message string) { t.found.doubts.add(name, line.Number, message) }
	if err := readFile(name, reader); err != nil {
		return err
	}
	if reader.EndedInLine() && t.isCutShort(last) {
		return &redirects.Mistake{File: name, Line: last.Number,
			Err: errors.New("the file ends inside this line's target, as if half-written: if that is meant, end the line with a line break")}
	}
	t.found.lines[name] = lines
	return nil
}

func readFile(name string, reader *redirects.Reader) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return reader.Read(name, file)
}

// isCutShort reports whether a line is the start of one that the last good table has.
func (t *tableReader) isCutShort(line moved.Line) bool {
	examples, err := moved.Examples(line)
	if t.previous == nil || err != nil {
		return false
	}
	u := examples[0]
	s := moved.Spelling{Host: t.folding.Host(weburl.HostName(u.Host)), Path: u.Path(), Query: u.Query(), Key: t.folding.Path(u.Path())}
	old, found := t.previous.Find(&moved.Request{Asked: s, Canonical: s, Scheme: u.Scheme}, 0)
	return found && old.Template != line.Target && strings.HasPrefix(old.Template, line.Target)
}

// findCycle returns the lines of a cycle in a policy's table, or nil. Every cycle
// passes through some line's target, and a few workers share out the targets.
func findCycle(policy *rules.Policy, table *moved.Table) []rules.Move {
	found := make([][]rules.Move, 4)
	home := Home(policy)
	var workers sync.WaitGroup
	for worker := range found {
		workers.Go(func() {
			number := -1
			for sourceHost, target := range table.Targets() {
				number++
				if number%len(found) != worker {
					continue
				}
				if cycle := cycleFrom(policy, table, cmp.Or(sourceHost, home), target); cycle != nil {
					found[worker] = cycle
					return
				}
			}
		})
	}
	workers.Wait()
	for _, cycle := range found {
		if cycle != nil {
			return cycle
		}
	}
	return nil
}

func cycleFrom(policy *rules.Policy, table *moved.Table, sourceHost, target string) []rules.Move {
	target, _, _ = strings.Cut(target, "#")
	if target[0] == '/' {
		return policy.Cycle(canon.URL{Scheme: "https", Host: sourceHost, Target: target})
	}
	u, _ := canon.Parse(target) // the table has parsed it before
	if !weburl.SameSite(u.Host, sourceHost) && !table.NamesHost(weburl.HostName(u.Host)) {
		return nil // it leaves the site
	}
	return policy.Cycle(u)
}

// Home returns the host on which lines without one are tried: the declared one,
// or else a name that no site has.
func Home(policy *rules.Policy) string { return cmp.Or(policy.Config().Host, "site.invalid") }

// DescribeCycle names a cycle's lines, and the fix.
func DescribeCycle(cycle []rules.Move) string {
	const shown = 10
	var steps []string
	for _, m := range cycle[:min(len(cycle), shown)] {
		steps = append(steps, fmt.Sprintf("%.200s (%s:%d)", moved.ShowSamples(m.Source.Target), m.File, m.Line))
	}
	last := cycle[len(cycle)-1].Target
	if len(last.Target) > moved.MaxTarget {
		return fmt.Sprintf("these lines make an address longer than %d bytes: %s: remove one, or name each variable once in its target", moved.MaxTarget, strings.Join(steps, " -> "))
	}
	if !slices.ContainsFunc(cycle, func(m rules.Move) bool { return m.Source == last }) {
		return fmt.Sprintf("a cycle, or a chain of more than %d lines, starts with %s: point its lines at their last target", len(cycle)-1, strings.Join(steps, " -> "))
	}
	if len(cycle) > shown {
		steps = append(steps, "...")
	}
	return fmt.Sprintf("these lines are a cycle: %s -> %.200s: remove one, or point it at a page", strings.Join(steps, " -> "), moved.ShowSamples(last.Target))
}
