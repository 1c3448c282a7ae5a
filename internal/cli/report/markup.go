package report

import (
	"html"
	"html/template"
	"regexp"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
)

var wordsAndSpaces = regexp.MustCompile(`\S+|\s+`)

// linked returns text as HTML in which each word that is an http or https URL is a link.
func linked(text string) template.HTML {
	return markUp(text, func(word string) string {
		if !isLink(word) {
			return withBreaks(word)
		}
		return `<a href="` + html.EscapeString(word) + `">` + withBreaks(word) + `</a>`
	})
}

// breakable returns text as HTML in which long addresses wrap between their parts.
func breakable(text string) template.HTML { return markUp(Safe(text), withBreaks) }

var comment = regexp.MustCompile(`(?m)(?:^|[ \t])#.*`)

// withQuietComments returns a Caddyfile block as HTML in which the comments are paler than the options.
func withQuietComments(block string) template.HTML {
	return template.HTML(comment.ReplaceAllString(html.EscapeString(block), `<span class="quiet">$0</span>`))
}

func markUp(text string, escape func(word string) string) template.HTML {
	return template.HTML(wordsAndSpaces.ReplaceAllStringFunc(text, escape))
}

// isLink leaves out a URL that would lead elsewhere than it reads: one with a
// user, or with a backslash, which [Safe] may have written. It also leaves out one
// that is followed by a sentence's punctuation.
func isLink(word string) bool {
	if !strings.HasPrefix(word, "http://") && !strings.HasPrefix(word, "https://") {
		return false
	}
	u, err := canon.Parse(word)
	return err == nil && u.User == "" && !strings.Contains(word, `\`) && !strings.ContainsAny(word[len(word)-1:], ",:;")
}

// withBreaks escapes a word. If it is long, it may wrap after a slash and before a parameter.
func withBreaks(word string) string {
	const fitsAPhone = 24
	if len(word) <= fitsAPhone {
		return html.EscapeString(word)
	}
	var marked strings.Builder
	start := 0
	for i := 1; i < len(word); i++ {
		afterSlash := word[i-1] == '/' && word[i] != '/' && (i < 2 || word[i-2] != '/')
		if afterSlash || word[i] == '?' || word[i] == '&' {
			marked.WriteString(html.EscapeString(word[start:i]) + "<wbr>")
			start = i
		}
	}
	return marked.String() + html.EscapeString(word[start:])
}
