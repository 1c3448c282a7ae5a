package urllist

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/format/input"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// Crawled is what a crawler's export says about one address. The zero value says nothing.
type Crawled struct {
	// Status is the HTTP status, or 0 if the row gives none.
	Status int
	// NoAnswer reports that the export has statuses and this row has none, or 0:
	// the address was blocked, timed out or was never requested.
	NoAnswer bool
	// Type is the media type, or a word such as "image", in lower case.
	Type string
	// NotIndexable reports that some column keeps the address out of the index.
	NotIndexable bool
	// Canonical is the page's rel=canonical, if that names another address.
	Canonical string
	// Unlinked reports that the export counts the links to each address, and has none to this one.
	Unlinked bool
	// CatchAll reports that audit found the page to be the one that any unknown path gets.
	CatchAll bool
}

// WhyNoPage returns a finding's code and a reason if the export says that the
// address is no page to index. Both are empty for a page, and for a nil c.
func (c *Crawled) WhyNoPage() (code, reason string) {
	switch {
	case c == nil:
		return "", ""
	case c.Status/100 == 3 && c.Status != 304:
		return "redirects", fmt.Sprint("it redirects with ", c.Status)
	case c.Status >= 400:
		return "broken", fmt.Sprint("it answers ", c.Status)
	case c.NoAnswer:
		return "not_checked", "it was not requested, or gave no answer"
	case c.Type != "" && !strings.Contains(c.Type, "html"):
		return "not_a_page", fmt.Sprintf("its type is %.80s", c.Type)
	case c.Canonical != "":
		return "canonical_mismatch", fmt.Sprintf("it names %.500s as its canonical URL", c.Canonical)
	case c.NotIndexable:
		return "noindex", "it is not indexable"
	}
	return "", ""
}

// Exports come in every language, so a column is known by what it holds. Its
// heading decides where the contents could be something else.
var (
	statusHeading = regexp.MustCompile(`(?i)stat(?:us|ut|o\b)|estado|http|response|code|código|kod|статус|код|ステータス|状态|상태`)
	statusCell    = regexp.MustCompile(`^(0|[1-5]\d\d)(?:[.,]0+)?(?: [-(\pL].*)?$`)
	commonStatus  = regexp.MustCompile(`^(?:0|20[046]|30[123478]|40[013458]|41[08]|429|451|50[0234]|52\d)\b`)

	typeCell = regexp.MustCompile(`(?i)^(?:(?:text|image|application|video|audio|font)/[\w.+-]+(?: ?;.*)?|html|css|javascript|image|pdf|font)$`)

	indexable    = `(?:indexable|indexierbar|indexeerbaar|index[aá]vel|indicizzabile|indeksowaln\pL+|inde(?:x|ks)erbar|индексиру\pL+|可索引|可编入索引|インデックス(?:登録)?可能?)`
	indexableYes = regexp.MustCompile(`(?i)^` + indexable + `$`)
	indexableNo  = regexp.MustCompile(`(?i)^(?:(?:no[nt]?|nicht|nie?t?|n[aã]o|ej|ikke|не|不)[- ]?` + indexable + `|インデックス(?:登録)?不可能?)$`)
	// The heading of a column of yes and no.
	indexableHeading = regexp.MustCompile(`(?i)indexab|indexierbar|indexeerbaar|indicizzabil|indeksowaln|индексируем`)
	noindexHeading   = regexp.MustCompile(`(?i)no[- _]?index|no[nt][- _]?indexab`)
	yesCell          = regexp.MustCompile(`(?i)^(?:yes|y|true|1|ja|wahr|oui|vrai|s[ií]m?|sì|verdadero|vero|tak|да)$`)
	noCell           = regexp.MustCompile(`(?i)^(?:no|n|false|0|nein|nee|falsch|non|faux|n[aã]o|falso|nie|нет)$`)
	robotsHeading    = regexp.MustCompile(`(?i)robots`)
	noindexCell      = regexp.MustCompile(`(?i)(?:^|[, ])noindex\b|^none$`)

	// A "canonical form", which audit writes, is no statement by the page.
	canonicalHeading = regexp.MustCompile(`(?i)[ck]an[oóô]ni|канонич|正規|规范`)
	formHeading      = regexp.MustCompile(`(?i)form$`)
	inlinksHeading   = regexp.MustCompile(`(?i)^(?:no\. of (?:all )?|unique |internal )?(?:in[- _]?links|incoming (?:internal )?links|eingehende links|liens entrants|enlaces entrantes)$`)
	redirectHeading  = regexp.MustCompile(`(?i)redir|weiterleitung|umleitung`)
)

// crawlColumns says where a crawler's export has its facts. A missing column is -1.
type crawlColumns struct {
	status, mediaType, canonical, inlinks, reason int
	indexability                                  []indexColumn
}

// indexColumn is a column in which a cell that matches refuses the index.
type indexColumn struct {
	column  int
	refuses *regexp.Regexp
}

func (c *crawlColumns) isExport() bool {
	return c.status >= 0 || c.mediaType >= 0 || c.indexability != nil
}

