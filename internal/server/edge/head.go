package edge

import (
	"net/http"
	"slices"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/server/cache"
	"github.com/caddycanonical/caddy-canonical/internal/server/hold"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// pageTag is what a page's rel=canonical names. Its Host is empty for a page that has none.
type pageTag struct{ canon.URL }

// Size implements [cache.Value].
func (t *pageTag) Size() int { return 64 + len(t.Host) + len(t.Target) }

// tagKey names one version of a page, by its URL and its validators. A page without
// validators may differ by client, so strangers and others do not share what was read of it.
func (f *facts) tagKey(u canon.URL, h http.Header) cache.Key {
	key := f.way.Key("page tag", u)
	key.Path, key.Other = u.Target, page.BareETag(h)+h.Get("Last-Modified")
	if client := (verify.Client{Header: f.asked.Header}); key.Other == "" && client.HasCredentials() {
		key.Other = "with credentials"
	}
	return key
}

// knownTag returns what this version of a page was seen to name, or nil.
func (f *facts) knownTag(u canon.URL, h http.Header) *canon.URL {
	value, _ := f.engine.prober.Cache.Get(f.tagKey(u, h))
	if tag, known := value.(*pageTag); known {
		return &tag.URL
	}
	return nil
}

func (f *facts) rememberTag(u canon.URL, h http.Header, named canon.URL) *canon.URL {
	tag := &pageTag{weburl.Clone(named)}
	f.engine.prober.Cache.Put(f.tagKey(u, h), tag, f.engine.prober.Life)
	return &tag.URL
}

// readingHead finds a page's canonical tag before the page goes on, for link_header and
// follow_canonical. One response in a cache life is held to the end of its head for that.
func (v *visit) readingHead(u canon.URL, send handler) handler {
	e, asked, policy := v.engine, &v.facts.asked, v.facts.site.Policy
	addsLink := e.addsHeaders && e.config.LinkHeader
	trial := v.trial
	followsTag := trial != nil && policy.Active()&rules.FollowCanonical != 0
	if !addsLink && !followsTag || asked.Method != http.MethodGet || policy.Exemption(asked.Request) != "" {
		return send
	}
	return func(w http.ResponseWriter) error {
		reading := headReading{facts: &v.facts, url: u, found: func(tag *canon.URL) {
			if followsTag {
				trial.tag = tag
			}
			if addsLink {
				addLinkHeader(w.Header(), u, e.config.Host, *tag)
			}
		}}
		held := hold.New(w, e.allowance, &v.facts.clock, reading.judge)
		defer held.Close()
		defer reading.stop()
		err := held.Run(send)
		if !held.Sent() && reading.reader != nil {
			reading.finish(held.Head) // the page has ended inside its head
		}
		return err
	}
}

// headReading holds one response until its tag is known.
type headReading struct {
	facts *facts
	url   canon.URL
	// found is called with the tag of an HTML page, before its header is sent.
	found  func(tag *canon.URL)
	reader *page.HeadReader
	// read is how much of the held body the reader has had.
	read int
}

func (r *headReading) judge(held *hold.Response) hold.Choice {
	if r.reader == nil {
		start := page.Response{Header: held.Head, Body: held.Body}
		switch {
		case held.Status != http.StatusOK:
			return hold.Release
		case len(held.Body) == 0 && len(held.Head["Content-Type"]) == 0:
			return hold.Keep // only its first bytes can tell whether it is HTML
		case !start.IsHTML():
			return hold.Release
		}
		if tag := r.facts.knownTag(r.url, held.Head); tag != nil {
			r.found(tag)
			return hold.Release
		}
		r.reader = page.NewHeadReader(r.url, held.Head)
		held.JudgeSize = r.reader.Size()
	}
	wantsMore := r.reader.Write(held.Body[r.read:])
	r.read = len(held.Body)
	if wantsMore {
		return hold.Keep
	}
	r.finish(held.Head)
	return hold.Release
}

func (r *headReading) finish(h http.Header) {
	head := r.reader.End()
	r.reader = nil
	r.found(r.facts.rememberTag(r.url, h, head.Canonical))
}

// stop frees the reader of a response that was released before the end of its head.
func (r *headReading) stop() {
	if r.reader != nil {
		r.reader.End()
	}
}

// addLinkHeader names a page's own URL as canonical, unless its tag or its origin says otherwise.
func addLinkHeader(h http.Header, served canon.URL, host string, tag canon.URL) {
	// Of the request's host, not even the port may reach a header that caches keep.
	own := canon.URL{Scheme: served.Scheme}
	own.Host, _, _ = canon.All.Host(own.Scheme, host)
	own.Target, _ = canon.Escape.Target(served.Target)
	if tag.Host == served.Host {
		tag.Host = own.Host // a relative tag was resolved against the request's host
	}
	agrees := tag.Host == "" || weburl.Respell(tag) == weburl.Respell(own) && tag.Target == own.Target
	if agrees && page.CanonicalHeader(h) == "" {
		h["Link"] = append(slices.Clip(h["Link"]), "<"+own.String()+`>; rel="canonical"`)
	}
}
