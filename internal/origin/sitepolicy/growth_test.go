package sitepolicy

import (
	"strings"
	"testing"
)

func TestLinesThatGrowAPathWithoutEndAreRefused(t *testing.T) {
	_, err := withRedirects(t, "", "/a/* /b/:splat/:splat 301!\n/b/* /a/:splat/:splat 301!\n")
	if err == nil || !strings.Contains(err.Error(), "longer than 32768 bytes") || !strings.Contains(err.Error(), "_redirects:2") {
		t.Errorf("got %.300v", err)
	}
}

// Whether a target's host is the site's own shows only in a request, so these lines load.
func TestARequestWhoseTargetGrowsTooLongPasses(t *testing.T) {
	for lines, target := range map[string]string{
		"/a/* https://example.com/b/:splat/:splat 301!\n/b/* https://example.com/a/:splat/:splat 301!\n": "/a/x",
		"/a/* /b" + strings.Repeat("/:splat", 200) + " 301!\n":                                           "/a/" + strings.Repeat("x", 16<<10),
	} {
		policy, err := withRedirects(t, "", lines)
		if err != nil {
			t.Fatal(err)
		}
		if got := outcome(policy.Decide(get(target))); got != "pass" {
			t.Errorf("%.60s: got %.100s", lines, got)
		}
	}
}
