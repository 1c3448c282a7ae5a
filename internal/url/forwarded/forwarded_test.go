package forwarded

import (
	"net/http"
	"strings"
	"testing"
)

func TestSchemeAndHost(t *testing.T) {
	for lines, want := range map[string]string{
		"X-Forwarded-Proto: HTTPS, http|X-Forwarded-Host: a.example, b.example":            "https b.example",
		"X-Forwarded-Proto: http|CloudFront-Forwarded-Proto: https":                        "https ",
		"X-Forwarded-Proto: wss|Forwarded: proto=http":                                     "https ",
		`Forwarded: for="[2001:db8::1]";PROTO=https;host=a.example, host="b.example:8443"`: "https b.example:8443",
		"Forwarded: for=192.0.2.1|Forwarded: proto=http":                                   "http ",
		"Forwarded: proto=ftp;host=a.example/path":                                         " ",
	} {
		h := http.Header{}
		for line := range strings.SplitSeq(lines, "|") {
			name, value, _ := strings.Cut(line, ": ")
			h.Add(name, value)
		}
		if got := Scheme(h) + " " + Host(h); got != want {
			t.Errorf("%s: got %q", lines, got)
		}
	}
}

func FuzzForwarded(f *testing.F) {
	f.Add(`for=192.0.2.1;proto=https;host="a.example"`)
	f.Fuzz(func(t *testing.T, value string) {
		if host := Host(http.Header{"Forwarded": {value}}); strings.ContainsAny(host, "\"/\\@ \r\n") {
			t.Errorf("%q is taken for a host", host)
		}
	})
}
