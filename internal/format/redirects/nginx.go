package redirects

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/format/input"
	"github.com/caddycanonical/caddy-canonical/internal/url/moved"
)

// nginxWord is a word of nginx's configuration, bare or in quotes.
const nginxWord = `"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^\s;{}#"'](?:\$\{\w+\}|[^\s;])*`

var (
	nginxToken = regexp.MustCompile(nginxWord + `|[;{}]|#.*`)
	// nginxStart matches the first line of a map, or of a file that a map includes.
	nginxStart = regexp.MustCompile(`^(?:map\s+["']?\$|map_hash_|(?:hostnames|volatile)\s*;|` +
		`(?:default\s+(?:` + nginxWord + `)|(?:` + nginxWord + `)\s+["']?(?:/|https?://|\$)[^\s;]*)\s*;(?:\s|#|$))`)
	nginxVariable = regexp.MustCompile(`\$\{?[A-Za-z_]\w*`)
	nginxEscapes  = strings.NewReplacer(`\"`, `"`, `\'`, "'", `\\`, `\`)
)

// isNginxMap reports whether the first line that is no comment belongs to an nginx map.
func isNginxMap(head string) bool {
	for line := range strings.FieldsFuncSeq(head, func(c rune) bool { return c == '\n' || c == '\r' }) {
		if line = trim(line); line != "" && line[0] != '#' {
			return nginxStart.MatchString(line)
		}
	}
	return false
}

// readNginx reads the entries of an nginx map, with or without the block around them:
//
//	source target;
func (r *Reader) readNginx() error {
	lines := input.NewLines(&r.text)
	var words []string
	first := 0 // the line of words[0]
	for number, text := range lines.All() {
		for _, token := range nginxToken.FindAllString(trim(string(text)), -1) {
			var err error
			switch {
			case token[0] == '#':
			case token == "{" && len(words) > 0 && words[0] == "map":
				words = nil
			case token == ";" || token == "{" || token == "}":
				err = r.takeNginx(first, words, token == ";")
				words = nil
			case len(words) == 0:
				first, words = number, append(words, unquoteNginx(token))
			case len(words) < 4: // enough to tell that it is no entry
				words = append(words, unquoteNginx(token))
			}
			if err != nil {
				return err
			}
		}
	}
	if err := lines.Err(); err != nil {
		return err
	}
	return r.takeNginx(first, words, false)
}

func unquoteNginx(word string) string {
	if word[0] == '"' || word[0] == '\'' {
		return nginxEscapes.Replace(word[1 : len(word)-1])
	}
	return word
}

// takeNginx hands on the words of one statement. An entry always applies, and
// gives 301, since a map has no status of its own.
func (r *Reader) takeNginx(number int, words []string, hasSemicolon bool) error {
	if len(words) == 0 || words[0] == "hostnames" || words[0] == "volatile" || strings.HasPrefix(words[0], "map_hash_") {
		return nil
	}
	line := moved.Line{Number: number, Source: words[0], Status: http.StatusMovedPermanently, Literal: true}
	if len(words) != 2 || !hasSemicolon {
		return r.take(line, errors.New("this is no entry of an nginx map: write a source, a target and a semicolon"))
	}
	line.Target = strings.TrimSuffix(words[1], "$is_args$args") // the query is carried over anyway
	if path, keepsScheme := strings.CutPrefix(line.Target, "$scheme://$host/"); keepsScheme {
		line.Target = "/" + path
	}
	movesNothing := line.Target == "" || line.Target == "0"
	var err error
	switch {
	case line.Source == "default" && movesNothing:
		return nil
	case line.Source == "default":
		err = moved.Unsupported("it is the map's default: for that, write a _redirects file that ends in /* and its target")
	case line.Source == "include":
		err = moved.Unsupported(fmt.Sprintf("it includes %.200s, which is not read: name that file too", line.Target))
	case strings.HasPrefix(line.Source, "~"):
		err = moved.RegexReason(line)
	case movesNothing:
		err = moved.Unsupported("its target is empty")
	case nginxVariable.MatchString(line.Target):
		err = moved.Unsupported(fmt.Sprintf("its target has nginx's variable %.60s: write the address out", nginxVariable.FindString(line.Target)))
	}
	return r.take(line, err)
}
