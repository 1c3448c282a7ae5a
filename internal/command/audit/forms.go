package audit

import (
	"bytes"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// formAddresses returns where each of a page's GET forms leads if it is sent untouched. They show
// parameters that no link has, such as a search field's. Only hidden and text fields are read.
func (d *document) formAddresses() []canon.URL {
	if !bytes.Contains(d.body, []byte("<form")) {
		return nil
	}
	var addresses []canon.URL
	var action canon.URL // of the open form, without a host unless that is sent by GET
	var pairs []string
	z := html.NewTokenizer(bytes.NewReader(d.body))
	for z.Next() != html.ErrorToken {
		token := z.Token()
		attribute := func(name string) string {
			if i := slices.IndexFunc(token.Attr, func(a html.Attribute) bool { return a.Key == name }); i >= 0 {
				return token.Attr[i].Val
			}
			return ""
		}
		switch {
		case token.Type == html.StartTagToken && token.Data == "form":
			action, pairs = canon.URL{}, nil
			if method := strings.ToLower(attribute("method")); method == "" || method == "get" {
				action, _ = weburl.Resolve(d.baseAt(d.url), attribute("action"))
			}
		case token.Type == html.EndTagToken && token.Data == "form" && action.Host != "" && len(pairs) > 0:
			action.Target = action.Path() + "?" + strings.Join(pairs, "&")
			addresses, action = append(addresses, action), canon.URL{}
		case token.Data == "input" && attribute("name") != "" && slices.Contains([]string{"", "hidden", "text", "search"}, strings.ToLower(attribute("type"))):
			pairs = append(pairs, url.QueryEscape(attribute("name"))+"="+url.QueryEscape(attribute("value")))
		}
	}
	return addresses
}

// noteForms keeps the addresses of a page's forms for the trial.
func (a *audit) noteForms(d *document) {
	for _, u := range d.formAddresses() {
		if a.client.Owns(u) {
			a.uncrawled.add(u, false)
		}
	}
}
