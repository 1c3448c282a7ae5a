package moved

import (
	"fmt"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/url/nfc"
)

// MaxPatterns is how many lines of a table may have a variable or a query in their source.
const MaxPatterns = 1_000_000

// Folding says which spellings a policy takes for one page.
type Folding struct {
	// ID is the same for two foldings of one configuration that do the same.
	ID uint32
	// Path returns what all spellings of a respelled path have in common. It has
	// no trailing slash.
	Path func(path string) string
	// Host returns the name that the policy moves a host to, if the two differ
	// only in "www.". Any other host stays.
	Host func(name string) string
}

// Builder gathers lines, file by file.
type Builder struct {
	folding   Folding
	table     Table
	lastOrder int

	packed  strings.Builder
	records int
	scratch []byte
}

// NewBuilder returns a builder for files of about this many bytes.
func NewBuilder(folding Folding, size int) *Builder {
	b := &Builder{folding: folding, table: Table{hosts: map[string]*node{}}}
	b.packed.Grow(size + size/4)
	return b
}

// StartFile names the file of the lines that follow.
func (b *Builder) StartFile(name string) {
	b.table.files = append(b.table.files, file{name, b.lastOrder})
}

// Add adds a line. After an [Unsupported] error the builder is still good.
func (b *Builder) Add(line Line) error {
	parsed, err := parseLine(line)
	if err != nil {
		return err
	}
	b.lastOrder = b.table.files[len(b.table.files)-1].before + line.Number
	e := entry{b.lastOrder, line.Status, line.Yields}
	host := HostName(parsed.source.Host)
	p := parsed.pattern
	if p == nil {
		key := b.folding.Path(parsed.source.Path())
		b.addRecord(record{e, host, key, parsed.target})
		// A file may hold its accents decomposed, as a Mac saves them. Links seldom do.
		if composed := nfc.Compose(key); composed != key {
			b.addRecord(record{e, host, composed, parsed.target})
		}
		return nil
	}
	p.entry, p.host, p.sources = e, host, parsed.path.spellings(b.folding.Path)
	p.spareOwnTargets(b.folding.Path)
	return b.addPattern(p)
}

func (b *Builder) addRecord(r record) {
	if r.host != "" {
		r.host = b.folding.Host(r.host)
		if !b.table.NamesHost(r.host) {
			b.table.hosts[strings.Clone(r.host)] = nil
		}
	}
	b.scratch = r.appendTo(b.scratch[:0])
	b.packed.Write(b.scratch)
	b.records++
}

func (b *Builder) addPattern(p *pattern) error {
	t := &b.table
	if len(t.patterns) == MaxPatterns {
		return fmt.Errorf("more than %d lines have a *, a placeholder or a query: split them among sites", MaxPatterns)
	}
	t.patterns = append(t.patterns, p)
	t.sparesTargets = t.sparesTargets || len(p.ownTargets) > 0
	hosts := []string{p.host}
	// A line that leads from www to the bare name is about that one host.
	if folded := b.folding.Host(p.host); folded != p.host && len(p.sources) > 0 && !takesEveryPath(p.sources[0]) {
		hosts = append(hosts, folded)
	}
	for _, host := range hosts {
		for _, source := range p.sources {
			t.tree(host).add(source, p)
		}
	}
	return nil
}

func takesEveryPath(source template) bool { return source.fill(sampleOf) == "/"+splatSample }

func (t *Table) tree(host string) *node {
	if host == "" {
		return orNew(&t.anyHost)
	}
	if t.hosts[host] == nil {
		t.hosts[host] = &node{}
	}
	return t.hosts[host]
}

// Table returns what was added. The builder must not be used again.
func (b *Builder) Table() *Table {
	packed := b.packed.String()
	if b.packed.Cap() > len(packed)+len(packed)/4 {
		packed = strings.Clone(packed)
	}
	table := b.table
	table.exact = indexRecords(packed, b.records)
	return &table
}
