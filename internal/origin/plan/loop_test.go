package plan

import (
	"encoding/json"
	"testing"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/rules"
)

func TestALoopIsSeenWhicheverRulesTheNextRequestWouldMeet(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		policy, served, location string
		skipped, suspended, want rules.Set
	}{
		"a move that keeps its capitals": {
			policy: `{"lowercase_path": true, "trailing_slash": "remove"}`,
			served: "https://example.com/Docs", location: "https://example.com/Docs/", skipped: rules.Shape, want: rules.TrailingSlash,
		},
		"a rule that was suspended while the request was under way": {
			policy: `{"mode": "rewrite", "host": "example.com"}`,
			served: "https://example.com//docs", location: "https://www.example.com//docs", skipped: rules.MergeSlashes, suspended: rules.Host, want: rules.Host,
		},
		"a redirect to the declared form": {
			policy: `{"lowercase_path": true, "trailing_slash": "remove"}`,
			served: "https://example.com/Docs/", location: "https://example.com/docs", skipped: rules.Shape,
		},
	} {
		var config rules.Config
		err := json.Unmarshal([]byte(c.policy), &config)
		policy, compileErr := rules.Compile(config)
		if err != nil || compileErr != nil {
			t.Fatal(err, compileErr)
		}
		redirect := OriginRedirect{Skipped: c.skipped}
		redirect.Served, _ = canon.Parse(c.served)
		redirect.Location, _ = canon.Parse(c.location)
		suspendedAt := func(u canon.URL) rules.Set {
			if u == redirect.Location {
				return c.suspended
			}
			return 0
		}
		if got := redirect.SendsBack(policy, suspendedAt); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
