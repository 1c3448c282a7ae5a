package redirects

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// foreignFormats are other tools' configuration files, which are not read. Each
// has a sign that its text shows, and an example of what to write instead.
var foreignFormats = []struct {
	sign          *regexp.Regexp
	name, instead string
}{
	{
		regexp.MustCompile(`(?im)^[ \t]*(?:Rewrite(?:Engine|Rule|Cond|Base)[ \t]+\S|Redirect(?:Match|Permanent|Temp)?[ \t]+(?:\d{3}[ \t]|permanent[ \t]|temp[ \t]|seeother[ \t]|gone[ \t]|["^/])|<(?:IfModule|VirtualHost)\b)`),
		"Apache's configuration, as in .htaccess", "Redirect 301 /old /new becomes /old/* /new/:splat 301!",
	},
	{
		regexp.MustCompile(`(?m)^[ \t]*(?:\[\[\w+\]\]|\[build[\].])`),
		"TOML, as in netlify.toml", "from, to, status and force become /old /new 301!",
	},
	{
		regexp.MustCompile(`(?m)^[ \t]*(?:rewrite[ \t].*;|return[ \t]+\d{3}\b.*;|(?:location[ \t].*|server[ \t]*|if[ \t]*\(\$.*)\{)`),
		"nginx's configuration, of which only a map in a file of its own is read", "rewrite ^/old/(.*)$ /new/$1 permanent becomes /old/* /new/:splat 301!",
	},
	{
		regexp.MustCompile(`(?m)^[ \t]*redir[ \t]+[/@{*h]`),
		"a Caddyfile", "redir /old /new permanent becomes /old /new 301!",
	},
	{
		regexp.MustCompile(`(?m)^[ \t]*(?:module\.exports\b|export[ \t]+(?:default|const)\b|(?:async[ \t]+)?redirects\(\))`),
		"JavaScript, as in next.config.js", "the source /old/:path* and its destination become /old/* /new/:splat 308!",
	},
	{
		regexp.MustCompile(`\A[{\[]`),
		"JSON, as in vercel.json or firebase.json", "the source /old/:path* and its destination become /old/* /new/:splat 308!",
	},
	{
		regexp.MustCompile(`\A<`),
		"XML or HTML, as in web.config", "a rule becomes /old /new 301!",
	},
	{
		regexp.MustCompile(`(?m)^[ \t]*(?:redirects:[ \t]*\r?$|-[ \t]+(?:from|source|old):[ \t])`),
		"YAML", "an entry becomes /old /new 301!",
	},
}

// checkFormat returns an error that names the format, if a file starts like one that is not read.
func checkFormat(head []byte) error {
	switch {
	case bytes.HasPrefix(head, []byte("PK\x03\x04")), bytes.HasPrefix(head, []byte("\xd0\xcf\x11\xe0")):
		return errors.New("is a workbook or an archive: save the sheet as CSV")
	case bytes.Contains(head, []byte{0}):
		return errors.New("is not text: save it as UTF-8, or as UTF-16 with a byte order mark")
	}
	// Only the lines above the first redirect count. A stray line further down is a mistake in that line.
	if first := startsWithPath.FindIndex(head); first != nil && !bytes.ContainsAny(head[:1], "{[<") {
		head = head[:first[0]]
	}
	for _, format := range foreignFormats {
		if format.sign.Match(head) {
			return fmt.Errorf("is %s: write a _redirects file instead, with one redirect a line, where %s", format.name, format.instead)
		}
	}
	return nil
}

var startsWithPath = regexp.MustCompile(`(?m)^(?:/[^/*]|https?://\S+[ \t,;]+[/h])`)

var bracketedName = regexp.MustCompile(`/\[\[?(?:\.\.\.)?[A-Za-z]\w*\]\]?(?:/|$)`)

// foreignSyntax returns a warning for a source that is a valid path, but more likely another tool's syntax, or "".
func foreignSyntax(source string) string {
	switch {
	case strings.HasSuffix(source, ":"):
		return "the source ends in a colon, as a key in YAML does, and matches only a path that has it: remove it, or write %3A"
	case strings.Contains(source, "/[") && bracketedName.MatchString(source):
		return "the brackets in the source match only themselves: write :name for one segment and * for several, or %5B for a bracket"
	}
	return ""
}
