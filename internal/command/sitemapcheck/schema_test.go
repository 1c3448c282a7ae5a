package sitemapcheck

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/internal/testenv"
)

const validURLSet = `<?xml version="1.0" encoding="UTF-8"?>
<!-- a comment -->
<urlset NS>
<url><loc>~/a?b=1&amp;c=%20</loc><lastmod>2024-03-31T14:05:00+02:00</lastmod><changefreq>daily</changefreq><priority>0.5</priority></url>
<url><loc><![CDATA[~/b]]></loc><lastmod>2024-02-29</lastmod></url>
</urlset>
`

// insertions are put anywhere into a valid sitemap.
var insertions = append(strings.Fields(`< > & " ' % # [ ]]> -- : 0 9 . - Z é &#0; &nbsp; <x/> <url/> <loc/> <!--x--> <?x?> <?xml?> <!x> <a:b/> </url>
	<lastmod>2024-01-01</lastmod> <priority>1</priority> <changefreq>never</changefreq> <loc>~/c</loc>`),
	" ", "\x01", "\xff", ` a="b"`, ` xmlns=""`, ` xml:lang="en"`, `<x xmlns=""/>`)

// faultyTexts returns chosen faults, and then seeded random edits, most of which are faults.
func faultyTexts() []string {
	var texts []string
	for _, change := range [][2]string{
		{"T14:05:00", "T14:05"}, {"2024-02-29", "2024-02"}, {"2024-02-29", "2023-02-29"}, {"2024-02-29", "0000-02-29"}, {"2024-02-29", ""}, {"+02:00", "+15:00"},
		{"0.5", "5"}, {"0.5", "1e-1"}, {"0.5", "0,5"}, {"0.5", ""}, {"daily", "Daily"}, {"daily", " daily "}, {"~/b", "http://a.b/"}, {"~/b", "~/b?c[]=1"},
	} {
		texts = append(texts, strings.Replace(validURLSet, change[0], change[1], 1))
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range testenv.Scale(1500, 30_000) {
		text := whole(validURLSet)
		at := random.IntN(len(text))
		if random.IntN(2) == 0 {
			at += strings.IndexByte(text[at:], '>') + 1
		}
		if random.IntN(4) == 0 {
			texts = append(texts, text[:at]+text[min(len(text), at+1+random.IntN(3)):])
		} else {
			texts = append(texts, text[:at]+insertions[random.IntN(len(insertions))]+text[at:])
		}
	}
	return append(texts, "<urlset NS/>")
}

func TestWhateverXmllintRefusesHasAFinding(t *testing.T) {
	t.Parallel()
	texts := append([]string{validURLSet}, faultyTexts()...)
	names := make([]string, len(texts))
	dir := t.TempDir()
	for i, text := range texts {
		names[i] = fmt.Sprint(i, ".xml")
		if err := os.WriteFile(filepath.Join(dir, names[i]), []byte(whole(text)), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	schema, _ := filepath.Abs(testenv.Data(t, "sitemap-xsd/sitemap.xsd"))
	xmllint := exec.Command(testenv.Program(t, "xmllint"), append([]string{"--nonet", "--noout", "--schema", schema}, names...)...)
	xmllint.Dir = dir
	verdicts, _ := xmllint.CombinedOutput() // it fails, since most files do
	valid := map[string]bool{}
	for line := range strings.Lines(string(verdicts)) {
		if name, ok := strings.CutSuffix(line, " validates\n"); ok {
			valid[name] = true
		}
	}
	if got := outcome(t.Context(), t, &Checker{}, filepath.Join(dir, names[0])); got != "" || !valid[names[0]] || len(valid) > len(names)/2 {
		t.Fatalf("the valid sitemap gives %q, and xmllint takes %d of %d", got, len(valid), len(names))
	}
	for i, name := range names {
		if !valid[name] && outcome(t.Context(), t, &Checker{}, filepath.Join(dir, name)) == "" {
			t.Errorf("no finding in:\n%s", texts[i])
		}
	}
	t.Logf("xmllint refuses %d of %d files", len(names)-len(valid), len(names))
}
