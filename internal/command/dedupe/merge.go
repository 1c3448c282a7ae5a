package dedupe

import (
	"io"
	"iter"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/compact"
	"github.com/caddycanonical/caddy-canonical/internal/format/number"
	"github.com/caddycanonical/caddy-canonical/internal/format/pipeline"
	"github.com/caddycanonical/caddy-canonical/internal/format/urllist"
)

// maxSkipped is how many skipped lines are listed. All are counted.
const maxSkipped = 100_000

// Entry is one distinct URL, or one way in which it was written.
type Entry struct {
	URL       string `json:"url"`
	Count     int    `json:"count"`
	FirstLine int    `json:"first_line"`
	File      string `json:"file"`
	// Sums holds the total of each summed column, by the name that it was given.
	Sums      map[string]float64 `json:"sums,omitempty"`
	Spellings []Entry            `json:"spellings,omitempty"`
}

// Skipped is a line that holds no web URL, or a figure that was not added.
type Skipped struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}

// Summary says how much of the input was used.
type Summary struct {
	// Read counts the URLs before merging.
	Read         int       `json:"read"`
	Skipped      []Skipped `json:"skipped"`
	SkippedLines int       `json:"skipped_lines"`
	// Partial reports that a sum lacks a figure that could not be read.
	Partial bool `json:"partial"`
}

// Merger gathers URLs in memory that follows the distinct ones alone.
type Merger struct {
	// Base, if it has a host, is the site of bare paths.
	Base canon.URL
	// SumColumns are the columns to add up, by heading or number.
	SumColumns []string
	// DecimalMark, if set, says how to read 1,050 and 1.050.
	DecimalMark number.Mark

	Summary
	folder Folder
	texts  compact.Texts
	files  []string
	urls   tally

	wantsSpellings bool
	spellings      tally
	spellingsOf    map[int][]int // by the URL's number
}

// tally counts texts by a key, and numbers them in the order of their first appearance.
type tally struct {
	index   compact.Index
	records compact.List[record]
	sums    compact.List[float64] // for each record, one for each summed column
}

type record struct {
	text        compact.Text // of a URL, what follows its scheme
	count, line int
	file        int32
	scheme      scheme
}

// scheme is how a URL's scheme is shown. Of those that were seen, the highest wins.
type scheme uint8

const (
	noScheme scheme = iota // for a spelling, whose text is complete
	assumedHTTPS
	plainHTTP
	writtenHTTPS
)

var schemePrefixes = [...]string{assumedHTTPS: "https://", plainHTTP: "http://", writtenHTTPS: "https://"}

// NewMerger returns an empty merger, which may also keep every spelling.
func NewMerger(folder Folder, spellings bool) *Merger {
	folder.KeepsRoutes = true
	return &Merger{Summary: Summary{Skipped: []Skipped{}}, folder: folder, wantsSpellings: spellings, spellingsOf: map[int][]int{}}
}

// row is a URL that is folded and ready to be counted, or a line that is skipped for a reason.
type row struct {
	urllist.Item
	folded     Folded
	key        compact.Digest
	skipReason string
}

// Merge adds a file. One core reads and folds it while another counts.
func (m *Merger) Merge(reader urllist.Reader, name string, source io.Reader) error {
	reader.TakesBareHosts, reader.TakesPaths, reader.FigureColumns = true, m.Base.Host != "", m.SumColumns
	sums := newSummer(m.SumColumns, m.DecimalMark)
	folder, base := m.folder, m.Base // the reading core's own copies
	read := func(send func(row, int)) error {
		reader.Item = func(item urllist.Item) { send(foldItem(&folder, base, &item), item.Size()) }
		reader.Skip = func(file string, line int, reason string) {
			send(row{Item: urllist.Item{File: file, Line: line}, skipReason: reason}, 0)
		}
		return reader.Read(name, source)
	}
	before := m.Read
	if err := pipeline.Run(read, func(r *row) { m.add(r, sums) }); err != nil {
		return err
	}
	if m.Read == before {
		reader.Notice("warning: " + name + " holds no URL")
	}
	return sums.finish()
}

