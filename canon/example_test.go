package canon_test

import (
	"fmt"

	"github.com/caddycanonical/caddy-canonical/canon"
)

func ExampleNormalize() {
	fmt.Println(canon.Normalize("HTTP://Bücher.Example:80//a/./%62%2fc?q=1&&flag#top"))
	// Output: http://xn--bcher-kva.example/a/b%2Fc?q=1&flag <nil>
}

func ExampleRules_Target() {
	target, fired := (canon.All &^ canon.MergeSlashes).Target("/a//%7euser/")
	fmt.Println(target, fired == canon.Unreserved)
	// Output: /a//~user/ true
}

func ExampleRules_Host() {
	host, _, _ := canon.All.Host("https", "WWW.Example.com.:443")
	fmt.Println(host)
	// Output: www.example.com
}

func ExampleParse() {
	u, _ := canon.Parse("https://example.com/a%2fb?x=1;y=2#top")
	fmt.Println(u.Host, u.Path(), u.Query())
	// Output: example.com /a%2fb x=1;y=2
}
