// Package watch reads a set of files again when they change, and keeps the last
// good result while they are broken or half-written.
package watch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"time"

	"github.com/caddycanonical/caddy-canonical/internal/format/input"
)

const (
	pollEvery = 400 * time.Millisecond
	// retryPolls is how often broken files are read again though none of them
	// changed: the part that an index lacked may have come.
	retryPolls = 12
)

// Files is the set of files that one value was read from.
type Files struct {
	// read reads the files, and returns the function that publishes the result.
	read func(opening func(name string)) (publish func(), err error)
	good stamps // of the files behind the published value
	// filled marks those of them that held more than white space.
	filled map[string]bool
}

// Load calls read and hands its result to publish, as [Files.Watch] does again
// later. The function read must call opening before it opens each file.
func Load[T any](read func(opening func(name string)) (T, error), publish func(T)) (*Files, error) {
	f := &Files{good: stamps{}}
	f.read = func(opening func(name string)) (func(), error) {
		value, err := read(opening)
		return func() { publish(value) }, err
	}
	publishFirst, err := f.read(f.good.add)
	if err != nil {
		return nil, err
	}
	f.keep(f.good)
	publishFirst()
	return f, nil
}

// Watch reads the files again whenever they change, until ctx ends. It calls
// warn once for each way in which they are broken. Without files it returns at once.
func (f *Files) Watch(ctx context.Context, warn func(error)) {
	if len(f.good) == 0 {
		return
	}
	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	lastRead, lastSeen, lastError := f.good, f.good, ""
	for poll := 1; ; poll++ {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		// A file is read only once it has stopped changing, so as not to get half of it.
		now := lastRead.again()
		settled := maps.EqualFunc(now, lastSeen, stamp.equal)
		lastSeen = now
		changed := !maps.EqualFunc(now, lastRead, stamp.equal)
		retry := lastError != "" && poll%retryPolls == 0
		if !settled || !changed && !retry {
			continue
		}
		var err error
		lastRead, err = f.reload()
		switch {
		case err == nil:
			lastError = ""
		case err.Error() != lastError:
			lastError = err.Error()
			warn(err)
		}
	}
}

// reload returns the stamps of the files that it tried, whether or not they were good.
func (f *Files) reload() (stamps, error) {
	tried := stamps{}
	publish, err := f.read(tried.add)
	if err != nil {
		return tried, err
	}
	after := tried.again()
	for name, before := range tried {
		if !before.equal(after[name]) {
			return tried, fmt.Errorf("%s changed while it was read: write it under another name, then rename it", name)
		}
		if isBlank(name) && f.filled[name] {
			return tried, fmt.Errorf("%s is empty, as after a failed build: if that is meant, put a # comment in it", name)
		}
	}
	f.keep(tried)
	publish()
	return tried, nil
}

// keep records the files behind a value that is about to be published.
func (f *Files) keep(good stamps) {
	f.good, f.filled = good, map[string]bool{}
	for name, s := range good {
		f.filled[name] = s.info != nil && !isBlank(name)
	}
}

// isBlank reports whether a regular file holds nothing but white space, once it is unpacked.
func isBlank(name string) bool {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	text, _, err := input.Text(file)
	if err != nil {
		return false
	}
	head, err := text.Peek(text.Size())
	return errors.Is(err, io.EOF) && len(bytes.TrimSpace(head)) == 0
}

// stamp tells one version of a file from another.
type stamp struct {
	info os.FileInfo // nil for a missing file
}

// equal also tells a file from one that was renamed into its place with the same
// size and time, as builds that fix their timestamps make them.
func (s stamp) equal(other stamp) bool {
	if s.info == nil || other.info == nil {
		return s.info == nil && other.info == nil
	}
	return s.info.Size() == other.info.Size() && s.info.ModTime().Equal(other.info.ModTime()) && os.SameFile(s.info, other.info)
}

// stamps holds a stamp for each file name.
type stamps map[string]stamp

func (s stamps) add(name string) {
	s[name] = stamp{}
	if info, err := os.Stat(name); err == nil {
		s[name] = stamp{info}
	}
}

// again returns the present stamps of the same files.
func (s stamps) again() stamps {
	now := stamps{}
	for name := range s {
		now.add(name)
	}
	return now
}
