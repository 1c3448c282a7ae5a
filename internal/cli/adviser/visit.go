package adviser

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/origin/plan"
	"github.com/caddycanonical/caddy-canonical/internal/url/listed"
	"github.com/caddycanonical/caddy-canonical/internal/url/moved"
	"github.com/caddycanonical/caddy-canonical/internal/url/secret"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

const maxHops = 10

var (
	errSecret = errors.New("it may hold a one-time link")
	// inComment escapes what Caddy reads even in a comment: {$NAME}, and a backslash that joins two lines.
	inComment = strings.NewReplacer("{", "%7B", "}", "%7D", `\`, "%5C")
)

// visit is where a request ends.
type visit struct {
	hops int
	// served is the last address that the origin is asked for, and response its answer.
	// That is nil if it is not known, or if isLost reports that there is none.
	served   canon.URL
	response *page.Response
	isLost   bool
	// rules are those that fired on the way.
	rules     rules.Set
	conflicts []plan.Conflict
}

// visit follows a request to its end behind a policy, or without the handler if that is nil.
func (t *trial) visit(ctx context.Context, policy *rules.Policy, r rules.Request) visit {
	var v visit
	for ; v.hops <= maxHops; v.hops++ {
		v.served = r.URL
		if policy != nil {
			result := t.site.Plan(ctx, plan.Site{Policy: policy, VerifiesAll: true}, r)
			v.served, v.rules, v.conflicts = result.URL, v.rules|result.Rules, append(v.conflicts, result.Conflicts...)
			if result.Action == rules.Reject {
				break
			}
			if result.Action == rules.Redirect {
				r.URL, _ = weburl.Resolve(r.URL, result.Location)
				continue
			}
		}
		response, err := t.get(ctx, v.served)
		if err != nil {
			return v
		}
		next, redirects := response.Redirect()
		if !redirects {
			v.response = response
			return v
		}
		r.URL = next
	}
	v.isLost = true
	return v
}

// open is a browser's visit to an address.
func (t *trial) open(ctx context.Context, policy *rules.Policy, u canon.URL) visit {
	return t.visit(ctx, policy, rules.Request{Method: http.MethodGet, URL: u})
}

// get returns the origin's answer, unless that is a fault or the address looks secret.
func (t *trial) get(ctx context.Context, u canon.URL) (*page.Response, error) {
	if secret.MayBeIn(u.Target) {
		return nil, errSecret
	}
	r, err := t.site.Get(ctx, u, 0)
	if err == nil && page.IsFault(r.Status) {
		return nil, page.ErrFault
	}
	return r, err
}

// isIdentical reports whether two responses are the same page, say the same about it, and set the same cookies.
func (t *trial) isIdentical(ctx context.Context, a, b *page.Response) bool {
	if a == b {
		return true
	}
	again := func() *page.Response {
		second, _ := t.site.Get(ctx, a.URL, 1)
		return second
	}
	return a.Status == b.Status && saySame(a.Header, b.Header) && setSameCookies(a, b, again) && page.Compare(a, b, again) == page.Same
}

// saySame compares the headers that change what a browser, a crawler or a cache does with a page.
func saySame(a, b http.Header) bool {
	for _, name := range []string{"Content-Disposition", "Content-Language", "X-Robots-Tag", "X-Frame-Options", "Refresh"} {
		if !slices.Equal(a[name], b[name]) {
			return false
		}
	}
	forbidsStoring := func(h http.Header) bool { return strings.Contains(strings.Join(h["Cache-Control"], ","), "no-store") }
	return forbidsStoring(a) == forbidsStoring(b)
}

// setSameCookies lets a cookie differ only if it also does between two copies of a, as a new session's does.
func setSameCookies(a, b *page.Response, again func() *page.Response) bool {
	first, other := cookiesOf(a), cookiesOf(b)
	if maps.Equal(first, other) {
		return true
	}
	second := again()
	if second == nil || !slices.Equal(slices.Sorted(maps.Keys(first)), slices.Sorted(maps.Keys(other))) {
		return false
	}
	repeated := cookiesOf(second)
	for name, value := range first {
		if other[name] != value && repeated[name] == value {
			return false
		}
	}
	return true
}

func cookiesOf(r *page.Response) map[string]string {
	values := map[string]string{}
	for _, text := range r.Header["Set-Cookie"] {
		pair, _, _ := strings.Cut(text, ";")
		name, value, _ := strings.Cut(pair, "=")
		values[name] = value
	}
	return values
}

// HaveSameText reports whether two HTML pages have the same status, title and main text.
func HaveSameText(a, b *page.Response) bool {
	if a.Status != b.Status || !a.IsHTML() || !b.IsHTML() || a.Head().Title != b.Head().Title {
		return false
	}
	text := a.MainText()
	return text != "" && text == b.MainText()
}

// showsSame reports whether a reader would take two responses for one page: they
// are identical, or have the same title and main text.
func (t *trial) showsSame(ctx context.Context, a, b *page.Response) bool {
	if a == b || HaveSameText(a, b) {
		return true
	}
	// A feed or an API's answer that quotes its address is read by programs, to which each byte may matter.
	if a.OK() && !a.IsHTML() && !bytes.Equal(a.Body, b.Body) {
		again, err := t.site.Get(ctx, a.URL, 1)
		if err == nil && bytes.Equal(a.Body, again.Body) {
			return false
		}
	}
	return t.isIdentical(ctx, a, b)
}

// refreshTarget returns where a page sends browsers with a meta refresh, if it does.
func refreshTarget(r *page.Response) (canon.URL, bool) { return page.RefreshesTo(r.URL, r.Document()) }

// compile returns the policy that a draft would give the site.
func (t *trial) compile(d draft) (*rules.Policy, error) {
	policy, err := d.compile(t.InForce)
	if err != nil {
		return nil, err
	}
	return policy.WithLists(sitemapPaths(t.Listed))
}

// sitemapPaths is the [rules.Lists] of a trial: listed_form gets what the site's sitemaps list, and no page has moved.
type sitemapPaths []string

func (s sitemapPaths) Listed(_, indexNames []string) (*listed.Paths, error) {
	paths := listed.New(indexNames)
	paths.Add(s...)
	return paths, nil
}

func (sitemapPaths) Moved([]string, moved.Folding) (*moved.Table, error) { return nil, nil }
