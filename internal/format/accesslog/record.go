package accesslog

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// record holds the fields of one line, with the format's quoting undone.
type record [fieldCount]string

// set keeps a value, unless it is the "-" that stands for none.
func (r *record) set(f field, value string) {
	if value != "-" && value != "" {
		r[f] = value
	}
}

// finish makes an entry of the record.
func (p *parser) finish(e *Entry) error {
	r := &p.record
	if r[viewerHost] != "" || r[edgeLocation] != "" {
		r.undoCloudFrontEscapes()
	}
	*e = Entry{
		Host:   cmp.Or(r[viewerHost], r[hostHeader], r[hostName], strings.TrimPrefix(r[serverName], "_")),
		Scheme: r.scheme(), Status: http.StatusOK,
		Referrer: r[referrer], UserAgent: r[userAgent], Location: r[location], ContentType: r[contentType],
	}
	if r[status] != "" {
		digits := strings.TrimSuffix(r[status], ".0")
		code, err := strconv.ParseUint(digits, 10, 16)
		if err != nil || len(digits) != 3 && code != 0 {
			return errFormat
		}
		e.Status = int(code)
	}
	e.Method, e.Target = r.request()
	if !isMethod(e.Method) || e.Target == "" {
		return errNoRequest
	}
	if e.Target[0] != '/' && !e.splitURL() {
		return errNoRequest
	}
	e.Bytes = parseSize(cmp.Or(r[bodyBytes], r[totalBytes]))
	if r[date] != "" && r[timestamp] != "" && len(r[date]) <= len("02/Jan/2006") && len(r[timestamp]) < len("2006-01-02T15:04:05") {
		e.Time = p.clock.parse(r[date] + " " + r[timestamp])
	} else {
		e.Time = p.clock.parse(cmp.Or(r[startTime], r[timestamp], r[date]))
	}
	return nil
}

func (r *record) scheme() string {
	switch {
	case strings.EqualFold(r[scheme], "http"):
		return "http"
	case strings.EqualFold(r[scheme], "https"), r[tls] != "" && r[tls] != "off", strings.HasSuffix(r[frontend], "~"):
		return "https"
	}
	return schemeOfPort(r[port])
}

func schemeOfPort(port string) string {
	switch port {
	case "80":
		return "http"
	case "443":
		return "https"
	}
	return ""
}

// request returns the method, and the most faithful form of the target.
func (r *record) request() (verb, target string) {
	verb, target = splitRequestLine(r[requestLine])
	if strings.HasPrefix(verb, "/") { // the target alone
		verb, target = "", verb
	}
	verb = cmp.Or(verb, r[method], http.MethodGet)
	switch {
	case target != "":
		return verb, target
	case r[rawTarget] != "":
		target = r[rawTarget]
	case r[loosePath] != "":
		target = escapePath(r[loosePath], true)
	default:
		target = escapePath(r[decodedPath], false)
	}
	if r[query] != "" && target != "" && !strings.Contains(target, "?") {
		target += "?" + strings.TrimPrefix(r[query], "?")
	}
	return verb, target
}

func splitRequestLine(line string) (verb, target string) {
	verb, target, _ = strings.Cut(line, " ")
	if end := strings.LastIndexByte(target, ' '); end >= 0 && strings.HasPrefix(target[end:], " HTTP/") {
		target = target[:end]
	}
	return verb, target
}

func isMethod(text string) bool {
	for i := range len(text) {
		if c := text[i]; c-'A' >= 26 && (i == 0 || c != '-' && c != '_') {
			return false
		}
	}
	return text != ""
}

// splitURL takes the scheme and host out of a target that is a whole URL, and
// reports whether the target makes sense. A load balancer always writes the
// port, so a default one is not the client's spelling.
func (e *Entry) splitURL() bool {
	if e.Target == "*" || e.Method == http.MethodConnect {
		return true
	}
	urlScheme, _, isAbsolute := strings.Cut(e.Target, "://")
	if isAbsolute && (urlScheme == "http" || urlScheme == "https") {
		e.Scheme = urlScheme
		e.Host, e.Target = weburl.SplitAbsolute(e.Target)
		if name, colonPort := urlbyte.SplitHostPort(e.Host); urlbyte.IsDefaultPort(e.Scheme, colonPort) {
			e.Host = name
		}
		return true
	}
	slash := strings.IndexByte(e.Target, '/')
	if slash < 0 || !strings.Contains(e.Target[:slash], ".") || strings.Contains(e.Target[:slash], " ") {
		return false
	}
	e.Host, e.Target = e.Target[:slash], e.Target[slash:]
	return true
}

// parseSize returns 0 for what is no number. HAProxy may write a "+" in front.
func parseSize(text string) int64 {
	if text == "" || text == "-" {
		return 0
	}
	size, _ := strconv.ParseInt(text, 10, 64)
	return max(0, size)
}
