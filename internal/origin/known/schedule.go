package known

import (
	"bytes"
	"io"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"
)

// firstRetry is the wait after a reading that failed. Each further failure doubles it.
const firstRetry = 3 * time.Second

const beingRead = int64(1<<63 - 1)

var started = time.Now()

// clock returns nanoseconds on the monotonic clock.
func clock() int64 { return int64(time.Since(started)) }

// Schedule says when one set of the origin's sitemaps is to be read. It keeps no timer, so
// that a reload frees whatever was read. The zero value is due at once.
type Schedule struct {
	due atomic.Int64 // on the clock, or beingRead

	// The rest belongs to whoever has claimed the reading.
	failure  error
	wait     time.Duration
	lastFull time.Time
	// last is the file at which the last reading ended, and lastHash is that of its body, or 0 if it had none.
	last     string
	lastHash uint64
}

// Claim reports whether a reading is due. Only one caller gets true, and must call [Schedule.Run].
func (s *Schedule) Claim() bool {
	due := s.due.Load()
	return due <= clock() && s.due.CompareAndSwap(due, beingRead)
}

// Run calls read, which is due again after life. After a failure it first asks for the file
// that failed, alone, and leaves the others be while that one is unchanged. Once in a life
// it reads them all anyway, since the index may have dropped that file.
func (s *Schedule) Run(life time.Duration, fetch Fetch, read func(Fetch) error) error {
	defer func() { s.due.Store(clock() + int64(s.wait)) }()
	noting := func(target string) (io.ReadCloser, error) {
		body, err := fetchWhole(fetch, target)
		s.last, s.lastHash = target, 0
		if err == nil {
			s.lastHash = xxhash.Sum64(body)
		}
		return io.NopCloser(bytes.NewReader(body)), err
	}
	if s.failure != nil && time.Since(s.lastFull) < life {
		before := s.lastHash
		_, _ = noting(s.last) // the hash tells whether it still fails
		if s.lastHash == before {
			s.wait = min(life, 2*s.wait)
			return s.failure
		}
	}
	hadFailed := s.failure != nil
	s.lastFull, s.failure = time.Now(), read(noting)
	switch {
	case s.failure == nil:
		s.wait = life
	case hadFailed:
		s.wait = min(life, 2*s.wait)
	default:
		s.wait = min(life, firstRetry)
	}
	return s.failure
}

func fetchWhole(fetch Fetch, target string) ([]byte, error) {
	body, err := fetch(target)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(body)
}
