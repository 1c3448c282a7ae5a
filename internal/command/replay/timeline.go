package replay

import (
	"maps"
	"slices"
	"time"

	"github.com/caddycanonical/caddy-canonical/internal/format/accesslog"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// Counts are the requests of a period or a status.
type Counts struct {
	Requests int64 `json:"requests"`
	// Duplicates are the requests for a spelling that is not canonical.
	Duplicates int64 `json:"duplicates"`
	// Of those that the policy redirects, the server answered Served with a page
	// and Redirected with a redirect. A rollout moves the first into the second.
	Served     int64 `json:"duplicates_served"`
	Redirected int64 `json:"duplicates_redirected"`
}

func (c *Counts) add(other Counts) {
	c.Requests += other.Requests
	c.Duplicates += other.Duplicates
	c.Served += other.Served
	c.Redirected += other.Redirected
}

// Period is an hour, a day, a week or a month of the logs.
type Period struct {
	Start time.Time `json:"start"`
	Counts
}

// Status is the requests that the server answered with one status.
type Status struct {
	Status int `json:"status"`
	Counts
}

// maxHours is eleven years.
const maxHours = 100_000

// timeline counts requests by hour and by status.
type timeline struct {
	first, last time.Time
	hours       map[int64]*Counts // by the hours since 1970
	statuses    [1000]Counts
}

func (t *timeline) add(e *accesslog.Entry, action rules.Action) {
	one := Counts{Requests: 1}
	if action != rules.Pass {
		one.Duplicates = 1
	}
	if action == rules.Redirect && e.Answered() {
		one.Served = 1
	} else if action == rules.Redirect && e.Status/100 == 3 {
		one.Redirected = 1
	}
	t.statuses[e.Status].add(one)
	if e.Time.IsZero() {
		return
	}
	if t.hours == nil {
		t.first, t.last, t.hours = e.Time, e.Time, map[int64]*Counts{}
	}
	if e.Time.Before(t.first) {
		t.first = e.Time
	} else if e.Time.After(t.last) {
		t.last = e.Time
	}
	hour := e.Time.Unix() / 3600
	if counts := t.hours[hour]; counts != nil {
		counts.add(one)
	} else if len(t.hours) < maxHours {
		first := one
		t.hours[hour] = &first
	}
}

// step returns the length of period that gives a readable number of them.
func (t *timeline) step() string {
	const day = 24 * time.Hour
	switch span := t.last.Sub(t.first); {
	case span < day:
		return "hour"
	case span < 45*day:
		return "day"
	case span < 300*day:
		return "week"
	}
	return "month"
}

// periods returns those that had requests, in order.
func (t *timeline) periods() []Period {
	list, step := []Period{}, t.step()
	for _, hour := range slices.Sorted(maps.Keys(t.hours)) {
		start := periodStart(time.Unix(hour*3600, 0).UTC(), step)
		if len(list) == 0 || !list[len(list)-1].Start.Equal(start) {
			list = append(list, Period{Start: start})
		}
		list[len(list)-1].add(*t.hours[hour])
	}
	return list
}

func periodStart(hour time.Time, step string) time.Time {
	year, month, day := hour.Date()
	switch step {
	case "hour":
		return hour
	case "week": // from Monday
		day -= (int(hour.Weekday()) + 6) % 7
	case "month":
		day = 1
	}
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

func (t *timeline) byStatus() []Status {
	list := []Status{}
	for status, counts := range t.statuses {
		if counts.Requests > 0 {
			list = append(list, Status{status, counts})
		}
	}
	return list
}
