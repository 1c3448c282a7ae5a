package sitemap

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

// endless repeats a text for ever, and counts what was read of it.
type endless struct {
	text string
	read int
}

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = e.text[(e.read+i)%len(e.text)]
	}
	e.read += len(p)
	return len(p), nil
}

// finalProblem returns a visitor that keeps the code of the problem that ends a file.
func finalProblem(code *string) Visitor {
	return Visitor{Detailed: true, Entry: func(string, Entry) error { return nil }, Problem: func(p *Problem) error {
		if p.Final {
			*code = p.Code
		}
		return nil
	}}
}

func TestAFloodIsRefusedEarly(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ start, flood, code string }{
		{"<url", ` a="1"`, "too_large"},
		{"<url><loc>", "&", "too_large"},
		{"<url><loc>", "&<!---->", "xml_syntax"},
		{"<url><loc>", "<![CDATA[" + strings.Repeat("a", 100) + "]]>", "too_large"},
		{"<url><loc>/a</loc>", "<image:image/>", "too_large"},
		{"", "<url><loc>" + strings.Repeat("&", 5000) + "</loc></url>", "xml_syntax"},
		{"", "<url" + strings.Repeat(` a="1"`, 500) + "/>", "xml_syntax"},
		{"", "<url/>", "xml_syntax"},
	} {
		var code string
		flood := &endless{text: c.flood}
		err := Read("a.xml", io.MultiReader(strings.NewReader(open+c.start), flood), finalProblem(&code))
		if err != nil || code != c.code || flood.read > 2*maxToken {
			t.Errorf("%.30q: got %q and %v after %d bytes", c.flood, code, err, flood.read)
		}
	}
}

// endlessIndexes is a site on which every sitemap is an index of new ones.
type endlessIndexes struct{ opened int }

func (*endlessIndexes) Locate(_, loc string) (string, error) { return loc, nil }

func (e *endlessIndexes) Open(name string) (io.ReadCloser, error) {
	e.opened++
	text := `<sitemapindex xmlns="` + Namespace + `">`
	for i := range 100 {
		text += fmt.Sprintf("<sitemap><loc>%s/%d</loc></sitemap>", name, i)
	}
	return io.NopCloser(strings.NewReader(text + "</sitemapindex>")), nil
}

func TestIndexesWithoutEndAreLeft(t *testing.T) {
	t.Parallel()
	var code string
	site := &endlessIndexes{}
	top, _ := site.Open("/top")
	if err := Walk("/top", top, site, finalProblem(&code)); err != nil || code != "index_loop" || site.opened != maxNesting+1 {
		t.Errorf("got %q and %v after %d files", code, err, site.opened)
	}
}
