package integration

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/caddycanonical/caddy-canonical/internal/format/accesslog"
	"github.com/caddycanonical/caddy-canonical/internal/testenv"
)

// logWriters write one request in each format, with the fields that its server logs by default.
var logWriters = []struct {
	name, header string
	line         func(e *accesslog.Entry) string
}{
	{name: "combined", line: combinedLine},
	{name: "log-format", line: combinedLine},
	{name: "docker", line: func(e *accesslog.Entry) string {
		return fmt.Sprintf(`{"log":%q,"stream":"stdout","time":%q}`, combinedLine(e)+"\n", e.Time.Format(time.RFC3339))
	}},
	{name: "caddy", line: func(e *accesslog.Entry) string {
		return fmt.Sprintf(`{"level":"info","ts":%d.5241024,"logger":"http.log.access.log0","msg":"handled request","request":{"remote_ip":"192.0.2.7","remote_port":"41342",`+
			`"client_ip":"192.0.2.7","proto":"HTTP/2.0","method":%q,"host":"example.com","uri":%q,"headers":{"User-Agent":[%q],"Accept":["text/html,*/*;q=0.8"],`+
			`"Accept-Encoding":["gzip, deflate, br"],"Accept-Language":["en-US,en;q=0.5"],"Referer":[%q],"Sec-Fetch-Dest":["document"],"Sec-Fetch-Mode":["navigate"],"Sec-Fetch-Site":["none"]},`+
			`"tls":{"resumed":false,"version":772,"cipher_suite":4865,"proto":"h2","server_name":"example.com"}},"bytes_read":0,"user_id":"","duration":0.000929675,`+
			`"size":%d,"status":%d,"resp_headers":{"Server":["Caddy"],"Content-Encoding":["gzip"],"Content-Type":["text/html; charset=utf-8"],"Vary":["Accept-Encoding"]}}`,
			e.Time.Unix(), e.Method, e.Target, e.UserAgent, e.Referrer, e.Bytes, e.Status)
	}},
	{name: "cloudflare", line: func(e *accesslog.Entry) string {
		return fmt.Sprintf(`{"ClientIP":"192.0.2.7","ClientRequestHost":"example.com","ClientRequestMethod":%q,"ClientRequestReferer":%q,"ClientRequestURI":%q,"ClientRequestUserAgent":%q,`+
			`"EdgeEndTimestamp":%[5]d,"EdgeResponseBytes":%d,"EdgeResponseStatus":%d,"EdgeStartTimestamp":%[5]d,"RayID":"3a6050bcbe121a87"}`,
			e.Method, e.Referrer, e.Target, e.UserAgent, e.Time.UnixNano(), e.Bytes, e.Status)
	}},
	{
		name: "cloudfront",
		header: "#Fields: date time x-edge-location sc-bytes c-ip cs-method cs(Host) cs-uri-stem sc-status cs(Referer) cs(User-Agent) cs-uri-query cs(Cookie) " +
			"x-edge-result-type x-edge-request-id x-host-header cs-protocol cs-bytes time-taken x-forwarded-for ssl-protocol ssl-cipher\n",
		line: func(e *accesslog.Entry) string {
			escape := strings.NewReplacer("%", "%25", " ", "%20").Replace
			path, query, _ := strings.Cut(e.Target, "?")
			return fmt.Sprintf("%s\tFRA2\t%d\t192.0.2.7\t%s\td1.cloudfront.example\t%s\t%d\t%s\t%s\t%s\t-\tHit\tSOX4xwn4XV6Q4rgb7XiVGOHms_BGlTAC4KyHmureZmBNrjGdRLiNIQ==\texample.com\thttps\t217\t0.001\t-\tTLSv1.3\tTLS_AES_128_GCM_SHA256",
				e.Time.Format("2006-01-02\t15:04:05"), e.Bytes, e.Method, escape(path), e.Status, escape(e.Referrer), escape(e.UserAgent), escape(query))
		},
	},
	{name: "alb", line: func(e *accesslog.Entry) string {
		return fmt.Sprintf(`h2 %s app/lb/50dc6c495c0c9188 192.0.2.7:2817 10.0.0.1:80 0.001 0.102 0.000 %d %[2]d 225 %d "%s https://example.com:443%s HTTP/2.0" %q ECDHE-RSA-AES128-GCM-SHA256 TLSv1.2 `+
			`arn:aws:elasticloadbalancing:us-east-2:123456789012:targetgroup/targets/73e2d6bc24d8a067 "Root=1-58337281-1d84f3d73c47ec4e58577259" "example.com" "-" 1 %[1]s "forward" "-" "-" "10.0.0.1:80" "200"`,
			e.Time.Format("2006-01-02T15:04:05.000000Z"), e.Status, e.Bytes, e.Method, e.Target, e.UserAgent)
	}},
	{name: "s3", line: func(e *accesslog.Entry) string {
		return fmt.Sprintf(`79a59df900b949e55d96a1e698fbacedfd6e09d98eacf8f8d5218e7cd47ef2be bucket [%s] 192.0.2.7 - 3E57427F3 WEBSITE.GET.OBJECT key "%s %s HTTP/1.1" %d - %d %[5]d 7 6 %q %q -`,
			e.Time.Format("02/Jan/2006:15:04:05 -0700"), e.Method, e.Target, e.Status, e.Bytes, e.Referrer, e.UserAgent)
	}},
	{name: "haproxy", line: func(e *accesslog.Entry) string {
		return fmt.Sprintf(`Mar  1 10:00:00 lb haproxy[68]: 192.0.2.7:55008 [%s] web~ app/one 0/0/0/72/72 %d %d - - ---- 5/4/0/1/0 0/0 "%s %s HTTP/1.1"`,
			e.Time.Format("02/Jan/2006:15:04:05.000"), e.Status, e.Bytes, e.Method, e.Target)
	}},
}

