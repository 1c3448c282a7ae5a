package stats

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/format/livereport"
	"github.com/caddycanonical/caddy-canonical/internal/origin/learn"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// The bounds of what is learned. Further hosts share one list, whose host is "".
const (
	learnedHosts    = 16
	segmentsPerHost = 2000
)

var fileEndings, _ = match.ParseFiles(nil) // the built-in endings are valid

// refusedRoutes learns, for each host, the routes that would spare what the guard refuses.
type refusedRoutes struct {
	mu     sync.Mutex // its own, so that listing the routes holds up no redirect
	byHost map[string]*learn.Learner
}

// add leaves out files, since one that gets the catch-all is missing under any route.
func (r *refusedRoutes) add(u canon.URL) {
	path, _ := canon.All.Target(u.Path())
	if fileEndings.Kind(path) == match.AssetFile {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byHost == nil {
		r.byHost = map[string]*learn.Learner{}
	}
	byHost, host := r.byHost, weburl.HostName(u.Host)
	if byHost[host] == nil && (len(byHost) >= learnedHosts || len(host) > maxText) {
		host = ""
	}
	if byHost[host] == nil {
		byHost[strings.Clone(host)] = learn.New(segmentsPerHost)
	}
	byHost[host].Requested(path)
}

func (r *refusedRoutes) list() []livereport.Route {
	r.mu.Lock()
	defer r.mu.Unlock()
	list := []livereport.Route{}
	for _, host := range slices.Sorted(maps.Keys(r.byHost)) {
		routes, _ := r.byHost[host].Routes()
		for _, route := range routes {
			list = append(list, livereport.Route{Host: host, Pattern: route.Pattern, Requests: route.Requests, Example: route.Example})
		}
	}
	return list
}
