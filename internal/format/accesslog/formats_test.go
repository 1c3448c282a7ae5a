package accesslog

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
)

const caddyLine = `{"level":"info","ts":1772359200.25,"logger":"http.log.access.log0","msg":"handled request","request":{"remote_ip":"192.0.2.7","remote_port":"51234",` +
	`"client_ip":"192.0.2.7","proto":"HTTP/2.0","method":"GET","host":"example.com","uri":"/a%2Fb?x=1","headers":{"User-Agent":["A B"],"Accept":["text/html"],"Referer":["r"]},` +
	`"tls":{"resumed":false,"version":772}},"bytes_read":0,"user_id":"","duration":0.001,"size":5,"status":301,"resp_headers":{"Server":["Caddy"],"Location":["/b"]}}`

// samples all log a request at 10:00 UTC on 1 March 2026.
var samples = map[string]struct{ format, log, want string }{
	"combined": {log: `192.0.2.7 - - [01/Mar/2026:05:00:00 -0500] "GET /a%2Fb?x=1 HTTP/1.1" 200 5 "r" "A B"`, want: "GET ://|/a%2Fb?x=1 200 5 r|A B|"},
	"OVH":      {log: `192.0.2.7 example.com - [01/Mar/2026:10:00:00 +0000] "GET /a HTTP/1.1" 200 5`, want: "GET ://example.com|/a 200 5 ||"},
	"Gandi":    {log: `example.com 192.0.2.7 - - [01/Mar/2026:10:00:00 +0000] (0 s) "GET /a HTTP/1.1" 200 5 "r" "A B"`, want: "GET ://example.com|/a 200 5 r|A B|"},
	"Caddy":    {log: caddyLine, want: "GET https://example.com|/a%2Fb?x=1 301 5 r|A B|/b"},
	"Caddy's console": {
		log:  "2026/03/01 10:00:00.250\t\x1b[31mERROR\x1b[0m\thttp.log.access.log0\thandled request\t" + `{"request": {"method": "GET", "host": "example.com", "uri": "/a"}, "status": 502}`,
		want: "GET http://example.com|/a 502 0 ||",
	},
	"Caddy's abort": {
		log:  `{"ts":1772359200,"logger":"http.log.access","request":{"method":"GET","host":"example.com","uri":"/.env"},"size":0,"status":0}`,
		want: "GET http://example.com|/.env 0 0 ||",
	},
	"Envoy": {
		log:  `[2026-03-01T10:00:00.310Z] "GET /a?x=1 HTTP/2" 200 - 154 5 226 100 "192.0.2.7" "A B" "cc21d9b0" "example.com" "10.0.2.1:80"`,
		want: "GET ://example.com|/a?x=1 200 5 |A B|",
	},
	"Istio": {
		log:  `[2026-03-01T10:00:00.310Z] "GET /a HTTP/1.1" 200 - via_upstream - "-" 0 5 4 4 "-" "A B" "84961386" "example.com" "10.44.1.27:80" outbound|80||web 10.44.1.23:37652`,
		want: "GET ://example.com|/a 200 5 |A B|",
	},
	"CloudFront": {
		log: "#Version: 1.0\n#Fields: date time cs-method cs(Host) cs-uri-stem sc-status cs(Referer) cs(User-Agent) cs-uri-query x-host-header cs-protocol\n" +
			"2026-03-01\t10:00:00\tGET\td1.cloudfront.example\t/%7Ea%252Fb%2520c%2Fd%C3%A9\t200\t-\tA%2520B\tq=a+b%2526c%252525\texample.com\thttps",
		want: "GET https://example.com|/~a%2Fb%20c%2Fd%C3%A9?q=a+b%26c%2525 200 0 |A B|",
	},
	"IIS": {
		log: "#Fields: date time cs-uri-stem\n#Fields: date time s-ip cs-method cs-uri-stem cs-uri-query s-port cs(User-Agent) cs(Referer) sc-status sc-substatus\n" +
			"2026-03-01 10:00:00 192.0.2.1 GET /café/100%/a+b q=%2541+b 443 A+B - 200 0",
		want: "GET https://|/caf%C3%A9/100%25/a+b?q=%2541+b 200 0 |A B|",
	},
	"W3C with quotes": {
		log:  "#Fields:  date-local time-local cs(User-Agent) cs-uri cs(Referrer) sc-status\n" + `"2026-03-01" 10:00:00.363 "A ""B""+" "example.com/a" "" "404"`,
		want: `GET ://example.com|/a 404 0 |A "B"+|`,
	},
	"Cloudflare": {
		log:  `{"ClientRequestHost":"example.com","ClientRequestMethod":"GET","ClientRequestPath":"/a","ClientRequestURI":"/a?x=1\u0026y=%25","EdgeResponseStatus":200,"OriginResponseStatus":0,"EdgeStartTimestamp":1772359200123456789}`,
		want: "GET ://example.com|/a?x=1&y=%25 200 0 ||",
	},
	"Traefik": {
		log: `{"ClientHost":"192.0.2.7","request_User-Agent":"A B","DownstreamContentSize":5,"DownstreamStatus":200,"OriginStatus":504,"RequestHost":"example.com","RequestMethod":"GET",` +
			`"RequestPath":"/a?x=1","RequestScheme":"http","ServiceURL":{"Host":"app:80","Path":"/"},"StartUTC":"2026-03-01T10:00:00.7Z","time":"2026-03-01T10:00:09Z"}`,
		want: "GET http://example.com|/a?x=1 200 5 |A B|",
	},
	"nginx's JSON": {
		log:  `{ "time_iso8601": "2026-03-01T12:00:00+02:00", "request": "HEAD \/a\x22\ud83d\ude00 HTTP/1.1", "uri": "/index.php", "status": "200", "http_host": "example.com", "host": "web1", "https": "on", "extra": [{"a": "]"}] }`,
		want: `HEAD https://example.com|/a"😀 200 0 ||`,
	},
	"JSON with a decoded path": {log: `{"date":"2026-03-01T10:00:00Z","uri":"/a b","args":"x=1","status":200}`, want: "GET ://|/a%20b?x=1 200 0 ||"},
	"a line of a JSON array":   {log: `{"time":1772359200,"path":"/a","status":404.0},`, want: "GET ://|/a 404 0 ||"},
	"Google Cloud": {
		log:  `{"httpRequest":{"requestMethod":"GET","requestUrl":"https://example.com/a","status":200,"responseSize":"5"},"timestamp":"2026-03-01T10:00:00.1Z"}`,
		want: "GET https://example.com|/a 200 5 ||",
	},
	"Google Cloud, with no answer": {
		log:  `{"httpRequest":{"requestMethod":"GET","requestUrl":"https://example.com/a"},"timestamp":"2026-03-01T10:00:00.1Z"}`,
		want: "GET https://example.com|/a 0 0 ||",
	},
	"combined, with the time taken": {log: `192.0.2.7 - - [01/Mar/2026:10:00:00 +0000] "GET /a HTTP/1.1" 200 5 0.012 "r" "A B"`, want: "GET ://|/a 200 5 r|A B|"},
	"Docker round combined": {
		log:  `{"log":"192.0.2.7 - - [01/Mar/2026:10:00:00 +0000] \"GET /a\\x22\\x5Cx41 HTTP/1.1\" 200 5\n","stream":"stdout","time":"2026-03-01T10:00:07Z"}`,
		want: `GET ://|/a"\x41 200 5 ||`,
	},
	"Docker round JSON":     {log: `{"log":"{\"path\":\"/a\",\"status\":200}\n","time":"2026-03-01T10:00:00Z"}`, want: "GET ://|/a 200 0 ||"},
	"Docker round a format": {format: "$status $request_uri", log: `{"log":"404 /a\n","time":"2026-03-01T10:00:00Z"}`, want: "GET ://|/a 404 0 ||"},
	"ALB": {
		log:  `h2 2026-03-01T10:00:00.127531Z app/a/1 192.0.2.7:2817 10.0.0.1:80 0.001 0.102 0.000 200 304 225 5 "GET https://example.com:443/a%2F?b=\x22 HTTP/2.0" "A B" - - arn "Root=1"`,
		want: `GET https://example.com|/a%2F?b=" 200 5 |A B|`,
	},
	"ELB": {
		log:  `2026-03-01T10:00:00.945958Z lb 192.0.2.7:2817 10.0.0.1:80 0.1 0.1 0.1 200 200 0 5 "GET http://example.com:80/a HTTP/1.1" "A B" - -`,
		want: "GET http://example.com|/a 200 5 |A B|",
	},
	"S3": {
		log:  `79a5 bucket [01/Mar/2026:10:00:00 +0000] 192.0.2.7 - 3E57 WEBSITE.GET.OBJECT a%2520b "GET /a%20b\n HTTP/1.1" 200 - 5 9 7 6 "r" "A B" - id=`,
		want: `GET ://|/a%20b\n 200 5 r|A B|`,
	},
	"HAProxy": {
		log:  `Mar  1 10:00:00 lb haproxy[68]: 192.0.2.7:55008 [01/Mar/2026:10:00:00.584] web~ app/one 0/0/0/72/72 200 +5 - - ---- 5/4/0/1/0 0/0 {example.com|A B} "GET /a%41#22#23 HTTP/1.1"`,
		want: `GET https://|/a%41"# 200 5 ||`,
	},
	"Bunny": {log: `MISS|200|1772359200321|5|1|192.0.2.7|r|https://example.com/a?x=1|DE|A B|28|DE`, want: "GET https://example.com|/a?x=1 200 5 r|A B|"},
	"a format": {
		format: `$time_local $upstream_addr $request_method $scheme://$host$request_uri ${status} ua="$http_user_agent" $sent_http_location`,
		log:    `01/Mar/2026:10:00:00 +0000 10.0.0.1:80, 10.0.0.2:80 GET https://example.com/a?x=1 301 ua="A \"B\"" /b`,
		want:   `GET https://example.com|/a?x=1 301 0 |A "B"|/b`,
	},
	"a whole directive": {
		format: "log_format main escape=json '$msec\\t$uri\\t$args'\n '\\t$status';",
		log:    "1772359200.100\t/50%25 é?\tx=1\t200",
		want:   "GET ://|/50%2525%20%C3%A9%3F?x=1 200 0 ||",
	},
	"a bare request line": {format: `$msec $request $status`, log: `1772359200.1 GET /a HTTP/1.1 200 more`, want: "GET ://|/a 200 0 ||"},
}

