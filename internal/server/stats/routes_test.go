package stats

import (
	"fmt"
	"testing"

	"github.com/caddycanonical/caddy-canonical/canon"
)

func TestRefusalsBecomeRoutesByHost(t *testing.T) {
	t.Parallel()
	s := New()
	for i := range 1000 {
		s.Refused(WouldRefuse, canon.URL{Scheme: "https", Host: "example.com", Target: fmt.Sprintf("/users/%d/posts?token=private", i)})
		s.Refused(WouldRefuse, canon.URL{Scheme: "https", Host: "example.com", Target: "/gone.js"})
		s.Refused(WouldRefuse, canon.URL{Scheme: "https", Host: fmt.Sprint("junk", i), Target: fmt.Sprintf("/junk%d/a/b", i)})
	}
	if got := fmt.Sprint(s.Report().Routes); got != "[{example.com /users/:id/posts 1000 /users/0/posts}]" || len(s.routes.byHost) > learnedHosts+1 {
		t.Errorf("%d hosts give %s", len(s.routes.byHost), got)
	}
}
