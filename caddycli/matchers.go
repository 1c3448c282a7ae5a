package caddycli

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddycanonical/caddy-canonical/internal/cli/sites"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// compileMatcher runs Caddy's own matchers, for a directive that has one or stands in a handle block.
func compileMatcher(raw []sites.MatcherSet) sites.Condition {
	ctx, _ := caddy.NewContext(caddy.Context{Context: context.Background()}) // it lasts as long as the command
	sets, err := loadMatchers(ctx, raw)
	if err != nil {
		warn("warning: a matcher decides whether canonical runs, and is taken to let it: %v", err)
		return nil
	}
	return func(r rules.Request) bool {
		u, err := url.ParseRequestURI(r.URL.Target)
		if err != nil {
			return false
		}
		request := &http.Request{Method: r.Method, Host: r.URL.Host, URL: u, RequestURI: r.URL.Target, Header: r.Header}
		matches, _ := sets.AnyMatchWithError(caddyhttp.PrepareRequest(request, caddy.NewReplacer(), nil, &caddyhttp.Server{}))
		return matches
	}
}

func loadMatchers(ctx caddy.Context, raw []sites.MatcherSet) (caddyhttp.MatcherSets, error) {
	sets := make(caddyhttp.MatcherSets, len(raw))
	for i, set := range raw {
		for name, config := range set {
			matcher, err := loadMatcher(ctx, name, config)
			if err != nil {
				return nil, err
			}
			sets[i] = append(sets[i], matcher)
		}
	}
	return sets, nil
}

// loadMatcher loads the matchers that look at nothing but the request line and headers.
func loadMatcher(ctx caddy.Context, name string, config json.RawMessage) (caddyhttp.RequestMatcherWithError, error) {
	switch name {
	case "host", "path", "path_regexp", "method", "query", "header", "header_regexp":
		module, err := ctx.LoadModuleByID("http.matchers."+name, config)
		matcher, _ := module.(caddyhttp.RequestMatcherWithError)
		return matcher, err
	case "not":
		var negated []sites.MatcherSet
		if err := json.Unmarshal(config, &negated); err != nil {
			return nil, err
		}
		sets, err := loadMatchers(ctx, negated)
		return caddyhttp.MatchNot{MatcherSets: sets}, err
	}
	return nil, fmt.Errorf("only the server can judge %s", name)
}