func TestEachFormat(t *testing.T) {
	t.Parallel()
	for name, sample := range samples {
		var got []string
		reader := Reader{Entry: func(e *Entry) error {
			got = append(got, fmt.Sprintf("%s %s://%s|%s %d %d %s|%s|%s", e.Method, e.Scheme, e.Host, e.Target, e.Status, e.Bytes, e.Referrer, e.UserAgent, e.Location))
			if e.Time.Format(time.RFC3339) != "2026-03-01T10:00:00Z" {
				t.Errorf("%s: the time is %v", name, e.Time)
			}
			return nil
		}}
		if sample.format != "" {
			var err error
			reader.Format, err = ParseFormat(sample.format)
			if err != nil {
				t.Fatal(name, err)
			}
		}
		err := reader.Read("log", strings.NewReader(sample.log+"\n"+sample.log))
		if err != nil || len(got) != 2 || got[0] != sample.want || got[1] != sample.want {
			t.Errorf("%s: %v\ngot  %q\nwant %q", name, err, got, sample.want)
		}
	}
}

func TestFormatsMayBeMixedInOneFile(t *testing.T) {
	t.Parallel()
	for first, a := range samples {
		for second, b := range samples {
			var targets []string
			reader := Reader{Entry: func(e *Entry) error {
				targets = append(targets, e.Target)
				return nil
			}}
			_ = reader.Read("log", strings.NewReader(a.log+"\n"+b.log))
			if a.format == "" && b.format == "" && (len(targets) != 2 || !strings.Contains(b.want, "|"+targets[1]+" ")) {
				t.Errorf("%s after %s: got %q", second, first, targets)
			}
		}
	}
}

