package dedupe

import (
	"io"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/format/urllist"
)

// maxSkipped is how many skipped lines are listed. All are counted.
const maxSkipped = 100_000

// Entry is one distinct URL.
type Entry struct {
	URL       string     `json:"url"`
	Count     int        `json:"count"`
	FirstLine int        `json:"first_line"`
	File      string     `json:"file"`
	Spellings []Spelling `json:"spellings,omitempty"`
}

// Spelling is one way in which a URL was written.
type Spelling struct {
	URL       string `json:"url"`
	Count     int    `json:"count"`
	FirstLine int    `json:"first_line"`
	File      string `json:"file"`
}

// Skipped is a line that holds no web URL.
type Skipped struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}

// Result holds the distinct URLs in the order of their first appearance.
type Result struct {
	URLs []Entry `json:"urls"`
	// Read counts the URLs before merging.
	Read         int       `json:"read"`
	Skipped      []Skipped `json:"skipped"`
	SkippedLines int       `json:"skipped_lines"`
}

// Merger gathers URLs in memory that follows the distinct ones alone.
type Merger struct {
	Result
	folder    Folder
	entries   *index
	spellings map[string]int // the index within its entry; nil unless they are wanted
}

// NewMerger returns an empty merger.
func NewMerger(folder Folder, spellings bool) *Merger {
	m := &Merger{Result: Result{URLs: []Entry{}, Skipped: []Skipped{}}, folder: folder, entries: newIndex()}
	if spellings {
		m.spellings = map[string]int{}
	}
	return m
}

// row is a URL, or a line that is skipped for a reason.
type row struct {
	urllist.Item
	reason string
}

// Merge adds a file. One goroutine reads it while this one folds.
func (m *Merger) Merge(reader urllist.Reader, name string, source io.Reader) (err error) {
	const batchBytes, rowBytes = 256 << 10, 128
	full, empty := make(chan []row, 4), make(chan []row, 4)
	for range cap(empty) {
		empty <- nil
	}
	batch, size := <-empty, 0
	send := func(r row) {
		if batch, size = append(batch, r), size+rowBytes+len(r.URL); size > batchBytes {
			full <- batch
			batch, size = <-empty, 0
		}
	}
	reader.Item = func(item urllist.Item) { send(row{Item: item}) }
	reader.Skip = func(file string, line int, reason string) { send(row{urllist.Item{File: file, Line: line}, reason}) }
	go func() {
		err = reader.Read(name, source)
		full <- batch
		close(full)
	}()
	before := m.Read
	for rows := range full {
		for i := range rows {
			m.add(&rows[i])
		}
		empty <- rows[:0]
	}
	if err == nil && m.Read == before {
		reader.Notice("warning: " + name + " holds no URL")
	}
	return err
}

func (m *Merger) add(item *row) {
	if item.reason != "" {
		m.skip(item.File, item.Line, item.reason)
		return
	}
	folded, err := m.folder.Fold(item.URL)
	if err != nil {
		m.skip(item.File, item.Line, err.Error())
		return
	}
	m.Read++
	i, seen := m.entries.add(folded.Key)
	if !seen {
		m.URLs = append(m.URLs, Entry{URL: folded.String(), FirstLine: item.Line, File: item.File})
	}
	e := &m.URLs[i]
	if e.Count++; m.spellings == nil {
		return
	}
	j, seen := m.spellings[item.URL]
	if !seen {
		j = len(e.Spellings)
		e.Spellings = append(e.Spellings, Spelling{URL: strings.Clone(item.URL), FirstLine: item.Line, File: item.File})
		m.spellings[e.Spellings[j].URL] = j
	}
	e.Spellings[j].Count++
}

func (m *Merger) skip(file string, line int, reason string) {
	if m.SkippedLines++; len(m.Skipped) < maxSkipped {
		m.Skipped = append(m.Skipped, Skipped{file, line, reason})
	}
}
