package caddymodule

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"
	"github.com/caddyserver/caddy/v2/caddyconfig/httpcaddyfile"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddycanonical/caddy-canonical/internal/url/placeholder"
	"github.com/caddycanonical/caddy-canonical/rules"
)

func init() {
	httpcaddyfile.RegisterHandlerDirective("canonical", func(helper httpcaddyfile.Helper) (caddyhttp.MiddlewareHandler, error) {
		h := new(Handler)
		return h, h.UnmarshalCaddyfile(helper.Dispenser)
	})
	httpcaddyfile.RegisterDirectiveOrder("canonical", httpcaddyfile.Before, "redir")
}

// UnmarshalCaddyfile reads the directive, whose options docs/configuration.md lists.
//
//	canonical [<matcher>] {
//		<option> <value>...
//	}
//
// It compiles the policy too, so that every mistake gets its file and line.
func (h *Handler) UnmarshalCaddyfile(d *caddyfile.Dispenser) error {
	d.Next()
	directive := d.Token()
	if d.NextArg() {
		return d.Errf("canonical takes no argument but a matcher: put %q in a block, as in canonical { mode shadow } on three lines", d.Val())
	}
	p := parser{Dispenser: d, places: map[string]caddyfile.Token{}}
	if err := p.block("", p.siteOptions(&h.Config)); err != nil {
		return err
	}
	config, err := placeholder.ExpandAll(h.Config)
	if err != nil {
		return nil // the server may have a variable that this process lacks, and compiles the policy again
	}
	_, err = rules.Compile(config)
	if mistake, ok := errors.AsType[*rules.OptionError](err); ok {
		place, found := p.places[mistake.Option]
		if !found {
			place = directive
		}
		return errorAt(place, mistake.Message)
	}
	return err
}

func errorAt(option caddyfile.Token, message string) error {
	return fmt.Errorf("%s: %s, at %s:%d", option.Text, message, option.File, option.Line)
}

func (p *parser) siteOptions(c *rules.Config) options {
	all := options{
		"mode":   word(&c.Mode, "redirect, rewrite or shadow"),
		"status": number(&c.Status, "308"),
		"cache_control": func(args []string) error {
			c.CacheControl = strings.Join(args, " ")
			return need(c.CacheControl != "", "give a value, as in cache_control private, max-age=3600")
		},
		"methods":              words(&c.Methods, "GET HEAD"),
		"except":               words(&c.Except, "/api/*"),
		"signed_params":        words(&c.SignedParams, "token"),
		"file_extensions":      words(&c.FileExtensions, ".glb"),
		"scheme":               word(&c.Scheme, "https"),
		"host":                 word(&c.Host, "example.com"),
		"www":                  word(&c.WWW, "add or remove"),
		"encoded_slash":        word(&c.EncodedSlash, "decode or reject"),
		"probe_rate":           number(&c.ProbeRate, "200"),
		"cache_size":           quantity(&c.CacheSize, "32MiB"),
		"cache_ttl":            quantity(&c.CacheTTL, "5m"),
		"hold_size":            quantity(&c.HoldSize, "64MB"),
		"trust_forwarded_host": flag(&c.TrustForwardedHost),
		"link_header":          flag(&c.LinkHeader),
		"no_vary_search":       flag(&c.NoVarySearch),
		"rule":                 p.ruleLine("", &c.Rule),
		"path": func(args []string) error {
			key, block := fmt.Sprint("path.", len(c.Path)), rules.PathBlock{Patterns: args}
			known := pathOptions(&block.PathRules)
			known["rule"] = p.ruleLine(key+".", &block.Rule)
			if err := errors.Join(p.fileUnder(key), p.block(key+".", known)); err != nil {
				return err
			}
			c.Path = append(c.Path, block)
			return need(p.hasOptionsUnder(key+"."), "give it a block of rules; to leave paths alone, write except instead")
		},
		"guard": func(args []string) error {
			if len(args) > 0 {
				return errors.New("takes a block and no value; to turn it off, remove it or write rule guard off")
			}
			c.Guard = new(rules.GuardConfig)
			return p.block("guard.", p.guardOptions(c.Guard))
		},
	}
	for name, read := range pathOptions(&c.PathRules) {
		all[name] = read
	}
	return all
}

