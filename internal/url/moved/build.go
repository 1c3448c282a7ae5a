package moved

import (
	"errors"
	"fmt"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/url/nfc"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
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
	// shields holds the left-out lines that no other line has followed yet. Most
	// files end with theirs, and those need cost a request nothing.
	shields []shield
	// bySource holds the first pattern of each source that has a host.
	bySource map[string]*pattern

	packed  strings.Builder
	records int
	scratch []byte
}

// shield is the source of a line that is left out.
type shield struct {
	entry
	parsed parsedLine
}

// NewBuilder returns a builder for files of about this many bytes.
func NewBuilder(folding Folding, size int) *Builder {
	b := &Builder{folding: folding, table: Table{hosts: map[string]*node{}}, bySource: map[string]*pattern{}}
	b.packed.Grow(size + size/4)
	return b
}

// StartFile names the file of the lines that follow.
func (b *Builder) StartFile(name string) {
	b.table.files = append(b.table.files, file{name, b.lastOrder})
}

// Add adds a line. After an error the builder is still good. A line that is
// [Unsupported] for its status or its target still keeps later lines from its
// source, as it does where the file comes from.
func (b *Builder) Add(line Line) error {
	b.lastOrder = b.table.files[len(b.table.files)-1].before + line.Number
	parsed, err := parseLine(line)
	if _, unsupported := errors.AsType[Unsupported](err); unsupported {
		b.keepShield(line)
	}
	if err != nil {
		return err
	}
	waiting := b.shields
	b.shields = nil
	for _, s := range waiting {
		if err := b.add(s.entry, s.parsed); err != nil {
			return err
		}
	}
	return b.add(entry{order: b.lastOrder, status: line.Status, yields: line.Yields}, parsed)
}

// keepShield keeps the source of a line that is left out, if the source can be read.
func (b *Builder) keepShield(line Line) {
	if !line.Literal && isRegex(line) {
		return
	}
	if parsed, err := parseLine(SourceOnly(line)); err == nil {
		b.shields = append(b.shields, shield{entry{order: b.lastOrder, shields: true}, parsed})
	}
}

// SourceOnly returns a line that matches what this one does, and has no target.
func SourceOnly(line Line) Line {
	line.Target, line.Status = "", notFound
	return line
}

func (b *Builder) add(e entry, parsed parsedLine) error {
	e.isHTTP = parsed.source.Scheme == "http"
	host := weburl.HostName(parsed.source.Host)
	p := parsed.pattern
	if p == nil {
		path := parsed.source.Path()
		key := b.folding.Path(path)
		b.addRecord(record{e, host, key, parsed.target})
		// A file may hold its accents decomposed, as a Mac saves them. Links seldom do.
		if composed := nfc.Compose(key); composed != key {
			b.addRecord(record{e, host, composed, parsed.target})
		}
		if plain := unescaped(path); plain != path {
			b.addRecord(record{e, host, b.folding.Path(plain), parsed.target})
		}
		return nil
	}
	p.entry, p.host, p.sources = e, host, parsed.path.spellings(b.folding.Path)
	if host != "" {
		b.markTwins(p, host+parsed.source.Target)
	}
	p.spareOwnTargets(b.folding.Path)
	return b.addPattern(p)
}

// markTwins ties a pattern to its scheme if its source is written with both.
func (b *Builder) markTwins(p *pattern, source string) {
	first := b.bySource[source]
	if first == nil {
		b.bySource[source] = p
		return
	}
	first.hasTwin = first.hasTwin || first.isHTTP != p.isHTTP
	p.hasTwin = first.hasTwin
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
