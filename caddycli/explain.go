package caddycli

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/net/http/httpguts"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/against"
	"github.com/caddycanonical/caddy-canonical/internal/cli/sites"
	"github.com/caddycanonical/caddy-canonical/internal/command/explain"
	"github.com/caddycanonical/caddy-canonical/internal/url/resolve"
	"github.com/caddycanonical/caddy-canonical/rules"
)

type explainer struct {
	*command
	method, base string
	headers      []string
	fromProxy    bool
	againstURL   string
	network      *network

	all    *sites.Sites
	header http.Header
	// live is nil without --against.
	live *against.Site
}

func explainCommand() *cobra.Command {
	e := &explainer{command: newCommand("explain URL...", "Shows each rule that fires on a URL, and what goes upstream",
		`Shows what the policy does with each URL or path. It takes for granted
that the origin bears out a change of shape, and has no page at the source of a redirects line.
With --against it asks a live site instead, and shows each probe and the verdict.
Without --config, the spelling rules alone apply.
With --base, each argument is a link, resolved as crawlers and as browsers do.`, "text", "json")}
	e.takesConfig()
	e.Flags().StringVarP(&e.method, "method", "X", http.MethodGet, "The request's method")
	e.Flags().StringArrayVarP(&e.headers, "header", "H", nil, `A request header, as in "Origin: https://example.net"`)
	e.Flags().BoolVar(&e.fromProxy, "trusted-proxy", false, "The request comes from one of trusted_proxies")
	e.Flags().StringVar(&e.base, "base", "", "The URL of the page that holds the links")
	e.Flags().StringVar(&e.againstURL, "against", "", "Probe the site at this URL, as the server would its origin")
	e.network = e.takesNetwork()
	return e.runs("at least one URL", e.run)
}

func (e *explainer) run(args []string) error {
	var err error
	e.all, err = e.sites()
	if err != nil {
		return err
	}
	e.header = http.Header{}
	for _, line := range e.headers {
		name, value, ok := strings.Cut(line, ":")
		if !ok || !httpguts.ValidHeaderFieldName(name) {
			return fmt.Errorf("--header %q is no header: write it as in \"Origin: https://example.net\"", line)
		}
		e.header.Add(name, strings.TrimSpace(value))
	}
	if err := e.reachSite(); err != nil {
		return err
	}
	explainOne := e.explainURL
	if e.base != "" {
		explainOne = e.explainLink
	}
	list := make([]explain.Explanation, len(args))
	for i, arg := range args {
		list[i], err = explainOne(arg)
		if err != nil {
			return err
		}
	}
	if e.format == "json" {
		return printJSON(list)
	}
	for i := range list {
		if i > 0 {
			fmt.Println()
		}
		if err := list[i].Document().WriteText(os.Stdout); err != nil {
			return err
		}
	}
	return nil
}

func (e *explainer) reachSite() error {
	if e.againstURL == "" {
		return nil
	}
	client, err := e.network.client("--against", e.againstURL)
	if err != nil {
		return err
	}
	e.live, err = against.Reach(context.Background(), client)
	return err
}

func (e *explainer) explainLink(href string) (explain.Explanation, error) {
	base, err := parseSite("--base", e.base)
	if err == nil && max(len(href), len(e.base)) > resolve.MaxLink {
		err = fmt.Errorf("a link and its base may have %d bytes each", resolve.MaxLink)
	}
	if err != nil {
		return explain.Explanation{}, err
	}
	link := &explain.Link{Base: base.String(), Href: href, Both: resolve.Link(base, href)}
	result, err := e.explainURL(link.WHATWG)
	if err != nil { // it leads off the web, or to another site
		result = explain.Untouched(link.WHATWG, "")
	}
	result.Link = link
	return result, nil
}

func (e *explainer) explainURL(text string) (explain.Explanation, error) {
	u, err := canon.Parse(text)
	if strings.HasPrefix(text, "/") {
		u, err = e.all.Home()
		u.Target, _, _ = strings.Cut(text, "#")
	}
	if err != nil {
		return explain.Explanation{}, err
	}
	u.User = ""
	r := rules.Request{Method: strings.ToUpper(e.method), URL: u, Header: e.header}
	h, matched := e.all.For(&r)
	switch {
	case h == nil && !matched:
		return explain.Explanation{}, e.all.Ambiguous(u.Host)
	case h == nil:
		return explain.Untouched(text, "no canonical directive runs on this request"), nil
	case e.fromProxy:
		h.ReadForwarded(&r)
	}
	judge, err := h.Judge()
	if err != nil {
		warn("warning: the guard is left out: %v", err)
	}
	result := explain.Request(h.Policy, judge, r)
	if e.live != nil {
		result = explain.Against(context.Background(), e.live, h.Policy, judge, r)
	}
	result.URL = text
	if !matched {
		result.Note = "no site address matches " + u.Host + ", so the server would not run this policy: add the host to the site's addresses"
	}
	return result, nil
}
