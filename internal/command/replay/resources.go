package replay

import (
	"cmp"
	"slices"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/topk"
)

const (
	shownSpellings = 4
	shownReferrers = 3
	maxShown       = 400 // bytes of each
)

// Resource is one canonical URL that was reached under other spellings.
type Resource struct {
	URL       string `json:"url"`
	Spellings int64  `json:"spellings"`
	// Requests counts those for its other spellings.
	Requests  int64    `json:"requests"`
	Examples  []string `json:"examples"`
	Referrers []Tally  `json:"referrers"`
}

// Tally is a text with how often it came, at least.
type Tally struct {
	Text  string `json:"url"`
	Count int64  `json:"requests"`
}

// resources keeps the URLs with most spellings, by their hashes.
type resources struct {
	top *topk.Counter[uint64, Resource]
}

func newResources() resources { return resources{topk.New[uint64, Resource](kept)} }

func (r *resources) add(v *visit, key uint64) {
	entry := r.top.Get(key)
	if v.newSpelling > 0 {
		entry = r.top.Add(key, nil)
		if entry.Count == 1 {
			entry.Value.URL = v.shown(v.upstream)
		}
		entry.Value.Spellings += v.newSpelling
		if len(entry.Value.Examples) < shownSpellings {
			entry.Value.Examples = append(entry.Value.Examples, v.shown(v.asked))
		}
	}
	if entry == nil {
		return
	}
	entry.Value.Requests++
	entry.Value.addReferrer(v.Referrer)
}

// shown leaves out a scheme and host that the log did not give.
func (v *visit) shown(u canon.URL) string {
	text := u.Target
	if v.Host != "" || u.Host != v.asked.Host || u.Scheme != v.asked.Scheme {
		text = u.String()
	}
	return keep(text[:min(len(text), maxShown)])
}

// addReferrer keeps the first ones, and lets the last place go to each newcomer.
func (r *Resource) addReferrer(referrer string) {
	if referrer == "" || referrer == "-" {
		return
	}
	referrer = referrer[:min(len(referrer), maxShown)]
	i := slices.IndexFunc(r.Referrers, func(t Tally) bool { return t.Text == referrer })
	if i < 0 {
		i = min(len(r.Referrers), 2*shownReferrers)
		r.Referrers = append(r.Referrers[:i], Tally{Text: keep(referrer)})
	}
	r.Referrers[i].Count++
	for ; i > 0 && r.Referrers[i].Count > r.Referrers[i-1].Count; i-- {
		r.Referrers[i], r.Referrers[i-1] = r.Referrers[i-1], r.Referrers[i]
	}
}

// list counts the canonical spelling too, where it was asked for.
func (r *resources) list(asked *distinct) []Resource {
	list := []Resource{}
	for _, entry := range r.top.Sorted() {
		resource := entry.Value
		if asked.has(entry.Key) {
			resource.Spellings++
		}
		resource.Referrers = append([]Tally{}, resource.Referrers[:min(shownReferrers, len(resource.Referrers))]...)
		list = append(list, resource)
	}
	slices.SortStableFunc(list, func(a, b Resource) int {
		return cmp.Or(cmp.Compare(b.Spellings, a.Spellings), cmp.Compare(b.Requests, a.Requests))
	})
	return list[:min(listed, len(list))]
}
