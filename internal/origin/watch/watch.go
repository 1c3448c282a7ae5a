// Package watch reads a set of files again when they change, and keeps the last
// good result while they are broken or half-written.
package watch

import (
	"context"
	"fmt"
	"maps"
	"os"
	"time"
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
		settled := maps.Equal(now, lastSeen)
		lastSeen = now
		changed := !maps.Equal(now, lastRead)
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
		if before != after[name] {
			return tried, fmt.Errorf("%s changed while it was read: write it under another name, then rename it", name)
		}
		if before.size == 0 && f.good[name].size > 0 {
			return tried, fmt.Errorf("%s is empty, as after a failed build: if that is meant, put a # comment in it", name)
		}
	}
	f.good = tried
	publish()
	return tried, nil
}

// stamp tells one version of a file from another. A missing file has the size -1.
type stamp struct{ size, modified int64 }

// stamps holds a stamp for each file name.
type stamps map[string]stamp

func (s stamps) add(name string) {
	s[name] = stamp{size: -1}
	if info, err := os.Stat(name); err == nil {
		s[name] = stamp{info.Size(), info.ModTime().UnixNano()}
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
