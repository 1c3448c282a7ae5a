package moved

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
)

// MaxPatterns is how many lines of a table may have a variable or a query in their source.
const MaxPatterns = 1_000_000

// Line is one line of a file, as it was written.
type Line struct {
	// Number counts from 1 in each file.
	Number int
	// Source is a path or an absolute URL. Its query holds the parameters that a
	// request must have.
	Source string
	Target string
	// Status is 0 for the policy's.
	Status int
	// Yields reports that the line gives way to a page that the origin serves at the source.
	Yields bool
}

// Unsupported is the error for a line that is well formed and cannot be
// honoured. Its text is the reason.
type Unsupported string

func (u Unsupported) Error() string { return string(u) }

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
	if !slices.Contains(statuses[:], line.Status) {
		if line.Status == 200 {
			return Unsupported("status 200 is a rewrite, which is the work of Caddy's rewrite, try_files or reverse_proxy")
		}
		return Unsupported(fmt.Sprintf("status %d is not one of 301, 302, 303, 307, 308, 404 and 410", line.Status))
	}
	source, err := parseSource(line.Source)
	if err != nil {
		return err
	}
	target, err := cleanTarget(line.Target, line.Status)
	if err != nil {
		return err
	}
	b.lastOrder = b.table.files[len(b.table.files)-1].before + line.Number
	e := entry{b.lastOrder, line.Status, line.Yields}
	host := HostName(source.Host)
	if strings.ContainsAny(source.Target, "*:?") || strings.Contains(target, "/:") {
		p, err := b.compile(e, host, source, target)
		if err != nil {
			return err
		}
		if len(p.conditions) > 0 || slices.ContainsFunc(p.sources, func(t template) bool { return len(t.variables()) > 0 }) {
			return b.addPattern(p)
		}
	}
	b.addRecord(record{e, host, b.folding.Path(source.Path()), target})
	return nil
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

func (b *Builder) compile(e entry, host string, source canon.URL, target string) (*pattern, error) {
	path, err := parseSourcePath(source.Path(), target)
	if err != nil {
		return nil, err
	}
	p := &pattern{entry: e, host: host, sources: path.spellings(b.folding.Path), conditions: parseConditions(source.Query())}
	if err := p.setTarget(target, path); err != nil {
		return nil, err
	}
	p.spareOwnTargets(b.folding.Path)
	return p, nil
}

func (b *Builder) addPattern(p *pattern) error {
	t := &b.table
	if len(t.patterns) == MaxPatterns {
		return fmt.Errorf("more than %d lines have a *, a placeholder or a query: split them among sites", MaxPatterns)
	}
	t.patterns = append(t.patterns, p)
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

var (
	startsWithHost   = regexp.MustCompile(`^[\pL\d-]+(?:\.[\pL\d-]+)*\.[A-Za-z]{2,}(?::\d+)?/`)
	startsWithScheme = regexp.MustCompile(`^[A-Za-z][A-Za-z\d+-]*:`)
	variableInHost   = regexp.MustCompile(`^(?i:https?:)?//[^/?#]*(?:\*|:[A-Za-z])`)
)

// IsAddress reports whether text is written like a source or a target.
func IsAddress(text string) bool {
	return strings.HasPrefix(text, "/") || strings.Contains(text, "://") && startsWithScheme.MatchString(text) || startsWithHost.MatchString(text)
}

// parseAddress reads a path or a URL, without its fragment. A path has no scheme or host.
func parseAddress(text string) (canon.URL, error) {
	if strings.HasPrefix(text, "/") && !strings.HasPrefix(text, "//") {
		text, _, _ = strings.Cut(text, "#")
		return canon.URL{Target: text}, nil
	}
	u, err := canon.Parse(text)
	switch {
	case err == nil && u.User != "":
		return u, errors.New("holds a user name: remove what stands before the @")
	case err == nil && !strings.Contains(u.Host, "*"):
		return u, nil
	case variableInHost.MatchString(text):
		return u, Unsupported("it has a variable in a host, and a request must never choose the host")
	case strings.HasPrefix(text, "//"):
		return parseAddress("https:" + text)
	case startsWithHost.MatchString(text):
		return parseAddress("https://" + text)
	case errors.Is(err, canon.ErrNotWebURL) && startsWithScheme.MatchString(text):
		return u, Unsupported("it has a URL that is not http or https")
	}
	return u, errors.New("is neither a path nor a URL: start it with / or https://")
}

// inRole names the text that a mistake is in. An [Unsupported] stays as it is.
func inRole(role, text string, err error) error {
	if _, unsupported := errors.AsType[Unsupported](err); unsupported {
		return err
	}
	return fmt.Errorf("the %s %.200q %w", role, text, err)
}

func parseSource(text string) (canon.URL, error) {
	if strings.Contains(text, "#") {
		return canon.URL{}, Unsupported("its source has a #fragment, which browsers never send")
	}
	u, err := parseAddress(text)
	if err != nil {
		return u, inRole("source", text, err)
	}
	u.Target, _ = canon.All.Target(u.Target)
	return u, nil
}

// cleanTarget returns a target that is safe in a header: a path or an absolute
// URL, with its fragment.
func cleanTarget(text string, status int) (string, error) {
	if status >= 400 && !strings.HasPrefix(text, "/") {
		return "", nil // the line only answers with its status
	}
	if text == "" {
		return "", errors.New("the line has no target: add one, or give it the status 410")
	}
	u, err := parseAddress(text)
	if err != nil {
		return "", inRole("target", text, err)
	}
	target, _ := (canon.Escape | canon.DotSegments).Target(u.Target)
	if u.Host != "" {
		host, _, _ := canon.All.Host(u.Scheme, u.Host)
		target = u.Scheme + "://" + host + target
	}
	if _, fragment, _ := strings.Cut(text, "#"); fragment != "" {
		escaped, _ := canon.Escape.Target("/?" + fragment)
		target += "#" + escaped[len("/?"):]
	}
	return target, nil
}

// Example returns a request that a line's source matches, with a sample for
// each variable. A source without a host gives a URL without one.
func Example(line Line) (u canon.URL, hasVariables bool, err error) {
	u, err = parseSource(line.Source)
	if err != nil || !strings.ContainsAny(u.Target, "*:") {
		return u, false, err
	}
	path, err := parseSourcePath(u.Path(), line.Target)
	written := u.Target
	query := strings.ReplaceAll(written[len(u.Path()):], "=:", "="+placeholderSample)
	u.Target = path.fill(sampleOf) + query
	return u, u.Target != written, err
}

// ShowSamples writes the samples in a URL that comes from an [Example] as a reader knows them.
func ShowSamples(target string) string {
	return strings.NewReplacer(splatSample, "*", placeholderSample, ":x").Replace(target)
}
