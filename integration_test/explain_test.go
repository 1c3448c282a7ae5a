package integration

import (
	"fmt"
	"testing"
)

type explanation struct {
	URL, Canonical, Action, Upstream, Exempt, RFC3986, WHATWG string
	Rules                                                     []string
	Steps                                                     []struct{ Rule, Before, After string }
	Shadow, Agree                                             bool
	Suspect                                                   string `json:"guard_suspect"`
	Enforced                                                  string `json:"enforced_action"`
	EnforcedURL                                               string `json:"enforced_url"`
}

const twoSites = `example.com, www.example.com {
	canonical {
		mode shadow
		host example.com
		trailing_slash add
		ignore_params preset:tracking
		guard {
			routes /docs/*
		}
	}
}
example.net {
	canonical {
		trailing_slash remove
	}
}`

func TestExplain(t *testing.T) {
	t.Parallel()
	config := file(t, "Caddyfile", twoSites)
	list := canonicalJSON[[]explanation](t, 0, "explain", "--config", config,
		"https://www.example.com/a//b/c?utm_source=x", "https://example.net/a/", "https://example.com/x//y?sig=1")
	e := list[0]
	equal(t, "first", fmt.Sprintln(e.Action, e.Rules, e.Canonical, e.Upstream, e.Shadow, e.Suspect),
		"redirect [merge_slashes host trailing_slash] https://example.com/a/b/c/?utm_source=x https://example.com/a/b/c/ true depth\n")
	equal(t, "step", fmt.Sprint(e.Steps[1]), "{host https://www.example.com/a/b/c?utm_source=x https://example.com/a/b/c?utm_source=x}")
	equal(t, "the other site", list[1].Canonical, "https://example.net/a")
	equal(t, "signed", list[2].Action+" "+list[2].Exempt, "pass signed")

	adapted := file(t, "caddy.json", finish(t, caddyCommand(t, "adapt", "--config", config)).stdout)
	equal(t, "--site", canonicalJSON[[]explanation](t, 0, "explain", "--config", adapted, "--site", "example.net", "/a/")[0].Canonical, "https://example.net/a")
	contains(t, canonical(t, "explain", "-H", "Origin: https://example.net", "http://example.com//a\x1b[2J").stdout, "CORS", `\x1b[2J`)

	link := canonicalJSON[[]explanation](t, 0, "explain", "--base", "https://example.com/a/b", "htt\tps://example.net/x")[0]
	equal(t, "link", fmt.Sprintln(link.RFC3986, link.WHATWG, link.Agree), "https://example.com/a/htt\tps://example.net/x https://example.net/x false\n")
}

func TestCommandsThatCannotRunExitWith2(t *testing.T) {
	t.Parallel()
	config, list := file(t, "Caddyfile", twoSites), file(t, "list.txt", "https://example.com/\n")
	dead := "http://" + freeAddress()
	for message, args := range map[string][]string{
		"unknown command":           {"frobnicate"},
		"unknown flag":              {"explain", "--nope"},
		"at least one URL":          {"explain"},
		"http:// or https://":       {"explain", "example.com/a"},
		"unknown --format":          {"explain", "--format", "xml", "/"},
		"pass --site":               {"explain", "--config", config, "https://example.org/"},
		"example.com, example.net":  {"explain", "--config", config, "--site", "example.org", "/"},
		"Caddyfile:3":               {"explain", "--config", file(t, "Caddyfile", ":80 {\ncanonical {\nwww yes\n}\n}"), "/"},
		"no canonical directive":    {"explain", "--config", file(t, "Caddyfile", ":80 {\nrespond ok\n}"), "/"},
		"Caddyfile is empty":        {"explain", "--config", file(t, "Caddyfile", "\n"), "/"},
		"no such file":              {"replay", "missing.log"},
		"combined log format":       {"replay", list},
		"is also an input":          {"replay", "--html", list, list},
		"no report from":            {"report", "--address", freeAddress()},
		"pass --column":             {"dedupe", file(t, "a.csv", "from,to\nhttps://example.com/a,https://example.com/b\n")},
		"pass --base":               {"sitemap", "build", list},
		"no URL is left":            {"sitemap", "build", "--base", "https://example.net", "--out", t.TempDir(), list},
		"cannot be fetched":         {"sitemap", "check", dead + "/sitemap.xml"},
		"connection refused":        {"audit", dead},
		"no HOST:PORT":              {"audit", "--connect-to", "staging", dead},
		"as in https://example.com": {"audit", "example.com"},
	} {
		o := canonical(t, args...)
		equal(t, fmt.Sprint(args), fmt.Sprint(o.code, o.stdout), "2")
		contains(t, o.stderr, message)
	}
}
