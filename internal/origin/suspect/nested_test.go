package suspect

import (
	"net/url"
	"strings"
	"testing"
)

func TestAParameterThatHoldsItselfIsEndless(t *testing.T) {
	nested := func(times int, names ...string) (query string) {
		address := "/shop"
		for i := range times {
			query = "lang=en&" + names[i%len(names)] + "=" + url.QueryEscape(address)
			address = "https://example.com/login?" + query
		}
		return query
	}
	for query, want := range map[string]bool{
		nested(3, "next"):                     false,
		nested(4, "next"):                     true,
		strings.ToLower(nested(4, "next")):    true,
		nested(6, "next", "back"):             false,
		nested(7, "next", "back"):             true,
		"next=/a?next=/b?next=/c?next=/d":     true,
		"next=1&next=2&next=3&next=4":         false,
		"q=why%3F&next=%2Fa%3Fq%3Dwhy%253F":   false,
		"a=" + strings.Repeat("?b=", 100_000): true,
	} {
		if got := NestsParameter(query, 3); got != want {
			t.Errorf("%.200s: got %v", query, got)
		}
	}
}
