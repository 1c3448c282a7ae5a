// Command caddy is Caddy with its standard modules and caddy-canonical.
package main

import (
	_ "time/tzdata" // as in Caddy's own build

	caddycmd "github.com/caddyserver/caddy/v2/cmd"
	_ "github.com/caddyserver/caddy/v2/modules/standard"

	_ "github.com/caddycanonical/caddy-canonical"
)

func main() { caddycmd.Main() }
