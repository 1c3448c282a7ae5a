package missing

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
)

func at(path string) canon.URL { return canon.URL{Scheme: "https", Host: "example.com", Target: path} }

// site answers a path with a status, and a Location or a body.
type site func(path string) (int, string)

func (s site) fetch(_ context.Context, u canon.URL) (*page.Response, error) {
	status, text := s(u.Target)
	return &page.Response{URL: u, Status: status, Header: http.Header{"Content-Type": {"text/html"}, "Location": {text}}, Body: []byte(text)}, nil
}

func TestScopeIsTheFirstFolder(t *testing.T) {
	for path, want := range map[string]string{
		"/": "", "/admin": "", "/admin/": "", "/assets/a": "/assets", "/a/b/c/?x=/": "/a", "/../a": "", "/a81fK20dLq93mZx7Pw45/a": "",
	} {
		if got := ScopeOf(at(path)).Base.Target; got != want {
			t.Errorf("%s: got %q", path, got)
		}
	}
}

func TestEachFormOfMissingIsLearned(t *testing.T) {
	onlyShallow := func(body string) site {
		return func(path string) (int, string) {
			if strings.Count(path, "/") > 2 {
				return 404, ""
			}
			return 200, body + path
		}
	}
	for name, c := range map[string]struct {
		site        site
		isRefusable bool
	}{
		"an object store":     {site: func(string) (int, string) { return 403, "" }},
		"a login page":        {site: func(path string) (int, string) { return 302, "/login?next=" + path }},
		"a shell":             {site: func(string) (int, string) { return 200, "<div id=app>" }, isRefusable: true},
		"a quoted path":       {site: func(path string) (int, string) { return 200, "<p>no " + path }, isRefusable: true},
		"an API's empty list": {site: func(string) (int, string) { return 200, "[]" }},
		"a search page":       {site: onlyShallow("<p>results for ")},
		"a streamed 404":      {site: onlyShallow(`<meta name=robots content=noindex>`), isRefusable: true},
	} {
		scope := ScopeOf(at("/docs/gone"))
		answer, err := scope.Learn(t.Context(), c.site.fetch)
		gone, _ := c.site.fetch(t.Context(), at("/docs/gone"))
		other := &page.Response{URL: at("/docs/real"), Status: 200, Header: gone.Header, Body: []byte("<p>a real page")}
		if err != nil || !answer.Matches(gone) || answer.Matches(other) || (answer.CatchAllFor(scope, "/docs/gone") != nil) != c.isRefusable {
			t.Errorf("%s: %+v, %v", name, answer, err)
		}
	}
}

func TestAFaultTeachesNothing(t *testing.T) {
	for _, status := range []int{500, 503, 429, 408} {
		_, err := ScopeOf(at("/")).Learn(t.Context(), site(func(string) (int, string) { return status, "" }).fetch)
		if !errors.Is(err, page.ErrFault) {
			t.Errorf("%d: %v", status, err)
		}
	}
}

func TestAnOriginThatAddsSlashesIsFollowed(t *testing.T) {
	s := site(func(path string) (int, string) {
		if !strings.HasSuffix(path, "/") {
			return 301, path + "/"
		}
		return 200, "shell"
	})
	answer, _ := ScopeOf(at("/")).Learn(t.Context(), s.fetch)
	shell, _ := s.fetch(t.Context(), at("/a/"))
	redirect, _ := s.fetch(t.Context(), at("/a"))
	if !answer.Matches(shell) || answer.Matches(redirect) {
		t.Errorf("got %+v", answer)
	}
}

func TestARouteForAShortPrefixIsNotTakenForTheCatchAll(t *testing.T) {
	origin := site(func(path string) (int, string) {
		if strings.HasPrefix(path, "/v") {
			return http.StatusOK, "<html>the viewer</html>"
		}
		return http.StatusNotFound, ""
	})
	for range 500 {
		fetch := func(ctx context.Context, u canon.URL) (*page.Response, error) {
			r, err := origin.fetch(ctx, u)
			if r.Status == http.StatusOK {
				t.Errorf("the random name %s met the route", u.Target)
			}
			return r, err
		}
		if answer, err := ScopeOf(at("/about")).Learn(t.Context(), fetch); err != nil || !answer.IsPlain() {
			t.Fatalf("got %+v, %v", answer, err)
		}
	}
}
