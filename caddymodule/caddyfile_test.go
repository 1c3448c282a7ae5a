package caddymodule

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"
)

func parse(text string) (*Handler, error) {
	h := new(Handler)
	return h, h.UnmarshalCaddyfile(caddyfile.NewTestDispenser(text))
}

func TestCaddyfileAndJSONHaveTheSameNames(t *testing.T) {
	text, _ := os.ReadFile("testdata/every_option.Caddyfile")
	fixture, _ := os.ReadFile("testdata/every_option.json")
	h, err := parse(string(text))
	if err != nil {
		t.Fatal(err)
	}
	var want bytes.Buffer
	if got, _ := json.Marshal(h); json.Compact(&want, fixture) != nil || string(got) != want.String() {
		t.Errorf("got  %s\nwant %s", got, &want)
	}
	var loaded Handler
	if err := caddy.StrictUnmarshalJSON(fixture, &loaded); err != nil || !reflect.DeepEqual(&loaded, h) {
		t.Errorf("the JSON loads as %+v, %v", loaded, err)
	}
}

// The line marked with "!" is the one that the error must name.
func TestMistakesGiveTheirLineAndFix(t *testing.T) {
	for block, fix := range map[string]string{
		"!trailing_slash yes":                                 "add or remove",
		"!redirects":                                          "dist/_redirects",
		"!listed_form https://example.com/s.xml":              "listed_form url /sitemap.xml",
		"!listed_form url s.xml":                              "/sitemap.xml",
		"!drop_defaults page":                                 "page=1",
		"!strip_script /index.php":                            "not a file name",
		"!hold_size 64":                                       "64MB",
		"!status {env.NOT_SET}":                               "set the environment variable NOT_SET",
		"!strip_index true":                                   "or no value",
		"!except /hook, /api/*":                               "spaces alone",
		"!except /hook,/api":                                  "spaces alone",
		"guard {\n!routes /shop/[id\n}":                       "never closes",
		"guard {\n!routes /docs/*/edit\n}":                    "whole last segment",
		"!trailing_slash":                                     "add or remove",
		"!trailingslash add":                                  "trailing_slash",
		"sort_params\n!sort_params":                           "repeated from line 2",
		"rule hex_case off\n!rule hex_case shadow":            "repeated from line 2",
		"guard\n!guard":                                       "repeated from line 2",
		"host example.com\n!www add":                          "remove one of the two",
		"!host https://example.com/":                          "write host example.com",
		"!host example.com example.net":                       "one value",
		"mode rewrite\n!scheme https":                         "only a redirect",
		"!link_header":                                        "add host",
		"!rule sort_params shadow":                            "add the sort_params option",
		"!rule slashes off":                                   "merge_slashes",
		"!status 200":                                         "301 or 302 or 307 or 308",
		"!cache_ttl 5":                                        "5m",
		"!cache_size 32":                                      "32MiB",
		"!probe_rate 0":                                       "200",
		"!except /api*":                                       "/docs/*",
		"!drop_params a,b":                                    "separated by spaces",
		"!ignore_params preset:ads":                           "preset:tracking",
		"!strip_extension html":                               ".html",
		"!sort_params {\nx\n}":                                "takes no block",
		"!path /api/*":                                        "write except",
		"path /a {\n!scheme https\n}":                         "unknown option here",
		"path /a {\nsort_params\n}\npath /b {\n!verify no\n}": "on or off",
		"path /a {\nverify\n}\npath /b {\n!trailing_slash x\n}": "add or remove or off",
		"path /* {\nverify\n}\n!path /b {\nverify off\n}":       "put it first",
		"status 307\nguard {\n!status 403\n}":                   "404 or 410",
		"guard {\n!routes users/:id\n}":                         "starts with a slash",
		"guard {\n!facets brand size\n}":                        "facets 1 brand size",
		"guard {\ncalendar y 1 1\n!calendar /e/:y 1 1\n}":       "must hold :year",
		"guard {\ncalendar y 1 1\n!calendar y 2 2\n}":           "repeated from line 3",
	} {
		before, after, _ := strings.Cut(block, "!")
		place := fmt.Sprint("at Testfile:", 2+strings.Count(before, "\n"))
		if _, err := parse("canonical {\n" + before + after + "\n}"); err == nil || !strings.HasSuffix(err.Error(), place) || !strings.Contains(err.Error(), fix) {
			t.Errorf("%q: got %v, want %q %s", block, err, fix, place)
		}
	}
}

func TestPlaceholders(t *testing.T) {
	t.Setenv("TTL", "1d")
	t.Setenv("STATUS", "301")
	t.Setenv("SORT", "off")
	h, err := parse("canonical {\nhost {env.ONLY_THE_SERVER_HAS_IT}\ncache_ttl {env.TTL}\nstatus {env.STATUS}\nsort_params {env.SORT}\n}")
	const want = `{"status":301,"host":"{env.ONLY_THE_SERVER_HAS_IT}","sort_params":false,"cache_ttl":86400000000000}`
	if got, _ := json.Marshal(h); err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
	if _, err := parse("canonical {\nwww {env.TTL}\n}"); err == nil || !strings.Contains(err.Error(), `"1d"`) {
		t.Errorf("a bad value gives %v", err)
	}
}
