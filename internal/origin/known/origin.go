package known

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"time"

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
	// retryAfter is the longest wait after a reading that failed.
	retryAfter = 5 * time.Second
)

// Fetch returns the body of the origin's 200 answer for a path, which may have
// a query. For any other answer it returns an error.
type Fetch func(target string) (io.ReadCloser, error)

// OriginSitemaps holds what the origin's sitemaps list. Each host has its own
// list, since one handler may stand before many sites.
//
// Its owner calls [OriginSitemaps.Claim] for each request, and where that says
// so, [OriginSitemaps.Read] in the background.
type OriginSitemaps struct {
	policy  *rules.Policy
	targets []string

	hosts  atomic.Pointer[map[string]*hostList] // replaced whole, so that requests take no lock
	adding sync.Mutex
	// fullUntil spares a flood of new hosts the search for room, for a second after one that failed.
	fullUntil atomic.Int64
}

type hostList struct {
	paths atomic.Pointer[route.Set] // nil until a reading has succeeded
	due   atomic.Int64              // when to read again, on the clock, or beingRead
}

const beingRead = int64(1<<63 - 1)

var started = time.Now()

// clock returns nanoseconds on the monotonic clock.
func clock() int64 { return int64(time.Since(started)) }

func (o *OriginSitemaps) all() map[string]*hostList {
	if hosts := o.hosts.Load(); hosts != nil {
		return *hosts
	}
	return nil
}

func (o *OriginSitemaps) listed(host string) *route.Set {
	if list := o.all()[weburl.HostName(host)]; list != nil {
		return list.paths.Load()
	}
	return nil
}

// Claim reports whether a host's sitemaps are due to be read. Only one caller
// gets true, and must call [OriginSitemaps.Read]. For a host that it has seen
// it takes no lock and allocates nothing.
func (o *OriginSitemaps) Claim(host string) bool {
	name := weburl.HostName(host)
	list := o.all()[name]
	if list == nil && o.fullUntil.Load() <= clock() {
		list = o.addHost(name)
	}
	if list == nil {
		return false
	}
	due := list.due.Load()
	return due <= clock() && list.due.CompareAndSwap(due, beingRead)
}

// addHost makes room by forgetting hosts whose lists have run out, since nobody
// has asked for them since. It returns nil if there is no room.
func (o *OriginSitemaps) addHost(name string) *hostList {
	o.adding.Lock()
	defer o.adding.Unlock()
	old, now := o.all(), clock()
	if list := old[name]; list != nil {
		return list
	}
	hosts := map[string]*hostList{}
	maps.Copy(hosts, old)
	if len(hosts) >= maxHosts {
		maps.DeleteFunc(hosts, func(_ string, list *hostList) bool { return list.due.Load() <= now })
	}
	if len(hosts) >= maxHosts {
		o.fullUntil.Store(now + int64(time.Second))
		return nil
	}
	list := &hostList{}
	hosts[strings.Clone(name)] = list
	o.hosts.Store(&hosts)
	return list
}

// Read reads a claimed host's sitemaps, and the parts of any index among them.
// They are due again after life. If anything fails, the last good list stays.
func (o *OriginSitemaps) Read(host string, life time.Duration, fetch Fetch) error {
	list := o.all()[weburl.HostName(host)]
	if list == nil {
		return nil
	}
	wait := min(life, retryAfter)
	defer func() { list.due.Store(clock() + int64(wait)) }()
	paths, err := o.readAll(fetch)
	if err == nil && o.pathsBeside(list)+paths.Paths() > maxPaths {
		err = errors.New("the sitemaps of all hosts list more than 10 million paths: name them with routes instead")
	}
	if err != nil {
		return fmt.Errorf("sitemap_url: %w", err)
	}
	list.paths.Store(paths)
	wait = life
	return nil
}

func (o *OriginSitemaps) readAll(fetch Fetch) (*route.Set, error) {
	l := newLoader(o.policy)
	for _, target := range o.targets {
		body, err := fetch(target)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", target, err)
		}
		err = sitemap.EachPath(target, body, sitemap.Origin(fetch), l.addPath)
		body.Close()
		if err != nil {
			return nil, err
		}
	}
	if l.set.Empty() {
		return nil, fmt.Errorf("%s lists no page", strings.Join(o.targets, ", "))
	}
	return l.set, nil
}

func (o *OriginSitemaps) pathsBeside(own *hostList) int {
	total := 0
	for _, list := range o.all() {
		if paths := list.paths.Load(); list != own && paths != nil {
			total += paths.Paths()
		}
	}
	return total
}