func (t *table) findCrawlColumns() crawlColumns {
	c := crawlColumns{status: -1, mediaType: -1, canonical: -1, inlinks: -1, reason: slices.Index(t.header.cells, "reason")}
	for _, column := range t.allColumns() {
		heading := t.heading(column)
		if refuses := t.indexRefusal(column); refuses != nil {
			c.indexability = append(c.indexability, indexColumn{column, refuses})
		}
		switch {
		case c.status < 0 && statusHeading.MatchString(heading) && t.mostCells(column, isCommonStatus) && t.someCell(column, isNonZeroStatus):
			c.status = column
		case c.mediaType < 0 && t.mostCells(column, typeCell.MatchString) && t.someCell(column, isPageType):
			c.mediaType = column
		case c.canonical < 0 && canonicalHeading.MatchString(heading) && !formHeading.MatchString(heading) && !t.someCell(column, isNoAddress):
			c.canonical = column
		case c.inlinks < 0 && inlinksHeading.MatchString(heading):
			c.inlinks = column
		}
	}
	if c.status < 0 {
		c.status = t.findUnheadedStatus(c.isExport())
	}
	return c
}

// findUnheadedStatus returns a column of nothing but common statuses, 200 among
// them. A column of counts may have 200 and 0, so 0 needs other signs of an export.
func (t *table) findUnheadedStatus(isExport bool) int {
	isOK := func(cell string) bool { return strings.HasPrefix(cell, "200") }
	isOther := func(cell string) bool {
		return !isCommonStatus(cell) || cell == "0" && !isExport
	}
	return slices.IndexFunc(t.allColumns(), func(column int) bool {
		return t.someCell(column, isOK) && !t.someCell(column, isOther)
	})
}

// isCommonStatus keeps product codes and response times from being taken for statuses.
func isCommonStatus(cell string) bool {
	return statusCell.MatchString(cell) && commonStatus.MatchString(cell)
}

func isNonZeroStatus(cell string) bool { return isCommonStatus(cell) && cell[0] != '0' }

// isPageType keeps a column of categories, such as "Image" and "PDF", from being taken for types.
func isPageType(cell string) bool {
	return typeCell.MatchString(cell) && (strings.Contains(cell, "/") || strings.EqualFold(cell, "html"))
}

func isNoAddress(cell string) bool { return !hasScheme(cell) && !strings.HasPrefix(cell, "/") }

// indexRefusal returns what a cell that refuses the index looks like, or nil if
// the column is about something else.
func (t *table) indexRefusal(column int) *regexp.Regexp {
	heading := t.heading(column)
	inWords := func(cell string) bool { return indexableYes.MatchString(cell) || indexableNo.MatchString(cell) }
	yesOrNo := func(cell string) bool { return yesCell.MatchString(cell) || noCell.MatchString(cell) }
	switch {
	case t.mostCells(column, inWords):
		return indexableNo
	case noindexHeading.MatchString(heading) && t.mostCells(column, yesOrNo):
		return yesCell
	case indexableHeading.MatchString(heading) && t.mostCells(column, yesOrNo):
		return noCell
	case robotsHeading.MatchString(heading):
		return noindexCell
	}
	return nil
}

// useCrawlColumns makes the table give each row's facts, and says what it could not understand.
func (t *table) useCrawlColumns(c crawlColumns) {
	// The facts are about the crawled address, and not about where that points.
	pointsElsewhere := t.url == c.canonical || redirectHeading.MatchString(t.heading(t.url))
	if pointsElsewhere || !c.isExport() && c.canonical < 0 && c.inlinks < 0 {
		return
	}
	t.crawl = &c
	if c.status >= 0 && !statusHeading.MatchString(t.heading(c.status)) {
		t.Notice(fmt.Sprintf("%s: reading the column %s as HTTP statuses", t.name, t.describe([]int{c.status})))
	}
	unread := slices.IndexFunc(t.header.cells, indexableHeading.MatchString)
	if unread >= 0 && c.indexability == nil {
		t.Notice(fmt.Sprintf("warning: %s: the column %s is not understood, so pages that are not indexable may be taken for ones that are: write yes and no in it", t.name, t.describe([]int{unread})))
	}
}

func (c *crawlColumns) read(address string, cells []string) *Crawled {
	var facts Crawled
	if status := statusCell.FindStringSubmatch(input.CellAt(cells, c.status)); status != nil {
		facts.Status, _ = strconv.Atoi(status[1])
	}
	facts.NoAnswer = c.status >= 0 && facts.Status == 0
	facts.Unlinked = isZero(input.CellAt(cells, c.inlinks))
	facts.CatchAll = input.CellAt(cells, c.reason) == "catch-all"
	mediaType, _, _ := strings.Cut(input.CellAt(cells, c.mediaType), ";")
	facts.Type = strings.ToLower(trim(mediaType))
	for _, index := range c.indexability {
		facts.NotIndexable = facts.NotIndexable || index.refuses.MatchString(input.CellAt(cells, index.column))
	}
	if named := input.CellAt(cells, c.canonical); named != "" && !isSameAddress(address, named) {
		facts.Canonical = named
	}
	return &facts
}

// isZero also takes what a spreadsheet makes of 0, such as 0,00.
func isZero(cell string) bool {
	number, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	return err == nil && number == 0
}

// isSameAddress reports whether a reference names an address, which may be a bare path.
func isSameAddress(address, reference string) bool {
	if address == reference {
		return true
	}
	named, _ := canon.Parse(reference)
	own, _ := weburl.Resolve(cmp.Or(named, canon.URL{Scheme: "https", Host: "localhost", Target: "/"}), address)
	named, _ = weburl.Resolve(own, reference)
	return weburl.Respell(named) == weburl.Respell(own)
}
