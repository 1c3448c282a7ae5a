package replay

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/format/accesslog"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// Options say how to read the logs.
type Options struct {
	// Format is the user's log format, or nil.
	Format *accesslog.Format
	// Since and Until are the first and the last second to count. Either may be zero.
	Since, Until time.Time
	// Site is the one that --against names, or nil.
	Site *Site
}

func (o *Options) hasPeriod() bool { return !o.Since.IsZero() || !o.Until.IsZero() }

// includes reports whether a time is in the period. An unknown time is in none.
func (o *Options) includes(t time.Time) bool {
	return !o.hasPeriod() || !t.IsZero() && !t.Before(o.Since) && (o.Until.IsZero() || !t.After(o.Until))
}

// SetPeriod reads the values of --since and --until, either of which may be empty.
func (o *Options) SetPeriod(since, until string, now time.Time) error {
	var err error
	o.Since, _, err = parseMoment(since, now)
	if err != nil {
		return fmt.Errorf("--since %w", err)
	}
	_, o.Until, err = parseMoment(until, now)
	if err != nil {
		return fmt.Errorf("--until %w", err)
	}
	if !o.Until.IsZero() && o.Until.Before(o.Since) {
		return errors.New("--until is before --since: swap them")
	}
	return nil
}

// parseMoment returns the first and the last second of a day, or one instant twice.
func parseMoment(text string, now time.Time) (first, last time.Time, err error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return first, last, nil
	}
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return day, day.AddDate(0, 0, 1).Add(-time.Second), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", "2006-01-02T15:04"} {
		if instant, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			return instant, instant, nil
		}
	}
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); err == nil && strings.HasSuffix(text, "d") {
		instant := now.AddDate(0, 0, -int(days))
		return instant, instant, nil
	}
	if age, err := time.ParseDuration(text); err == nil && age > 0 {
		return now.Add(-age), now.Add(-age), nil
	}
	return first, last, fmt.Errorf("%q is no time: write a day as 2026-03-01, an instant as 2026-03-01T10:00:00Z, or an age as 7d or 12h", text)
}

// askedURL returns what an entry asked for, with the home's scheme and host
// where the log has none. It reports false for a request that reaches no handler.
func askedURL(e *accesslog.Entry, home *canon.URL) (canon.URL, bool) {
	u := canon.URL{Scheme: cmp.Or(e.Scheme, home.Scheme, "https"), Host: e.Host, Target: e.Target}
	if e.Target[0] != '/' {
		u.Host, u.Target = weburl.SplitAbsolute(e.Target)
	} else if needsHome(e) {
		u.Host = home.Host
	}
	return u, u.Host != "" && e.Method != http.MethodConnect && e.UserAgent != page.ProbeAgent && serverAccepts(u.Target)
}

// needsHome reports whether the log leaves out the host. In Caddy's, which
// names a peer, an empty host is one that the client did not send.
func needsHome(e *accesslog.Entry) bool { return e.Host == "" && e.Peer == "" && e.Target[0] == '/' }

// serverAccepts reports whether Go's server takes a target. It answers 400 for
// a control byte, and for a stray '%' in the path.
func serverAccepts(target string) bool {
	inPath := true
	for i := range len(target) {
		switch c := target[i]; {
		case c > '%' && c != '?' && c != 0x7f:
		case c < ' ' || c == 0x7f:
			return false
		case c == '?':
			inPath = false
		case c == '%' && inPath:
			if _, ok := urlbyte.Escape(target, i); !ok {
				return false
			}
		}
	}
	return true
}
