package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

// Compile checks a configuration and builds its policy. The error is an
// [*OptionError]. The caller must not change the configuration's slices afterwards.
func Compile(config Config) (*Policy, error) {
	var c checker
	shared := &compiled{config: c.withDefaults(config)}
	declared := c.siteRules(shared) | c.pathRules(shared)
	shared.scanner = scannerFor(declared)
	shared.except = c.patterns("except", config.Except)
	c.names("signed_params", config.SignedParams)
	shared.signed, _ = match.ParseNames(slices.Concat(match.SignatureNames, config.SignedParams))
	var err error
	shared.files, err = match.ParseFiles(config.FileExtensions)
	c.check("file_extensions", err)

	p := c.sortByAction(shared, Spelling|declared|Guard.when(config.Guard != nil))
	if c.err != nil {
		return nil, c.err
	}
	p.describeBlocks()
	p.Declared().describeBlocks()
	return p, nil
}

// withDefaults checks the options that belong to no rule, and fills in their defaults.
func (c *checker) withDefaults(config Config) Config {
	config.Mode = cmp.Or(config.Mode, "redirect")
	config.Status = cmp.Or(config.Status, 308)
	config.CacheControl = cmp.Or(config.CacheControl, "private, no-store")
	config.ProbeRate = cmp.Or(config.ProbeRate, 200)
	config.CacheSize = cmp.Or(config.CacheSize, 32<<20)
	config.CacheTTL = cmp.Or(config.CacheTTL, Duration(5*time.Minute))
	config.HoldSize = cmp.Or(config.HoldSize, 64_000_000)
	if config.Mode == "shadow" {
		config.Verify = cmp.Or(config.Verify, Off)
	}
	config.Verify = cmp.Or(config.Verify, On)

	c.oneOf("mode", config.Mode, "redirect", "rewrite", "shadow")
	c.oneOf("status", fmt.Sprint(config.Status), "301", "302", "307", "308")
	c.atLeast("probe_rate", config.ProbeRate, 1)
	if !httpguts.ValidHeaderFieldValue(config.CacheControl) {
		c.fail("cache_control", fmt.Sprintf("%q is no header value: write it on one line", config.CacheControl))
	}
	if config.CacheSize < 1<<10 || config.CacheSize > 16<<30 {
		c.fail("cache_size", fmt.Sprintf("%d bytes is not between 1KiB and 16GiB: write a size with its unit, such as 32MiB", config.CacheSize))
	}
	if config.HoldSize < 1<<10 {
		c.fail("hold_size", fmt.Sprintf("%d bytes is under 1KiB: write a size with its unit, such as 64MB", config.HoldSize))
	}
	if config.CacheTTL < Duration(10*time.Millisecond) {
		c.fail("cache_ttl", fmt.Sprintf("%v is under 10ms: write a duration with its unit, such as 5m", time.Duration(config.CacheTTL)))
	}

	config.Methods = slices.Clone(config.Methods)
	for i, method := range config.Methods {
		if !httpguts.ValidHeaderFieldName(method) || method == "*" {
			c.fail("methods", fmt.Sprintf("%q is no method: separate names with spaces, as in GET HEAD", method))
		}
		config.Methods[i] = strings.ToUpper(method)
	}
	if len(config.Methods) == 0 {
		config.Methods = []string{"GET", "HEAD"}
	}
	if config.Guard != nil {
		config.Guard = c.guard(*config.Guard)
	}
	return config
}

// siteRules compiles the rules that hold for every path, and returns the declared ones.
func (c *checker) siteRules(p *compiled) Set {
	config := &p.config
	c.oneOf("scheme", config.Scheme, "https")
	c.oneOf("www", config.WWW, "add", "remove")
	c.oneOf("encoded_slash", config.EncodedSlash, "decode", "reject")
	if config.Host != "" {
		config.Host = c.host(config.Host)
		p.hostName, p.hostPort = urlbyte.SplitHostPort(config.Host)
		if config.WWW != "" {
			c.fail("www", fmt.Sprintf("contradicts host %s, which already names the one host: remove one of the two", config.Host))
		}
	} else if config.LinkHeader {
		c.fail("link_header", "needs the site's one host, since a request's Host cannot be trusted: add host example.com")
	}
	return Scheme.when(config.Scheme != "") | Host.when(config.Host != "") |
		WWW.when(config.WWW != "") | EncodedSlash.when(config.EncodedSlash != "")
}

// host returns a declared host as clients send it.
func (c *checker) host(typed string) string {
	if u, err := canon.Parse(typed); err == nil {
		c.fail("host", fmt.Sprintf("%q is a URL: write host %s, and scheme https if you want that too", typed, u.Host))
		return ""
	}
	u, err := canon.Parse("http://" + typed)
	name, port := urlbyte.SplitHostPort(u.Host)
	name = strings.TrimRight(strings.ToLower(name), ".")
	if port != "" {
		port = ":" + strings.TrimLeft(port[1:], "0")
	}
	const nameBytes = "abcdefghijklmnopqrstuvwxyz0123456789-._[:]"
	if err != nil || strings.ContainsAny(typed, "/?#@") || port == ":" ||
		name == "" || name[0] == '.' || strings.Trim(name, nameBytes) != "" || strings.Contains(name, "..") {
		c.fail("host", fmt.Sprintf("%q is not one host: write a name and an optional port, as in example.com or example.com:8443", typed))
	}
	return name + port
}

// sortByAction sorts the declared rules by what they do, under the mode.
func (c *checker) sortByAction(shared *compiled, declared Set) *Policy {
	config := &shared.config
	byAction := map[string]Set{}
	for _, name := range slices.Sorted(maps.Keys(config.Rule)) {
		option, rule, action := "rule."+name, named(name), config.Rule[name]
		c.oneOf(option, cmp.Or(action, " "), "redirect", "rewrite", "shadow", "off")
		switch {
		case rule == 0:
			c.fail(option, fmt.Sprintf("unknown rule %q: write one of %s", name, strings.Join(names, ", ")))
		case declared&rule == 0 && action != "off":
			c.fail(option, fmt.Sprintf("%s is not turned on, so it has no action: add the %s option, or remove this line", name, name))
		case rule == IgnoreParams && action == "redirect":
			c.fail(option, "ignored parameters stay in the address bar: use drop_params to redirect them away")
		}
		byAction[action] |= rule
	}
	active := declared &^ byAction["off"]
	rewrite := byAction["rewrite"] | IgnoreParams
	if config.Mode == "rewrite" {
		rewrite |= active &^ (byAction["shadow"] & Scheme)
	}
	rewrite &= active
	if rewrite&Scheme != 0 {
		option := "scheme"
		if byAction["rewrite"]&Scheme != 0 {
			option = "rule.scheme"
		}
		c.fail(option, "only a redirect can move a client to https: remove scheme, or use mode redirect with rule <name> rewrite for the others")
	}

	full := &Policy{compiled: shared, redirect: active &^ rewrite, rewrite: rewrite}
	shadowed := active & byAction["shadow"]
	if config.Mode == "shadow" {
		shadowed = active
	}
	if shadowed == 0 {
		return full
	}
	return &Policy{compiled: shared, redirect: full.redirect &^ shadowed, rewrite: rewrite &^ shadowed, shadow: full}
}