func TestALogThatMatchesNothingShowsItsFirstLine(t *testing.T) {
	t.Parallel()
	err := new(Reader).Read("log", strings.NewReader("\n200;GET;/a\nmore"))
	if err == nil || !strings.HasSuffix(err.Error(), "200;GET;/a") || !strings.Contains(err.Error(), "--log-format") {
		t.Errorf("got %v", err)
	}
	if err := new(Reader).Read("log", strings.NewReader("#Fields: date\n")); !errors.Is(err, ErrEmpty) {
		t.Errorf("a header alone: got %v", err)
	}
	for format, want := range map[string]string{`%h %t "%r" %>s`: "has no $request", "$request $status$msec": "$msec follows another"} {
		if _, err := ParseFormat(format); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", format, err)
		}
	}
}

func FuzzFormat(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample.format, sample.log)
	}
	f.Fuzz(func(t *testing.T, text, line string) {
		format, err := ParseFormat(text)
		var e Entry
		if err == nil && (&parser{format: format}).parse(line, &e) == nil && (e.Method == "" || e.Target == "") {
			t.Errorf("read without a request: %+v", e)
		}
	})
}

// FuzzJSON checks that any text survives being logged by encoding/json.
func FuzzJSON(f *testing.F) {
	f.Add("a\"\\<é\u2028\x00\\")
	f.Fuzz(func(t *testing.T, text string) {
		text = "/" + strings.ToValidUTF8(text, "")
		line, _ := json.Marshal(map[string]string{"a" + text + "z": text, "request_uri": text, "status": "200"})
		var e Entry
		if err := parseLine(string(line), &e); err != nil || e.Target != text {
			t.Errorf("%s: got %q, %v", line, e.Target, err)
		}
	})
}

