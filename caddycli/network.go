package caddycli

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
)

// network holds the flags of a command that sends requests.
type network struct{ web.Options }

func (c *command) takesNetwork() *network {
	n := &network{}
	c.Flags().StringVar(&n.ConnectTo, "connect-to", "", "Reach the site at this HOST:PORT")
	c.Flags().Float64Var(&n.Rate, "rate", 20, "The most requests in a second")
	c.Flags().DurationVar(&n.Timeout, "timeout", 10*time.Second, "The longest that one request may take")
	c.Flags().BoolVar(&n.Insecure, "insecure", false, "Accept any TLS certificate")
	return n
}

func (n *network) check() error {
	if _, _, err := net.SplitHostPort(n.ConnectTo); err != nil && n.ConnectTo != "" {
		return fmt.Errorf("--connect-to %q is no HOST:PORT: write it as in 127.0.0.1:8080", n.ConnectTo)
	}
	if !(n.Rate > 0) || n.Timeout <= 0 {
		return errors.New("--rate and --timeout must be above 0")
	}
	return nil
}

// client returns a client for the site that a flag or an argument names.
func (n *network) client(what, site string) (*web.Client, error) {
	u, err := parseSite(what, site)
	if err != nil {
		return nil, err
	}
	return web.New(u, n.Options), n.check()
}

func parseSite(what, text string) (canon.URL, error) {
	u, err := canon.Parse(text)
	switch {
	case err != nil && !strings.Contains(text, "://"):
		return u, fmt.Errorf("%s %w: write it as in https://example.com/", what, err)
	case err != nil:
		return u, fmt.Errorf("%s %w", what, err)
	}
	return u, nil
}
