package sitepolicy

import (
	"fmt"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/url/listed"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/moved"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// contents is one reading of a policy's files. Blocks that name the same files share them.
type contents struct {
	tables map[tableKey]*moved.Table
	lists  map[string][]string // the paths of each file of listed_form
	lines  map[string]int      // how many lines each file of redirects has
	// leftOut and doubts hold the lines of redirects that the operator is warned of.
	leftOut, doubts remarks
}

type tableKey struct {
	files   string
	folding uint32
}

func keyOf(files []string, folding moved.Folding) tableKey {
	return tableKey{strings.Join(files, "\x00"), folding.ID}
}

func readContents(policy *rules.Policy, previous *contents, opening func(name string)) (*contents, error) {
	c := &contents{tables: map[tableKey]*moved.Table{}, lists: map[string][]string{}, lines: map[string]int{}}
	if _, err := policy.WithLists(&reading{c, previous, opening}); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *contents) checkCycles(bare *rules.Policy) error {
	if len(c.tables) == 0 {
		return nil
	}
	policy := c.policy(bare, map[string][]string{}).Declared()
	for _, table := range c.tables {
		if cycle := findCycle(policy, table); cycle != nil {
			return fmt.Errorf("redirects: %s:%d: %s", cycle[0].File, cycle[0].Line, DescribeCycle(cycle))
		}
	}
	return nil
}

// reading is the [rules.Lists] that fills contents from the files.
type reading struct {
	*contents
	previous *contents // nil at first
	opening  func(name string)
}

func (r *reading) Listed(sources, _ []string) (*listed.Paths, error) {
	files, _ := match.SplitSources(sources)
	for _, name := range files {
		if _, done := r.lists[name]; done {
			continue
		}
		paths, err := readListFile(name, r.opening)
		if err != nil {
			return nil, fmt.Errorf("listed_form: %w", err)
		}
		r.lists[name] = paths
	}
	return nil, nil
}

func (r *reading) Moved(files []string, folding moved.Folding) (*moved.Table, error) {
	key := keyOf(files, folding)
	if r.tables[key] != nil {
		return nil, nil
	}
	t := tableReader{folding: folding, opening: r.opening, found: r.contents}
	if r.previous != nil {
		t.previous = r.previous.tables[key]
	}
	table, err := t.read(files)
	if err != nil {
		return nil, fmt.Errorf("redirects: %w", err)
	}
	r.tables[key] = table
	return nil, nil
}

// policy joins the contents with what the origin's sitemaps list, which is nil while that is awaited.
func (c *contents) policy(bare *rules.Policy, fetched map[string][]string) *rules.Policy {
	policy, _ := bare.WithLists(&joining{c, fetched, map[string]*listed.Paths{}}) // joining has no error
	return policy
}

// joining is the [rules.Lists] that hands out what has been read.
type joining struct {
	*contents
	fetched map[string][]string
	built   map[string]*listed.Paths
}

func (j *joining) Listed(sources, indexNames []string) (*listed.Paths, error) {
	key := fmt.Sprintf("%q %q", sources, indexNames)
	if j.built[key] != nil {
		return j.built[key], nil
	}
	list := listed.New(indexNames)
	files, targets := match.SplitSources(sources)
	list.Pending = len(targets) > 0 && j.fetched == nil
	for _, name := range files {
		list.Add(j.lists[name]...)
	}
	for _, target := range targets {
		list.Add(j.fetched[target]...)
	}
	j.built[key] = list
	return list, nil
}

func (j *joining) Moved(files []string, folding moved.Folding) (*moved.Table, error) {
	return j.tables[keyOf(files, folding)], nil
}
