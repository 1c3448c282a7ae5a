// Package accesslog reads one line of an access log: Caddy's JSON, or the common
// or combined format, with or without a virtual host in front.
package accesslog

import (
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"strings"
)

// Formats names what [Parse] reads.
const Formats = "Caddy's JSON access log, the common log format and the combined log format"

// Entry is one request. Its strings may be parts of the line.
type Entry struct {
	Method, Target string
	// Scheme and Host are empty where the format has none.
	Scheme, Host        string
	Status              int
	Bytes               int64
	Referrer, UserAgent string
	// Header, Peer and Client come from JSON alone.
	Header       http.Header
	Peer, Client string
}

// The reasons why a line is not read.
var (
	errFormat    = errors.New("is in no known log format")
	errJSON      = errors.New("is not whole JSON")
	errNoRequest = errors.New("logs no request")
	errNotAccess = errors.New("is not an access log entry")
)

// Parse reads a line into e.
func Parse(line string, e *Entry) error {
	*e = Entry{}
	line = strings.TrimSpace(line)
	if strings.HasPrefix(line, "{") {
		return parseJSON(line, e)
	}
	// Caddy's console format, and journalctl, put text before the JSON.
	if strings.HasSuffix(line, "}") {
		if at := strings.Index(line, `{"`); at > 0 && parseJSON(line[at:], e) == nil {
			return nil
		}
	}
	return parseCommon(line, e)
}

func parseJSON(line string, e *Entry) error {
	var logged struct {
		Logger  string `json:"logger"`
		Status  *int   `json:"status"`
		Size    int64  `json:"size"`
		Request struct {
			Method   string      `json:"method"`
			Host     string      `json:"host"`
			URI      string      `json:"uri"`
			RemoteIP string      `json:"remote_ip"`
			ClientIP string      `json:"client_ip"`
			Headers  http.Header `json:"headers"`
			TLS      *struct{}   `json:"tls"`
		} `json:"request"`
	}
	if json.Unmarshal([]byte(line), &logged) != nil {
		return errJSON
	}
	r := &logged.Request
	// The error log and reverse_proxy's describe the same request again.
	if r.Method == "" || r.URI == "" || logged.Logger != "" && !strings.HasPrefix(logged.Logger, "http.log.access") {
		return errNotAccess
	}
	*e = Entry{
		Method: r.Method, Target: r.URI, Scheme: "http", Host: r.Host, Status: http.StatusOK, Bytes: logged.Size,
		Referrer: r.Headers.Get("Referer"), UserAgent: r.Headers.Get("User-Agent"), Header: r.Headers, Peer: r.RemoteIP, Client: r.ClientIP,
	}
	if r.TLS != nil {
		e.Scheme = "https"
	}
	if logged.Status != nil && *logged.Status != 0 {
		e.Status = *logged.Status
	}
	return nil
}

// parseCommon reads
//
//	[vhost:port] client ident user [time] "request" status bytes ["referrer" "agent" ...]
//
// A line that is cut short after its status still holds a whole request.
func parseCommon(line string, e *Entry) error {
	quote := strings.IndexByte(line, '"')
	if quote < 2 || line[quote-2] != ']' {
		return errFormat
	}
	request, rest := quoted(line[quote:])
	status, rest := word(rest)
	size, rest := word(rest)
	var err error
	if e.Status, err = strconv.Atoi(status); err != nil || len(status) != 3 {
		return errFormat
	}
	if size != "-" {
		e.Bytes, _ = strconv.ParseInt(size, 10, 64)
	}
	e.Referrer, rest = quoted(rest)
	e.UserAgent, _ = quoted(rest)

	e.Method, e.Target, _ = strings.Cut(request, " ")
	if end := strings.LastIndexByte(e.Target, ' '); end >= 0 && strings.HasPrefix(e.Target[end:], " HTTP/") {
		e.Target = e.Target[:end]
	}
	if e.Target == "" || e.Method == "" || strings.ContainsFunc(e.Method, func(r rune) bool { return (r < 'A' || r > 'Z') && r != '-' && r != '_' }) {
		return errNoRequest
	}
	e.readVirtualHost(line[:quote])
	return nil
}

// readVirtualHost reads Apache's vhost_combined, where the client's address is the second word.
func (e *Entry) readVirtualHost(head string) {
	first, rest := word(head)
	client, _ := word(rest)
	if len(client) < 3 || strings.Trim(client, "0123456789abcdef.:") != "" || !strings.ContainsAny(client, ".:") || strings.HasSuffix(first, ",") || !strings.Contains(first, ".") {
		return
	}
	host, port, _ := strings.Cut(first, ":")
	if strings.Trim(port, "0123456789") != "" {
		return // a timestamp, as docker logs -t puts in front
	}
	e.Host = host
	switch port {
	case "80":
		e.Scheme = "http"
	case "443":
		e.Scheme = "https"
	}
}

func skipBlanks(s string) string {
	for s != "" && (s[0] == ' ' || s[0] == '\t') {
		s = s[1:]
	}
	return s
}

func word(s string) (first, rest string) {
	s = skipBlanks(s)
	for i := range len(s) {
		if s[i] == ' ' || s[i] == '\t' {
			return s[:i], s[i:]
		}
	}
	return s, ""
}

// quoted cuts a quoted field off s, and undoes Apache's and nginx's escapes.
func quoted(s string) (field, rest string) {
	if s = skipBlanks(s); !strings.HasPrefix(s, `"`) {
		return "", ""
	}
	s = s[1:]
	if field, rest, _ = strings.Cut(s, `"`); strings.IndexByte(field, '\\') < 0 {
		return field, rest
	}
	var text []byte
	for s != "" && s[0] != '"' {
		c, tail := s[0], s[1:]
		if c == '\\' {
			if r, multibyte, after, err := strconv.UnquoteChar(s, '"'); err == nil && !multibyte {
				c, tail = byte(r), after
			}
		}
		text, s = append(text, c), tail
	}
	return string(text), strings.TrimPrefix(s, `"`)
}
