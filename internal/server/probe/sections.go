package probe

import (
	"context"
	"strconv"
	"time"

	"github.com/caddycanonical/caddy-canonical/internal/origin/missing"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/server/cache"
)

// Section is what is known of the missing names in one scope.
type Section struct {
	// Answer is nil if Err says why it could not be learned.
	Answer  *missing.Answer
	Err     error
	Learned time.Time

	// sharedAs names the entry that holds an answer with a page. Thousands of
	// folders and tenants may have the same shell, which is then stored once.
	sharedAs uint64
	stored   *Section // the cached section that this one was filled in from
}

// Size implements [cache.Value].
func (s *Section) Size() int {
	if s.Answer == nil {
		return 200
	}
	return 80 + s.Answer.Size()
}

// SectionOf returns the section in a value from [Prober.Section]. For none, it is an empty one.
func SectionOf(value cache.Value) *Section {
	if s, ok := value.(*Section); ok {
		return s
	}
	return &Section{}
}

func sectionKey(e *Entrance, scope missing.Scope) cache.Key {
	key := e.Key("section", scope.Base)
	if scope.Slash {
		key.Other = "/"
	}
	return key
}

func sharedKey(name uint64) cache.Key {
	return cache.Key{Kind: "shared answer", Other: strconv.FormatUint(name, 36)}
}

// latestKey is where a host's most recent section with a page is kept.
func latestKey(scope missing.Scope) cache.Key {
	return cache.Key{Kind: "latest section", Host: scope.Base.Host}
}

// filledIn returns a cached section with its answer, or nil if that has been evicted.
func (p *Prober) filledIn(value cache.Value) *Section {
	stored, _ := value.(*Section)
	if stored == nil || stored.sharedAs == 0 {
		return stored
	}
	shared, _ := p.Cache.Get(sharedKey(stored.sharedAs))
	answer, ok := shared.(*missing.Answer)
	if !ok {
		return nil
	}
	return &Section{Answer: answer, Learned: stored.Learned, sharedAs: stored.sharedAs, stored: stored}
}

// cachedSection returns a scope's section or nil, and whether it is to be learned.
func (p *Prober) cachedSection(key cache.Key) (s *Section, learn bool) {
	value, learn := p.Lookup(key)
	s = p.filledIn(value)
	if s == nil && value != nil {
		p.Cache.Delete(key)
	}
	return s, learn || s == nil
}

// asCached returns the value that the cache holds for a section, which may be nil.
func (s *Section) asCached() cache.Value {
	switch {
	case s == nil:
		return nil
	case s.stored != nil:
		return s.stored
	}
	return s
}

// Section returns a scope's [*Section], and starts to learn it if need be.
func (p *Prober) Section(e Entrance, scope missing.Scope) Pending {
	key := sectionKey(&e, scope)
	s, learn := p.cachedSection(key)
	if !learn {
		return Known(s)
	}
	pending := p.Start(e, key, s.asCached(), p.learnJob(scope, s))
	if s != nil {
		return Known(s)
	}
	if value, _ := pending.Peek(); value != nil {
		return Known(p.filledInOrEmpty(value))
	}
	return pending
}

// filledInOrEmpty is for what a flight gives, which may have come from the cache or be nil.
func (p *Prober) filledInOrEmpty(value cache.Value) *Section {
	if s := SectionOf(value); s.Answer != nil {
		return s
	}
	if s := p.filledIn(value); s != nil {
		return s
	}
	return &Section{Err: page.ErrFault}
}

// Recheck learns a section again in the background, since it may have changed.
func (p *Prober) Recheck(e Entrance, scope missing.Scope, s *Section) {
	p.Start(e, sectionKey(&e, scope), s.asCached(), p.learnJob(scope, s))
}

// Missing returns the source of missing answers for a running job, which pays for their probes with its fetch.
func (p *Prober) Missing(e Entrance, fetch page.Fetch) missing.Source {
	return func(ctx context.Context, scope missing.Scope) (*missing.Answer, error) {
		key := sectionKey(&e, scope)
		s, learn := p.cachedSection(key)
		if learn {
			job := p.learnJob(scope, s)
			always := func() bool { return true }
			flight := p.Cache.Fill(key, s.asCached(), always, func(ctx context.Context) cache.Result { return p.run(ctx, job, fetch) })
			select {
			case <-flight.Done():
			case <-ctx.Done():
				return nil, ctx.Err()
			}
			s = p.filledInOrEmpty(flight.Value())
		}
		return s.Answer, s.Err
	}
}

// learnJob learns a scope, whose section so far is old or nil.
func (p *Prober) learnJob(scope missing.Scope, old *Section) Job {
	return func(ctx context.Context, fetch page.Fetch) cache.Result {
		ofHost, _ := p.Cache.Get(latestKey(scope))
		names := map[*missing.Answer]uint64{}
		var expected []*missing.Answer
		for _, s := range []*Section{old, p.filledIn(ofHost), p.filledIn(&Section{sharedAs: p.sharedAnswers.Load()})} {
			if s != nil && s.sharedAs != 0 && names[s.Answer] == 0 {
				names[s.Answer] = s.sharedAs
				expected = append(expected, s.Answer)
			}
		}
		answer, err := scope.Learn(ctx, fetch, expected...)
		if err != nil {
			life := p.LifeOf(verify.UnverifiedBy(err))
			if old != nil && old.Answer != nil {
				life = 0 // a fault proves nothing, so the old answer lives on
			}
			return cache.Result{Value: &Section{Err: err, Learned: time.Now()}, Life: life}
		}
		s := &Section{Answer: answer, Learned: time.Now()}
		if !answer.HasPage() {
			return cache.Result{Value: s, Life: p.Life}
		}
		s.sharedAs = names[answer]
		if s.sharedAs == 0 {
			s.sharedAs = p.sharedAnswers.Add(1)
		}
		s.stored = &Section{Learned: s.Learned, sharedAs: s.sharedAs}
		p.Cache.Put(sharedKey(s.sharedAs), answer, p.Life+cache.FlightLimit)
		p.Cache.Put(latestKey(scope), s.stored, p.Life)
		return cache.Result{Value: s, Stored: s.stored, Life: p.Life}
	}
}
