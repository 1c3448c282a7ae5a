package adviser

import (
	"slices"
	"strconv"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/url/match"
)

// What a parameter's name says of its job.
var (
	pagerNames    = match.MustNames(strings.Fields("page* p pg pn pagina seite offset start skip from cursor after before")...)
	selectorNames = match.MustNames(strings.Fields("id title name slug action do view route controller module task")...)
	settingNames  = match.MustNames(strings.Fields("lang* locale hl currency country region unit* tz timezone sort* order* dir direction " +
		"limit size per_page format theme skin mode layout tab version")...)
)

func isPager(name string) bool {
	return pagerNames.Has(name) || strings.HasSuffix(strings.ToLower(name), "page")
}

func isFirstPage(pair string) bool {
	name, value, _ := strings.Cut(pair, "=")
	return isPager(name) && (value == "0" || value == "1")
}

// isSetting reports whether a name usually has a few values, of which one is the default.
func isSetting(name string) bool { return settingNames.Has(name) || selectorNames.Has(name) }

// MayFilter reports whether a parameter with these values may be a filter, which narrows a list. The
// others turn its pages or choose what is shown, and a page must stay indexed whatever those say.
func MayFilter(name string, values []string) bool {
	countsFromTwo := len(values) > 0
	for i := range values {
		countsFromTwo = countsFromTwo && slices.Contains(values, strconv.Itoa(i+2))
	}
	return !countsFromTwo && !isPager(name) && !SelectsPage(name)
}

// SelectsPage reports whether a name is one that applications use to choose a page or a view of it.
func SelectsPage(name string) bool { return selectorNames.Has(name) }