func foldItem(folder *Folder, base canon.URL, item *urllist.Item) row {
	address := item.URL
	// One that starts with "//" is a path too, since the reader has taken those that name a host.
	if address[0] == '/' {
		address = base.Scheme + "://" + base.Host + address
	}
	folded, err := folder.Fold(address)
	if err != nil {
		return row{Item: *item, skipReason: err.Error()}
	}
	return row{Item: *item, folded: folded, key: compact.DigestOf(folded.Key)}
}

func (m *Merger) add(next *row, sums *summer) {
	item, folded := &next.Item, &next.folded
	if next.skipReason != "" {
		m.skip(item.File, item.Line, next.skipReason)
		return
	}
	m.Read++
	url := m.count(&m.urls, next.key, item, folded.User, folded.Host, folded.Target, folded.Fragment)
	r := m.urls.records.At(url)
	r.scheme = max(r.scheme, schemeOf(folded, item))
	if item.Row == nil && !m.wantsSpellings {
		return
	}
	totals := [][]*float64{m.urls.totals(url, len(m.SumColumns))}
	if m.wantsSpellings {
		totals = append(totals, m.spellings.totals(m.addSpelling(url, item), len(m.SumColumns)))
	}
	for _, reason := range sums.add(item, totals) {
		m.Partial = true
		m.skip(item.File, item.Line, reason)
	}
}

func schemeOf(folded *Folded, item *urllist.Item) scheme {
	switch {
	case folded.Scheme == "http":
		return plainHTTP
	case item.Schemeless:
		return assumedHTTPS
	}
	return writtenHTTPS
}

// count counts an item under a key, and returns the key's number. The text is kept if the key is new.
func (m *Merger) count(t *tally, key compact.Digest, item *urllist.Item, text ...string) int {
	n, known := t.index.AddDigest(key)
	if !known {
		if len(m.files) == 0 || m.files[len(m.files)-1] != item.File {
			m.files = append(m.files, item.File)
		}
		t.records.Append(record{text: m.texts.Add(text...), line: item.Line, file: int32(len(m.files) - 1)})
		for range m.SumColumns {
			t.sums.Append(0)
		}
	}
	t.records.At(n).count++
	return n
}

func (m *Merger) addSpelling(url int, item *urllist.Item) int {
	written := item.URL
	if item.Schemeless {
		written = strings.TrimPrefix(written, "https://")
	}
	n := m.count(&m.spellings, compact.DigestOf([]byte(written)), item, written)
	if m.spellings.records.At(n).count == 1 {
		m.spellingsOf[url] = append(m.spellingsOf[url], n)
	}
	return n
}

// totals returns a record's sum of each column.
func (t *tally) totals(n, columns int) []*float64 {
	totals := make([]*float64, columns)
	for column := range totals {
		totals[column] = t.sums.At(n*columns + column)
	}
	return totals
}

func (m *Merger) skip(file string, line int, reason string) {
	m.SkippedLines++
	if len(m.Skipped) < maxSkipped {
		m.Skipped = append(m.Skipped, Skipped{file, line, reason})
	}
}

// Entries yields the distinct URLs in the order of their first appearance.
func (m *Merger) Entries() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for url := range m.urls.records.Len() {
			e := m.entry(&m.urls, url)
			for _, spelling := range m.spellingsOf[url] {
				e.Spellings = append(e.Spellings, m.entry(&m.spellings, spelling))
			}
			if !yield(e) {
				return
			}
		}
	}
}

func (m *Merger) entry(t *tally, n int) Entry {
	r := t.records.At(n)
	e := Entry{URL: schemePrefixes[r.scheme] + m.texts.Get(r.text), Count: r.count, FirstLine: r.line, File: m.files[r.file]}
	if len(m.SumColumns) > 0 {
		e.Sums = map[string]float64{}
		for column, total := range t.totals(n, len(m.SumColumns)) {
			e.Sums[m.SumColumns[column]] = rounded(*total)
		}
	}
	return e
}
