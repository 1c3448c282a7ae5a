// Package canonical adds the canonical handler and the "caddy canonical"
// commands to a Caddy build that imports it.
package canonical

import (
	_ "github.com/caddycanonical/caddy-canonical/caddycli"    // the commands
	_ "github.com/caddycanonical/caddy-canonical/caddymodule" // the handler
)
