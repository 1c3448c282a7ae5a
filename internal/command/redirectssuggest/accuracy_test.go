package redirectssuggest

import (
	"encoding/csv"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/testenv"
)

// score counts proposals against a key, in which a deleted page has no target.
type score struct {
	addresses, sure, sureAndRight, likely, likelyAndRight, offered int
	deleted, deletedAndNone, deletedAndSure                        int
}

func (s *score) add(r *Result, key map[string]string) {
	for _, p := range r.Pairs {
		want := key[p.Source]
		count := func(counter *int, holds bool) {
			if holds {
				*counter++
			}
		}
		s.addresses++
		count(&s.sure, p.Confidence == Sure)
		count(&s.sureAndRight, p.Confidence == Sure && p.Target == want)
		count(&s.likely, p.Confidence == Likely)
		count(&s.likelyAndRight, p.Confidence == Likely && p.Target == want)
		count(&s.offered, want != "" && (p.Target == want || slices.Contains(p.Alternatives, want)))
		count(&s.deleted, want == "")
		count(&s.deletedAndNone, want == "" && p.Confidence == None)
		count(&s.deletedAndSure, want == "" && p.Confidence == Sure)
	}
}

func percent(part, whole int) float64 { return 100 * float64(part) / float64(max(1, whole)) }

func (s score) String() string {
	return fmt.Sprintf("%d addresses: sure %.1f%% at precision %.1f%%, likely %.1f%% at %.1f%%, right page offered %.1f%%; of %d deleted, none %.1f%% and sure %.1f%%",
		s.addresses, percent(s.sure, s.addresses), percent(s.sureAndRight, s.sure), percent(s.likely, s.addresses), percent(s.likelyAndRight, s.likely),
		percent(s.offered, s.addresses-s.deleted), s.deleted, percent(s.deletedAndNone, s.deleted), percent(s.deletedAndSure, s.deleted))
}

// deleteQuarter returns a key without a quarter of its targets, and those targets.
func deleteQuarter(key map[string]string, seed uint64) (rest map[string]string, deleted []string) {
	targets := slices.Compact(slices.Sorted(maps.Values(key)))
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(targets), func(i, j int) { targets[i], targets[j] = targets[j], targets[i] })
	rest, deleted = maps.Clone(key), targets[:len(targets)/4]
	maps.DeleteFunc(rest, func(_, target string) bool { return slices.Contains(deleted, target) })
	return rest, deleted
}

// The key of each site is the redirects that its maintainers wrote.
func TestAccuracyOnRealMigrations(t *testing.T) {
	t.Parallel()
	var whole, thinned score
	for _, name := range []string{"cert-manager", "flux", "hugo"} {
		lines := func(file string) []string { return testenv.Lines(t, path.Join("migrations", name, file)) }
		key := map[string]string{}
		for _, line := range lines("key.tsv") {
			source, target, _ := strings.Cut(line, "\t")
			key[source] = target
		}
		old, pages := strings.Join(lines("old.txt"), "\n"), lines("new.txt")
		var own score
		r := suggest(t, old, strings.Join(pages, "\n"))
		own.add(r, key)
		whole.add(r, key)
		t.Log(name, own)
		for seed := range uint64(10) {
			rest, deleted := deleteQuarter(key, seed)
			left := slices.DeleteFunc(slices.Clone(pages), func(page string) bool { return slices.Contains(deleted, page) })
			thinned.add(suggest(t, old, strings.Join(left, "\n")), rest)
		}
	}
	t.Log("all three", whole)
	t.Log("a quarter deleted, ten draws", thinned)
	if percent(whole.sure, whole.addresses) < 40 || percent(whole.sureAndRight, whole.sure) < 95 || percent(whole.offered, whole.addresses) < 75 {
		t.Errorf("below 40%% sure at a precision of 95%%, or 75%% offered: %v", whole)
	}
	if percent(thinned.sureAndRight, thinned.sure) < 90 {
		t.Errorf("with deleted pages: %v", thinned)
	}
}

// SQLite's documentation moves to numbered addresses, so that only its real titles can pair the pages.
func TestAccuracyOnAWholeSiteWithTitles(t *testing.T) {
	t.Parallel()
	docs := os.DirFS(testenv.SQLiteDocs(t))
	key, titles := map[string]string{}, map[string]string{}
	err := fs.WalkDir(docs, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".html" {
			return err
		}
		body, err := fs.ReadFile(docs, name)
		key["/"+name], titles["/"+name] = fmt.Sprintf("/node/%d/", 70000+len(key)), (&page.Response{Body: body}).Head().Title
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	thinned, _ := deleteQuarter(key, 1)
	for how, key := range map[string]map[string]string{"whole": key, "a quarter deleted": thinned} {
		before, after := [][]string{{"url", "title"}}, [][]string{{"url", "title"}}
		for _, source := range slices.Sorted(maps.Keys(titles)) {
			before = append(before, []string{source, titles[source]})
			if key[source] != "" {
				after = append(after, []string{key[source], titles[source] + " | The New Docs"})
			}
		}
		var s score
		s.add(suggest(t, table(t, before), table(t, after)), key)
		t.Log(how, s)
		if percent(s.sure, s.addresses-s.deleted) < 80 || percent(s.sureAndRight, s.sure) < 99 {
			t.Errorf("%s: %v", how, s)
		}
	}
}

func table(tb testing.TB, rows [][]string) string {
	var text strings.Builder
	if err := csv.NewWriter(&text).WriteAll(rows); err != nil {
		tb.Fatal(err)
	}
	return text.String()
}
