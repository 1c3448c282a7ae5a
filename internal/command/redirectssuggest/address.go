package redirectssuggest

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/cli/inventory"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

// address is a page, cut up for comparison.
type address struct {
	*inventory.Page
	// segments are those of the path and then the values of the query, each as
	// [joinWords] writes it. The last is the page's name, and the others are its folders.
	segments []string
	// path, folder and section are all segments, all but the last, and the first of
	// those, as [joinPath] writes them.
	path, folder, section string
	// nameWords and folderWords are the words of those segments.
	nameWords, folderWords []string
	// titleWords are those of the title, without the site's own name.
	titleWords []string
}

// maxSegments bounds the segments that are compared. The last ones are kept.
const maxSegments = 16

var (
	pageEnding = regexp.MustCompile(`(?i)\.(?:[sx]?html?|php\d?|aspx?|jsp|cfm|cgi|md)$`)
	indexName  = regexp.MustCompile(`(?i)^(?:_?index(?:\.\w+)?|(?:default|readme)\.\w+)$`)
	datedName  = regexp.MustCompile(`^(\d{4})-(\d\d)-(\d\d)-(.+)$`)
)

// newAddresses cuts up the pages of one site.
func newAddresses(pages []*inventory.Page) []*address {
	common := commonTitleParts(pages)
	all := make([]*address, len(pages))
	for i, p := range pages {
		a := &address{Page: p, titleWords: splitWords(ownTitle(p.Title, common))}
		for _, segment := range splitAddress(p) {
			a.folderWords = append(a.folderWords, a.nameWords...)
			a.nameWords = splitWords(segment)
			a.segments = append(a.segments, cmp.Or(joinWords(a.nameWords), segment))
		}
		folders := a.folders()
		a.path, a.folder, a.section = joinPath(a.segments), joinPath(folders), joinPath(folders[:min(1, len(folders))])
		all[i] = a
	}
	return all
}

// splitAddress returns the decoded segments of a path, without an index file or an
// ending such as ".html", and then the values of its query. A date in front of a
// name counts as folders, since blogs write it both ways.
func splitAddress(p *inventory.Page) []string {
	segments := strings.FieldsFunc(urlbyte.Decode(p.URL.Path()), func(c rune) bool { return c == '/' })
	if last := len(segments) - 1; last >= 0 {
		name := pageEnding.ReplaceAllString(segments[last], "")
		switch dated := datedName.FindStringSubmatch(name); {
		case indexName.MatchString(segments[last]):
			segments = segments[:last]
		case dated != nil:
			segments = append(segments[:last], dated[1:]...)
		case name != "":
			segments[last] = name
		}
	}
	for pair := range strings.SplitSeq(p.URL.Query(), "&") {
		name, value, _ := strings.Cut(pair, "=")
		text := urlbyte.Decode(strings.ReplaceAll(cmp.Or(value, name), "+", " "))
		segments = append(segments, strings.FieldsFunc(text, func(c rune) bool { return c == '/' })...)
	}
	return segments[max(0, len(segments)-maxSegments):]
}

// name returns the last segment with its slash. It is empty for the home page.
func (a *address) name() string { return a.path[len(a.folder):] }

// tail returns the last two segments, or all if there are fewer.
func (a *address) tail() string { return a.path[max(0, strings.LastIndexByte(a.folder, '/')):] }

func (a *address) folders() []string { return a.segments[:max(0, len(a.segments)-1)] }

func (a *address) title() string { return joinWords(a.titleWords) }

// slug returns the name without the long numbers that systems add as IDs. It is
// empty if fewer than two words remain, since so little names no page.
func (a *address) slug() string {
	words := slices.DeleteFunc(slices.Clone(a.nameWords), isID)
	if len(words) < 2 {
		return ""
	}
	return joinWords(words)
}

// isNumbered reports whether the name is nothing but numbers. Those of a page, a
// date or a record mean something else in another folder.
func (a *address) isNumbered() bool {
	return !slices.ContainsFunc(a.nameWords, func(word string) bool { return !isNumber(word) })
}

var year = regexp.MustCompile(`^(?:19|20)\d\d$`)

func isID(word string) bool { return isNumber(word) && len(word) >= 3 && !year.MatchString(word) }

// joinPath writes segments as a key, with a slash before each.
func joinPath(segments []string) string {
	if len(segments) == 0 {
		return ""
	}
	return "/" + strings.Join(segments, "/")
}

var titleSeparator = regexp.MustCompile(`\s+(?:[-–—|·•»«/~]|::)\s+|:\s+|\|`)

// commonTitleParts returns the parts that many of a site's titles share, such as "Acme" in "Prices | Acme".
func commonTitleParts(pages []*inventory.Page) map[string]bool {
	counts, titles := map[string]int{}, 0
	for _, p := range pages {
		if p.Title == "" {
			continue
		}
		titles++
		if parts := titleSeparator.Split(p.Title, -1); len(parts) > 1 {
			for _, part := range parts {
				counts[part]++
			}
		}
	}
	common := map[string]bool{}
	for part, count := range counts {
		if count >= 2 && 2*count > titles {
			common[part] = true
		}
	}
	return common
}

func ownTitle(title string, common map[string]bool) string {
	if title == "" {
		return ""
	}
	return strings.Join(slices.DeleteFunc(titleSeparator.Split(title, -1), func(part string) bool { return common[part] }), " ")
}
