// Package accesslog reads the access logs of web servers, proxies and CDNs.
//
// Beside the common and combined formats it has three general readers: W3C files
// with a #Fields line, JSON lines, and format strings. Each fills a record with
// the fields that it finds, and one piece of code makes an [Entry] of that.
package accesslog

import (
	"errors"
	"net/http"
	"strings"
	"time"
)

// Entry is one request. Its strings may be parts of the line.
type Entry struct {
	// Target is as the client sent it, as far as the log shows that.
	Method, Target string
	// Scheme and Host are empty where the format has none.
	Scheme, Host string
	// Time is in UTC, to the second. It is zero where the log has none.
	Time time.Time
	// Status is 0 for a request that was aborted, or that no handler answered.
	Status              int
	Bytes               int64
	Referrer, UserAgent string
	// Location and ContentType are the response's, in the few formats that have them.
	Location, ContentType string
	// Header, Peer and Client come from Caddy's log alone. Header is valid until the next entry.
	Header       http.Header
	Peer, Client string
}

// Answered reports whether the client got the page or file, or was told that its copy is fresh.
func (e *Entry) Answered() bool { return e.Status/100 == 2 || e.Status == http.StatusNotModified }

// IsRead reports whether the method is GET or HEAD.
func (e *Entry) IsRead() bool { return e.Method == http.MethodGet || e.Method == http.MethodHead }

// The reasons why a line is not read.
var (
	errFormat    = errors.New("is in no known log format")
	errMismatch  = errors.New("does not match --log-format")
	errJSON      = errors.New("is not whole JSON")
	errNoRequest = errors.New("logs no request")
	errNotAccess = errors.New("is not an access log entry")
	// errComment is no fault: the line is a comment or a directive.
	errComment = errors.New("is a comment")
)

// parser reads the lines of one log, each in whatever format it has.
type parser struct {
	format *Format // the user's, which then is the only one
	// recent is the built-in format that read the last line, if one did.
	recent *Format
	w3c    *w3cColumns
	json   jsonReader
	clock  clock
	record record
}

func (p *parser) parse(line string, e *Entry) error {
	line = strings.TrimSpace(line)
	if p.format != nil && p.parseFormat(p.format, line, e) == nil {
		return nil
	}
	if !strings.HasPrefix(line, "{") {
		return p.parseText(line, e)
	}
	err := p.parseJSON(line, e)
	wrapped := strings.TrimSpace(p.record[wrappedLine])
	switch {
	case errors.Is(err, errNotAccess) && wrapped != "":
		return p.parseWrapped(wrapped, e)
	case p.format != nil:
		return errMismatch
	}
	return err
}

// parseWrapped reads the line that Docker or journald put inside its own JSON.
func (p *parser) parseWrapped(line string, e *Entry) error {
	wrapperTime := p.record[timestamp]
	var err error
	switch {
	case p.format != nil:
		err = p.parseFormat(p.format, line, e)
	case strings.HasPrefix(line, "{"):
		err = p.parseJSON(line, e)
	default:
		err = p.parseText(line, e)
	}
	if err == nil && e.Time.IsZero() {
		e.Time = p.clock.parse(wrapperTime)
	}
	return err
}

func (p *parser) parseText(line string, e *Entry) error {
	switch {
	case strings.HasPrefix(line, "#"):
		if names, ok := strings.CutPrefix(line, "#Fields:"); ok {
			p.w3c = newW3CColumns(names)
		}
		return errComment
	case p.format != nil:
		return errMismatch
	case p.w3c != nil && p.parseW3C(line, e) == nil:
		return nil
	case p.recent != nil && p.parseFormat(p.recent, line, e) == nil:
		return nil
	}
	p.recent = nil
	// Caddy's console format, and journalctl, put text before the JSON.
	if strings.HasSuffix(line, "}") {
		if at := strings.Index(line, `{"`); at > 0 {
			err := p.parseConsole(line[:at], line[at:], e)
			if err == nil || errors.Is(err, errNotAccess) && strings.Contains(line[:at], "\t") {
				return err
			}
		}
	}
	err := p.parseCommon(line, e)
	if !errors.Is(err, errFormat) {
		return err
	}
	for _, format := range builtIn {
		if p.parseFormat(format, line, e) == nil {
			p.recent = format
			return nil
		}
	}
	return errFormat
}

// parseConsole reads JSON that follows a time, a level, a logger and a message, parted by tabs.
func (p *parser) parseConsole(head, object string, e *Entry) error {
	for column := range strings.SplitSeq(head, "\t") {
		if strings.HasPrefix(column, "http.") && !isAccessLogger(column) {
			return errNotAccess
		}
	}
	err := p.parseJSON(object, e)
	if err == nil && e.Time.IsZero() {
		first, _, _ := strings.Cut(head, "\t")
		e.Time = p.clock.parse(first)
	}
	return err
}

// isAccessLogger tells Caddy's access log from its error log and reverse_proxy's,
// which describe the same request again.
func isAccessLogger(name string) bool { return strings.HasPrefix(name, "http.log.access") }
