package page

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// Content is what an HTML page shows.
type Content struct {
	// MainText is the text of the main element or else of the body, without
	// navigation, sidebars, banners and scripts.
	MainText               string
	HasScript, HasPassword bool
}

var (
	unshownElements = []string{"script", "style", "noscript", "template", "title"}
	besideMainText  = []string{"nav", "aside", "header", "footer"}
)

// Content reads a whole HTML body.
func (r *Response) Content() Content {
	var content Content
	var bodyWords, mainWords []string
	var inSkipped, inMain int // how many such elements are open
	z := html.NewTokenizer(bytes.NewReader(r.Body))
	for z.Next() != html.ErrorToken {
		token := z.Token()
		if token.Type == html.TextToken && inSkipped <= 0 {
			words := strings.Fields(token.Data)
			bodyWords = append(bodyWords, words...)
			if inMain > 0 {
				mainWords = append(mainWords, words...)
			}
		}
		step := 1
		if token.Type == html.EndTagToken {
			step = -1
		} else if token.Type != html.StartTagToken && token.Type != html.SelfClosingTagToken {
			continue
		}
		content.HasScript = content.HasScript || token.Data == "script"
		content.HasPassword = content.HasPassword || token.Data == "input" && strings.EqualFold(attribute(token, "type"), "password")
		if token.Data == "main" {
			inMain += step
		} else if slices.Contains(unshownElements, token.Data) || slices.Contains(besideMainText, token.Data) {
			inSkipped += step
		}
	}
	if len(mainWords) == 0 {
		mainWords = bodyWords
	}
	content.MainText = strings.Join(mainWords, " ")
	return content
}

// IsShell reports whether the page leaves nearly all that it shows to its scripts.
func (c Content) IsShell() bool { return c.HasScript && len(c.MainText) < 100 }
