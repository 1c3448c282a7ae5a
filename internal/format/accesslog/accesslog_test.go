package accesslog

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

const (
	head     = `192.0.2.1 - - [01/Mar/2024:10:00:00 +0000] `
	jsonLine = `{"logger":"http.log.access.log0","request":{"remote_ip":"192.0.2.1","method":"GET","host":"example.com","uri":"/a?b=\u0026","headers":{"Referer":["r"],"User-Agent":["u"]},"tls":{}},"size":5,"status":404}`
)

var readable = map[string]string{
	head + `"GET /a?b HTTP/1.1" 200 5`:                            "GET||/a?b|200|5||",
	head + `"GET /a HTTP/1.1" 304 - "r" "u (x; y)" "192.0.2.2"`:   "GET||/a|304|0|r|u (x; y)",
	head + `"GET /a b HTTP/1.0" 200 5 "r" "cut short`:             "GET||/a b|200|5|r|cut short",
	head + `"GET /a" 200 5`:                                       "GET||/a|200|5||",
	head + `"GET /\"\xC3\xa9\\ HTTP/1.1" 200 5 "-" "\x22"`:        `GET||/"é\|200|5|-|"`,
	"example.com:443 " + head + `"HEAD / HTTP/2.0" 200 0`:         "HEAD|httpsexample.com|/|200|0||",
	"2024-03-01T10:00:00.000Z " + head + `"GET / HTTP/1.1" 200 2`: "GET||/|200|2||",
	"192.0.2.9, " + head + `"GET / HTTP/1.1" 200 1`:               "GET||/|200|1||",
	"  " + jsonLine + "\r":                                        "GET|httpsexample.com|/a?b=&|404|5|r|u",
	"2024/03/01 10:00:00\tINFO\thandled request\t" + jsonLine:     "GET|httpsexample.com|/a?b=&|404|5|r|u",
}

func parseLine(line string, e *Entry) error { return new(parser).parse(line, e) }

func TestParse(t *testing.T) {
	t.Parallel()
	for line, want := range readable {
		var e Entry
		err := parseLine(line, &e)
		if got := fmt.Sprintf("%s|%s%s|%s|%d|%d|%s|%s", e.Method, e.Scheme, e.Host, e.Target, e.Status, e.Bytes, e.Referrer, e.UserAgent); got != want || err != nil {
			t.Errorf("%s: got %s (%v), want %s", line, got, err, want)
		}
	}
}

func TestUnreadableLines(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]error{
		"https://example.com/":         errFormat,
		head + `"GET /a HTTP/1.1`:      errFormat,
		head + `"-" 400 0`:             errNoRequest,
		head + `"\x16\x03 \x01" 400 0`: errNoRequest,
		jsonLine[:50]:                  errJSON,
		"2024/03/01 10:00:00.000\t\x1b[31mERROR\x1b[0m\thttp.log.error.log0\tdial tcp: refused\t" + `{"request": {"method": "GET", "uri": "/"}, "status": 502}`: errNotAccess,
		`{"msg":"serving"}`:                             errNotAccess,
		strings.Replace(jsonLine, "access", "error", 1): errNotAccess,
	} {
		if err := parseLine(line, new(Entry)); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", line, err, want)
		}
	}
}

// FuzzParse checks that any line gives a request or a reason, and that any
// target survives being logged as nginx logs it.
func FuzzParse(f *testing.F) {
	for line := range readable {
		f.Add(line)
	}
	for _, sample := range samples {
		f.Add(sample.log)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var e Entry
		if parseLine(text, &e) == nil && (e.Method == "" || e.Target == "") {
			t.Errorf("read without a request: %+v", e)
		}
		_ = (&Reader{Entry: func(*Entry) error { return nil }}).Read("log", strings.NewReader(text))
		var logged []byte
		for _, c := range []byte(text) {
			if c < ' ' || c > '~' || c == '"' || c == '\\' {
				logged = fmt.Appendf(logged, `\x%02X`, c)
			} else {
				logged = append(logged, c)
			}
		}
		if err := parseLine(fmt.Sprintf(`%s"GET /%s HTTP/1.1" 200 1 "-" "%[2]s"`, head, logged), &e); err != nil || e.Target != "/"+text || e.UserAgent != text {
			t.Errorf("got %+v, %v", e, err)
		}
	})
}
