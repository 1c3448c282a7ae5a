package stats

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/rules"
)

func TestAMillionURLsStayInBounds(t *testing.T) {
	s := New()
	at := func(target string) canon.URL { return canon.URL{Scheme: "http", Host: "example.com", Target: target} }
	for i := range 1_000_000 {
		target := fmt.Sprint("//", i)
		if i%10 == 0 {
			target = fmt.Sprintf("//hot?token=private%d&private", i)
		}
		s.Request(target, Redirect, rules.MergeSlashes)
		s.Redirected(Redirect, at(target), at(target[1:]), rules.MergeSlashes)
	}
	r := s.Report()
	if r.Requests["redirect"] != 1_000_000 || len(r.ByRule) != 1 || r.ByRule["merge_slashes"]["redirect"] != 1_000_000 {
		t.Errorf("totals: %+v", r.Totals)
	}
	if first := r.TopRedirects[0]; len(r.TopRedirects) != listedPlaces || !r.Estimated || first.URL != "http://example.com//hot?token" || first.Count != 100_000 {
		t.Errorf("%d lines, led by %+v", len(r.TopRedirects), first)
	}
	if kept := len(s.top[redirectList].Sorted()); kept > 2*keptPlaces {
		t.Errorf("%d places kept", kept)
	}
	if text, _ := json.Marshal(r); strings.Contains(string(text), "private") {
		t.Error("the report holds a query value")
	}
}
