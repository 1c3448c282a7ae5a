package replay

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/caddycanonical/caddy-canonical/internal/cli/sites"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// rollout is a log whose policy goes live on its second day. Its lines are out of order.
const rollout = `192.0.2.1 - - [02/Mar/2026:23:59:59 +0000] "GET /a//b HTTP/1.1" 308 5 "-" "GPTBot/1.2"
192.0.2.1 - - [01/Mar/2026:12:00:00 +0200] "GET /a//b HTTP/1.1" 200 5 "-" "Googlebot/2.1"
192.0.2.1 - - [01/Mar/2026:11:00:00 +0000] "GET /a/b HTTP/1.1" 200 5 "-" "bingbot/2.0"
192.0.2.1 - - [03/Mar/2026:00:00:00 +0000] "GET /c//d HTTP/1.1" 404 5 "-" "-"
`

func TestDuplicatesByTimeStatusAndGroup(t *testing.T) {
	t.Parallel()
	r := replayUnder(t, rules.Config{}, Options{}, rollout)
	var days []string
	for _, p := range r.ByTime {
		days = append(days, fmt.Sprint(p.Start.Day(), p.Counts))
	}
	got := fmt.Sprint(r.FirstTime.Format(time.RFC3339), " ", r.LastTime.Format(time.RFC3339), " ", r.TimeStep, days, r.ByStatus, r.CrawlerGroups)
	const want = "2026-03-01T10:00:00Z 2026-03-03T00:00:00Z day[1 {2 1 1 0} 2 {1 1 0 1} 3 {1 0 0 0}] " +
		"[{200 {2 1 1 0}} {308 {1 1 0 1}} {404 {1 0 0 0}}] [{search search 2 1 5} {ai ai 1 1 5}]"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	var text strings.Builder
	if err := r.Document([]string{"log"}, "Caddyfile").WriteText(&text); err != nil || !strings.Contains(text.String(), "2026-03-01 10:00 to 2026-03-03 00:00 UTC") {
		t.Errorf("%v\n%s", err, &text)
	}
}

func TestSinceAndUntil(t *testing.T) {
	t.Parallel()
	now := time.Date(2026, 3, 4, 0, 0, 0, 0, time.UTC)
	for period, want := range map[[2]string]int64{
		{"2026-03-02", ""}: 2, {"", "2026-03-02"}: 3, {"2026-03-02", "2026-03-02"}: 1, {"2026-03-01 10:30", ""}: 3,
		{"", "2026-03-01T12:00:00+02:00"}: 1, {"1d", ""}: 1, {"25h", ""}: 2, {"2027-01-01", ""}: 0,
	} {
		var options Options
		if err := options.SetPeriod(period[0], period[1], now); err != nil {
			t.Fatal(err)
		}
		if r := replayUnder(t, rules.Config{}, options, rollout); r.Requests != want || r.OutsidePeriod != 4-want {
			t.Errorf("%q: %d requests, and %d outside; want %d", period, r.Requests, r.OutsidePeriod, want)
		}
	}
	for period, want := range map[[2]string]string{{"01/02/2026", ""}: "--since \"01/02/2026\" is no time", {"2026-03-02", "2026-03-01"}: "swap them"} {
		if err := new(Options).SetPeriod(period[0], period[1], now); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", period, err)
		}
	}
	p := New(sites.Bare(), Options{})
	p.Options = Options{Format: short.Format, Since: now}
	if err := p.Read("log", strings.NewReader("200 /a 1 -")); err != nil || p.Check() == nil {
		t.Errorf("a period on a log without times must be an error: %v", err)
	}
}