func BenchmarkCaddyJSON(b *testing.B) {
	b.Run("ours", func(b *testing.B) {
		var p parser
		var e Entry
		for b.Loop() {
			_ = p.parse(caddyLine, &e)
		}
	})
	b.Run("encoding-json", func(b *testing.B) {
		for b.Loop() {
			var logged struct {
				Status, Size int
				Request      struct {
					Method, Host, URI string
					Headers           http.Header
				}
			}
			_ = json.Unmarshal([]byte(caddyLine), &logged)
		}
	})
}

func TestEachOfManyLinesKeepsItsOwnHeader(t *testing.T) {
	t.Parallel()
	const n = 10_000
	var log strings.Builder
	for i := range n {
		fmt.Fprintf(&log, `{"request":{"method":"GET","uri":"/%d","headers":{"X-%[1]d":["a","/%[1]d"]}},"status":200}`+"\n", i)
	}
	seen, stop := 0, errors.New("stop")
	reader := Reader{Entry: func(e *Entry) error {
		if values := e.Header[fmt.Sprint("X-", seen)]; len(e.Header) != 1 || len(values) != 2 || values[1] != e.Target {
			t.Fatalf("request %d is for %s with %v", seen, e.Target, e.Header)
		}
		seen++
		if seen == n/2 {
			return stop
		}
		return nil
	}}
	if err := reader.Read("log", strings.NewReader(log.String())); !errors.Is(err, stop) || seen != n/2 {
		t.Errorf("%d requests, then %v", seen, err)
	}
}