func combinedLine(e *accesslog.Entry) string {
	return fmt.Sprintf(`192.0.2.7 - - [%s] "%s %s HTTP/1.1" %d %d %q %q`, e.Time.Format("02/Jan/2006:15:04:05 -0700"), e.Method, e.Target, e.Status, e.Bytes, e.Referrer, e.UserAgent)
}

// BenchmarkLogFormats writes a real log's requests in each format, a million
// lines of each. Every fifth has a URL of its own.
func BenchmarkLogFormats(b *testing.B) {
	var entries []accesslog.Entry
	reader := accesslog.Reader{Entry: func(e *accesslog.Entry) error {
		entries = append(entries, *e)
		return nil
	}}
	check(b, reader.Read("log", strings.NewReader(strings.Join(testenv.Lines(b, "access-log/combined.log.gz"), "\n"))))
	config := file(b, "Caddyfile", "example.com {\nimport "+filepath.Join(testenv.Root(), "bench", "policy.Caddyfile")+"\n}")
	for _, format := range logWriters {
		b.Run(format.name, func(b *testing.B) {
			log := generate(b, "access.log", 1_000_000, func(i int) string {
				e := entries[i%len(entries)]
				if i%5 == 0 {
					e.Target = fmt.Sprint("/item/", i, e.Target)
				}
				if i == 0 {
					return format.header + format.line(&e)
				}
				return format.line(&e)
			})
			args := []string{"replay", "--config", config, log}
			if format.name == "log-format" {
				args = append(args, "--log-format", `$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent"`)
			}
			timeOurs(b, "canonical", args...)
			if format.name == "combined" {
				timeOurs(b, "without-config", "replay", log)
				timeCommand(b, "goaccess", func() *exec.Cmd {
					return exec.Command(testenv.Program(b, "goaccess"), log, "--log-format=COMBINED", "--no-progress", "-o", "json")
				})
			}
		})
	}
}

// BenchmarkCompare joins a million URLs a side: nearly the same ones, and then none in common.
func BenchmarkCompare(b *testing.B) {
	const n = 1_000_000
	path := func(i int) string { return fmt.Sprintf("/shop/category-%03d/a-product-with-a-name-%07d/", i%1000, i) }
	for name, shift := range map[string]int{"overlapping": n / 10, "disjoint": n} {
		b.Run(name, func(b *testing.B) {
			listed := generate(b, "sitemap.txt", n, func(i int) string { return "https://example.com" + path(i) })
			crawl := generate(b, "crawl.csv", n+1, func(i int) string {
				if i == 0 {
					return "Address,Content Type,Status Code,Indexability,Inlinks"
				}
				return "https://example.com" + path(i+shift) + ",text/html,200,Indexable,3"
			})
			log := generate(b, "access.log", n, func(i int) string { return strings.TrimSpace(combinedLog(path(i + 2*shift))) })
			timeOurs(b, "json", "compare", "--sitemap", listed, "--crawl", crawl, "--log", log, "--format", "json")
		})
	}
}
