package known

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/caddycanonical/caddy-canonical/internal/format/sitemap"
	"github.com/caddycanonical/caddy-canonical/internal/url/route"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

const (
	// maxHosts and maxPaths bound what is kept for all hosts together. A host
	// past either has no list, so the guard serves it.
	maxHosts = 1000
	maxPaths = 10_000_000
	// strayPause is how long new hosts wait after one that brought no new list. Any
	// client can send any Host, which must not have the sitemaps fetched again and again.
	strayPause = time.Second
)

// Fetch returns the body of the origin's 200 answer for a path, which may have
// a query. For any other answer it returns an error.
type Fetch func(target string) (io.ReadCloser, error)

// OriginSitemaps holds what the origin's sitemaps list. Each site has its own
// list, since one handler may stand before many. Hosts that give the same sitemap are one site.
//
// Its owner calls [OriginSitemaps.Claim] for each request, and where that says
// so, [OriginSitemaps.Read] in the background.
type OriginSitemaps struct {
	policy     *rules.Policy
	targets    []string
	hasOneSite bool

	hosts  atomic.Pointer[map[string]*hostList] // replaced whole, so that requests take no lock
	adding sync.Mutex
	// newHostsWaitUntil is on the clock. New hosts are read one at a time.
	newHostsWaitUntil atomic.Int64
}

type hostList struct {
	Schedule
	list atomic.Pointer[siteList] // nil until a reading has succeeded
	// isNew belongs to whoever has claimed the reading.
	isNew bool
}

// siteList is one reading of a site's sitemaps.
type siteList struct {
	paths *route.Set
	// identity is a hash of the files that sitemap_url names, or 0 if those name no host.
	identity uint64
	readAt   time.Time
}

func (o *OriginSitemaps) all() map[string]*hostList {
	if hosts := o.hosts.Load(); hosts != nil {
		return *hosts
	}
	return nil
}

// nameOf returns the name under which a host's list is kept. A policy with a declared host has one site.
func (o *OriginSitemaps) nameOf(host string) string {
	if o.hasOneSite {
		return ""
	}
	return weburl.HostName(host)
}

func (o *OriginSitemaps) listed(host string) *route.Set {
	if h := o.all()[o.nameOf(host)]; h != nil {
		if list := h.list.Load(); list != nil {
			return list.paths
		}
	}
	return nil
}

// Claim reports whether a host's sitemaps are due to be read. Only one caller
// gets true, and must call [OriginSitemaps.Read]. For a host that it has seen
// it takes no lock and allocates nothing.
func (o *OriginSitemaps) Claim(host string) bool {
	name := o.nameOf(host)
	h := o.all()[name]
	if h == nil && o.newHostsWaitUntil.Load() <= clock() {
		h = o.addHost(name)
	}
	return h != nil && h.Claim()
}

// addHost makes room by forgetting hosts whose lists have run out, since nobody
// has asked for them since. It returns nil if there is no room, or it is not this host's turn.
func (o *OriginSitemaps) addHost(name string) *hostList {
	o.adding.Lock()
	defer o.adding.Unlock()
	old, now := o.all(), clock()
	if old[name] != nil || o.newHostsWaitUntil.Load() > now {
		return old[name]
	}
	hosts := map[string]*hostList{}
	maps.Copy(hosts, old)
	if len(hosts) >= maxHosts {
		maps.DeleteFunc(hosts, func(_ string, h *hostList) bool { return h.due.Load() <= now })
	}
	if len(hosts) >= maxHosts {
		o.newHostsWaitUntil.Store(now + int64(strayPause))
		return nil
	}
	h := &hostList{isNew: true}
	hosts[strings.Clone(name)] = h
	o.newHostsWaitUntil.Store(beingRead)
	o.hosts.Store(&hosts)
	return h
}

// Read reads a claimed host's sitemaps, and the parts of any index among them.
// They are due again after life. If anything fails, the last good list stays.
func (o *OriginSitemaps) Read(host string, life time.Duration, fetch Fetch) error {
	h := o.all()[o.nameOf(host)]
	if h == nil {
		return nil
	}
	pause := strayPause
	if h.isNew {
		h.isNew = false
		defer func() { o.newHostsWaitUntil.Store(clock() + int64(pause)) }()
	}
	err := h.Run(life, fetch, func(fetch Fetch) error {
		list, isShared, err := o.readSite(h, life, fetch)
		if err != nil {
			return err
		}
		h.list.Store(list)
		if !isShared {
			pause = 0
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("sitemap_url: %w", err)
	}
	return nil
}

// readSite spares the parts of an index that another host has given within its life, byte for byte.
func (o *OriginSitemaps) readSite(own *hostList, life time.Duration, fetch Fetch) (list *siteList, isShared bool, err error) {
	list = &siteList{readAt: time.Now()}
	bodies := make([][]byte, len(o.targets))
	for i, target := range o.targets {
		bodies[i], err = fetchWhole(fetch, target)
		if err != nil {
			return nil, false, fmt.Errorf("%s: %w", target, err)
		}
	}
	if all := bytes.Join(bodies, nil); bytes.Contains(all, []byte("://")) {
		list.identity = xxhash.Sum64(all)
	}
	others := o.listsBeside(own)
	total := 0
	for other := range others {
		if list.identity != 0 && other.identity == list.identity && time.Since(other.readAt) < life {
			return other, true, nil
		}
		total += other.paths.Paths()
	}

	l := newLoader(o.policy)
	for i, target := range o.targets {
		if err := sitemap.EachPath(target, bytes.NewReader(bodies[i]), sitemap.Origin(fetch), l.addPath); err != nil {
			return nil, false, err
		}
	}
	switch {
	case l.set.Empty():
		return nil, false, fmt.Errorf("%s lists no page", strings.Join(o.targets, ", "))
	case total+l.set.Paths() > maxPaths:
		return nil, false, errors.New("the sitemaps of all hosts list more than 10 million paths: name them with routes instead")
	}
	list.paths = l.set
	return list, false, nil
}

// listsBeside returns the distinct lists of the other hosts.
func (o *OriginSitemaps) listsBeside(own *hostList) map[*siteList]bool {
	lists := map[*siteList]bool{}
	for _, h := range o.all() {
		if list := h.list.Load(); h != own && list != nil {
			lists[list] = true
		}
	}
	return lists
}
