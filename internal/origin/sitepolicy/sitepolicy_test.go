package sitepolicy

import (
	"errors"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func urlset(paths ...string) string {
	return `<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc>https://example.com` +
		strings.Join(paths, "</loc></url><url><loc>https://example.com") + "</loc></url></urlset>"
}

func TestAPolicyWithoutFilesStaysAsItIs(t *testing.T) {
	t.Parallel()
	policy := compile(`"trailing_slash": "add", "redirects": ["missing"], "rule": {"redirects": "off"}`, "")
	s := must(Load(policy, nil))
	s.Watch(t.Context(), nil)
	if s.Policy() != policy || s.OriginPaths() != nil {
		t.Error("it was given lists")
	}
}

func TestListedFormReadsSitemapsAndLists(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write(filepath.Join(dir, "part.xml"), urlset("/About/", "/café"))
	for name, text := range map[string]string{
		"index.xml": `<sitemapindex xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><sitemap><loc>https://example.com/part.xml</loc></sitemap></sitemapindex>`,
		"list.txt":  "# pages\r\n/About/\r\nhttps://staging.example.com/caf%c3%a9?x\r\n",
		"list.csv":  "Title;URL\nAbout;/About/\nCafé;/café\n",
	} {
		policy := must(Read(compile(`"listed_form": [FILE]`, write(filepath.Join(dir, name), text)), nil))
		checkOutcomes(t, policy, "/about 308 /About/\n/CAF%C3%89/ 308 /caf%C3%A9\n/About/ pass")
	}
	for text, want := range map[string]string{urlset("/a")[:90]: "bad:1", "about\ncontact": "bad:1"} {
		if _, err := Read(compile(`"listed_form": [FILE]`, write(filepath.Join(dir, "bad"), text)), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestListedFormFromTheOrigin(t *testing.T) {
	t.Parallel()
	s := must(Load(compile(`"listed_form": ["url", "/index.xml"], "trailing_slash": "add"`, ""), nil))
	checkOutcomes(t, s.Policy(), "/about pass") // the list may yet spell it so
	origin := map[string]string{
		"/index.xml":    `<sitemapindex xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><sitemap><loc>https://example.com/part.xml?p=1</loc></sitemap></sitemapindex>`,
		"/part.xml?p=1": urlset("/about"),
	}
	fetch := func(target string) (io.ReadCloser, error) {
		if origin[target] == "" {
			return nil, errors.New("answers 404")
		}
		return io.NopCloser(strings.NewReader(origin[target])), nil
	}
	const outcomes = "/about pass\n/About/ 308 /about\n/other 308 /other/"
	if err := s.ReadOrigin(fetch); err != nil {
		t.Fatal(err)
	}
	checkOutcomes(t, s.Policy(), outcomes)
	delete(origin, "/part.xml?p=1")
	if err := s.ReadOrigin(fetch); err == nil {
		t.Error("a missing part went unnoticed")
	}
	checkOutcomes(t, s.Policy(), outcomes)
}

func TestTheLastGoodRedirectsStay(t *testing.T) {
	t.Parallel()
	name := write(filepath.Join(t.TempDir(), "_redirects"), "/a /first\n/* /index.html 200\n/b /c 302 Role=admin\n")
	synctest.Test(t, func(t *testing.T) {
		messages := make(chan string, 10)
		s := must(Load(compile(`"redirects": [FILE]`, name), func(message string) { messages <- message }))
		if got := <-messages; !strings.Contains(got, "_redirects:2 ") || !strings.Contains(got, "_redirects:3 ") || len(messages) > 0 {
			t.Errorf("the one warning is %q", got)
		}
		go s.Watch(t.Context(), func(err error) { messages <- err.Error() })
		for _, step := range []struct{ text, warning, location string }{
			{"/a /second\n", "", "/second"},
			{"/a /sec", "half-written", "/second"},
			{"/a", "no target", "/second"},
			{"", "is empty", "/second"},
			{"/a /b 301!\n/b /a 301!\n", "cycle", "/second"},
			{"/a /third", "", "/third"},
		} {
			write(name, step.text)
			time.Sleep(time.Minute + time.Millisecond) // so that no poll falls on a write
			warning := ""
			if len(messages) > 0 {
				warning = <-messages
			}
			if !strings.Contains(warning, step.warning) || step.warning == "" && warning != "" {
				t.Errorf("%q: got the warning %q, want %q", step.text, warning, step.warning)
			}
			checkOutcomes(t, s.Policy(), "/a 301 "+step.location)
		}
	})
}