// ruleLine reads "rule <name> <action>", in the block whose options' keys start with prefix.
func (p *parser) ruleLine(prefix string, actions *map[string]string) func([]string) error {
	return func(args []string) error {
		if len(args) != 2 {
			return errors.New("give a rule and its action, as in rule sort_params shadow")
		}
		if *actions == nil {
			*actions = map[string]string{}
		}
		(*actions)[args[0]] = args[1]
		return p.fileUnder(prefix + "rule." + args[0])
	}
}

func pathOptions(c *rules.PathRules) options {
	return options{
		"lowercase_path":   toggle(&c.LowercasePath),
		"strip_index":      list(&c.StripIndex),
		"strip_extension":  list(&c.StripExtension),
		"trailing_slash":   word(&c.TrailingSlash, "add or remove"),
		"ignore_params":    list(&c.IgnoreParams),
		"drop_params":      list(&c.DropParams),
		"keep_params":      list(&c.KeepParams),
		"duplicate_params": word(&c.DuplicateParams, "first or last"),
		"sort_params":      toggle(&c.SortParams),
		"verify":           toggle(&c.Verify),
		"redirects":        list(&c.Redirects),
		"listed_form":      list(&c.ListedForm),
		"unicode_nfc":      toggle(&c.UnicodeNFC),
		"strip_script":     list(&c.StripScript),
		"repair_links":     toggle(&c.RepairLinks),
		"follow_canonical": toggle(&c.FollowCanonical),
		"follow_params":    list(&c.FollowParams),
		"drop_defaults":    list(&c.DropDefaults),
		"drop_empty":       list(&c.DropEmpty),
	}
}

func (p *parser) guardOptions(g *rules.GuardConfig) options {
	return options{
		"depth":         number(&g.Depth, "3"),
		"routes":        words(&g.Routes, "/users/:id /docs/*"),
		"routes_file":   words(&g.RoutesFile, "routes.txt"),
		"routes_prefix": word(&g.RoutesPrefix, "/app"),
		"sitemap":       words(&g.Sitemap, "dist/sitemap.xml"),
		"sitemap_url":   words(&g.SitemapURL, "/sitemap.xml"),
		"endless":       word(&g.Endless, "noindex or refuse"),
		"max_repeats":   number(&g.MaxRepeats, "3"),
		"status":        number(&g.Status, "404"),
		"facets": func(args []string) error {
			const usage = "give a number and the filters, as in facets 1 brand size"
			if len(args) < 2 {
				return errors.New(usage)
			}
			most, err := parseInteger(args[0])
			if err != nil {
				return fmt.Errorf("%w: %s", err, usage)
			}
			g.Facets = &rules.Facets{Max: most, Params: args[1:]}
			return nil
		},
		"calendar": func(args []string) error {
			const usage = "give a pattern or parameter, years back and years ahead, as in calendar /events/:year/* 10 2"
			if len(args) != 3 {
				return errors.New(usage)
			}
			back, backErr := parseInteger(args[1])
			ahead, aheadErr := parseInteger(args[2])
			if err := cmp.Or(backErr, aheadErr); err != nil {
				return fmt.Errorf("%w: %s", err, usage)
			}
			g.Calendar = append(g.Calendar, rules.Calendar{Year: args[0], Back: back, Ahead: ahead})
			// The first key refuses a repeat, and the second is the one that a mistake names.
			return errors.Join(p.fileUnder("guard.calendar "+args[0]), p.fileUnder(fmt.Sprint("guard.calendar.", len(g.Calendar)-1)))
		},
	}
}

var _ caddyfile.Unmarshaler = (*Handler)(nil)
