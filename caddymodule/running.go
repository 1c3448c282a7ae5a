package caddymodule

import (
	"maps"
	"slices"
	"sync"

	"github.com/caddycanonical/caddy-canonical/internal/server/edge"
)

// These belong to the process, so that they outlast a reload.
var (
	process = edge.NewProcess()
	running = engines{set: map[*edge.Engine]struct{}{}}
)

// engines holds the handlers that are provisioned and not yet cleaned up.
type engines struct {
	mu  sync.Mutex
	set map[*edge.Engine]struct{}
}

func (e *engines) add(engine *edge.Engine) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.set[engine] = struct{}{}
}

func (e *engines) remove(engine *edge.Engine) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.set, engine)
}

func (e *engines) all() []*edge.Engine {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Collect(maps.Keys(e.set))
}
