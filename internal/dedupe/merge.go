package dedupe

import (
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/urllist"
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
	entries   map[string]int
	spellings map[string]int // the index within its entry; nil unless they are wanted
}

// NewMerger returns an empty merger.
func NewMerger(folder Folder, spellings bool) *Merger {
	m := &Merger{Result: Result{URLs: []Entry{}, Skipped: []Skipped{}}, folder: folder, entries: map[string]int{}}
	if spellings {
		m.spellings = map[string]int{}
	}
	return m
}

// Add counts a URL.
func (m *Merger) Add(item urllist.Item) {
	folded, err := m.folder.Fold(item.URL)
	if err != nil {
		m.Skip(item.File, item.Line, err.Error())
		return
	}
	m.Read++
	i, seen := m.entries[string(folded.Key)]
	if !seen {
		i = len(m.URLs)
		m.entries[string(folded.Key)] = i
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

// Skip notes a line that holds no web URL.
func (m *Merger) Skip(file string, line int, reason string) {
	if m.SkippedLines++; len(m.Skipped) < maxSkipped {
		m.Skipped = append(m.Skipped, Skipped{file, line, reason})
	}
}
