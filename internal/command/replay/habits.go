package replay

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

var (
	tracking = match.MustNames("preset:tracking")
	session  = match.MustNames("preset:session")
)

// twins counts the things that were seen in two forms. It remembers only the first so many.
type twins struct {
	first map[uint64]uint64
	found int64
}

func (t *twins) add(thing, form uint64) {
	const counted, most = 0, 200_000
	switch first, seen := t.first[thing]; {
	case t.first == nil:
		t.first = map[uint64]uint64{thing: form}
	case !seen && len(t.first) < most:
		t.first[thing] = form
	case seen && first != form && first != counted:
		t.first[thing] = counted
		t.found++
	}
}

// habits gathers the evidence for rules that the policy may lack.
type habits struct {
	withSlash, withoutSlash, indexes, tagged, sessions, http, https int64
	slashes, endings, cases, orders                                 twins
	hosts                                                           map[string]*int64
}

func (h *habits) add(v *visit) {
	path, query, _ := strings.Cut(v.asked.Target, "?")
	if query != "" {
		h.tagged += int64(min(1, tracking.Count(query)))
		h.sessions += int64(min(1, session.Count(query)))
	}
	if !v.answered() {
		return
	}
	h.addSite(v)
	file, isPage := v.policy.IsFile(path)
	slash := strings.HasSuffix(path, "/")
	switch {
	case path == "/":
	case slash:
		h.withSlash++
	case !file:
		h.withoutSlash++
	case strings.HasSuffix(path, "/index.html"), strings.HasSuffix(path, "/index.htm"):
		h.indexes++
	}
	if v.newSpelling == 0 && v.newResource == 0 || file && !isPage {
		return
	}
	host, stem := mix(0, v.asked.Host), strings.TrimSuffix(path, "/")
	sized := host + uint64(v.Bytes) // another case or ending is often another page, so the sizes must agree too
	if !file {
		h.slashes.add(mix(host, stem), uint64(len(path)))
		h.cases.add(mix(sized, strings.ToLower(stem)), mix(0, stem))
	}
	h.endings.add(mix(sized, strings.TrimSuffix(stem, ".html")), uint64(1+len(stem)))
	if strings.Contains(query, "&") {
		anyOrder := mix(host, path)
		for pair := range strings.SplitSeq(query, "&") {
			anyOrder += hashPair(pair)
		}
		h.orders.add(anyOrder, mix(0, query))
	}
}

// addSite counts what the log says of scheme and host.
func (h *habits) addSite(v *visit) {
	if v.Host == "" {
		return
	}
	if v.asked.Scheme == "https" {
		h.https++
	} else {
		h.http++
	}
	name := weburl.HostName(v.asked.Host)
	if h.hosts == nil {
		h.hosts = map[string]*int64{}
	}
	if h.hosts[name] == nil && len(h.hosts) < kept {
		h.hosts[keep(name)] = new(int64)
	}
	if n := h.hosts[name]; n != nil {
		*n++
	}
}

// suggest returns the Caddyfile lines that the traffic speaks for and the policy lacks.
func (h *habits) suggest(active rules.Set, spaces []Space) (lines, guard []string) {
	add := func(has rules.Set, n int64, line, why string) {
		if active&has == 0 && n > 0 {
			lines = append(lines, fmt.Sprintf("%s # %s: %s", line, why, report.Count(n).Text))
		}
	}
	if h.https > 0 {
		add(rules.Scheme, h.http, "scheme https", "requests answered over plain HTTP")
	}
	hosts := slices.SortedFunc(maps.Keys(h.hosts), func(a, b string) int { return cmp.Or(cmp.Compare(*h.hosts[b], *h.hosts[a]), cmp.Compare(a, b)) })
	// Unlike host, www cannot send another site of the same log to this one.
	if len(hosts) > 1 && h.hosts[web.WWWTwin(hosts[0])] != nil {
		line := map[bool]string{true: "www add", false: "www remove"}[strings.HasPrefix(hosts[0], "www.")]
		add(rules.Host|rules.WWW, *h.hosts[web.WWWTwin(hosts[0])], line, "requests answered on the other name")
	}
	slash := map[bool]string{true: "add", false: "remove"}[h.withSlash >= h.withoutSlash]
	add(rules.LowercasePath, h.cases.found, "lowercase_path", "paths answered in two letter cases")
	add(rules.StripIndex, h.indexes, "strip_index", "requests for an index file")
	add(rules.StripExtension, h.endings.found, "strip_extension", "paths answered with and without .html")
	add(rules.TrailingSlash, h.slashes.found, "trailing_slash "+slash, "paths answered with and without a slash")
	add(rules.IgnoreParams|rules.DropParams|rules.KeepParams, h.tagged, "ignore_params preset:tracking", "requests with tracking parameters")
	add(rules.DropParams|rules.KeepParams, h.sessions, "drop_params preset:session", "only if sessions use cookies; requests with a session ID")
	add(rules.SortParams, h.orders.found, "sort_params", "queries seen in two orders")
	if active&rules.Guard != 0 {
		return lines, nil
	}
	var filters []string
	for _, space := range spaces {
		if filters = append(filters, space.filters...); space.Kind != "parameter" {
			guard = []string{"# A single-page app must name its deep links here, with routes or sitemap."}
		}
	}
	if slices.Sort(filters); len(filters) > 0 {
		guard = append(guard, "facets 1 "+strings.Join(slices.Compact(filters), " "))
	}
	return lines, guard
}
