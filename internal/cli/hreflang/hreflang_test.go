package hreflang

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

func at(path string) canon.URL { return canon.URL{Scheme: "https", Host: "example.com", Target: path} }

func TestCodes(t *testing.T) {
	t.Parallel()
	for valid, codes := range map[bool]string{
		true:  "en EN-gb de-AT x-default zh-Hant zh-Hans-CN uk uk-UA no pt-BR es-MX sr-Latn-RS",
		false: "en-UK en_US eng jp gb us-en es-419 en-EU en-XX zh-Abcd default en- dk",
	} {
		for code := range strings.FieldsSeq(codes) {
			if fault := codeFault(code); (fault == "") != valid {
				t.Errorf("%s: %q", code, fault)
			}
		}
	}
}

func TestAPagesOwnList(t *testing.T) {
	t.Parallel()
	for list, want := range map[string]string{
		"en ~/en de ~/de x-default ~/en": "",
		"de ~/de":                        "itself",
		"en ~/en de /de":                 "not absolute",
		"en ~/en de //example.com/de":    "not absolute",
		"en ~/en de ~/x/..//de":          "not canonical",
		"en ~/en EN ~/other":             "repeated",
		"en-UK ~/en":                     "code en-UK",
	} {
		var links []Link
		for pair := range slices.Chunk(strings.Fields(strings.ReplaceAll(list, "~", "https://example.com")), 2) {
			links = append(links, Link{Language: pair[0], Href: pair[1]})
		}
		faults, _ := Check(at("/en"), links, weburl.Respell)
		got := ""
		for _, f := range faults {
			got += f.Cause
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", list, got, want)
		}
	}
}

func TestOnlyLinksThatAreNotReturnedAreYielded(t *testing.T) {
	t.Parallel()
	var g Graph[int]
	g.Add(at("/en"), 1, []canon.URL{at("/en"), at("/de"), at("/fr"), at("/es")})
	g.Add(at("/de"), 2, []canon.URL{at("/en")})
	g.Add(at("/fr"), 3, nil)
	got := strings.ReplaceAll(fmt.Sprint(slices.Collect(g.OneWays())), "https://example.com", "")
	if got != "[{/en /fr 1 true} {/en /es 1 false}]" {
		t.Errorf("got %s", got)
	}
}
