package caddycli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/caddyserver/caddy/v2/caddyconfig"

	"github.com/caddycanonical/caddy-canonical/internal/cli/sites"
	"github.com/caddycanonical/caddy-canonical/internal/format/input"
)

func (c *command) takesConfig() {
	c.Flags().StringVarP(&c.config, "config", "c", "", "The server's Caddyfile or JSON, for its policy")
	c.Flags().StringVar(&c.site, "site", "", "The site of --config whose policy holds, by its host")
}

// declared returns the sites of --config, or nil without one.
func (c *command) declared() (*sites.Sites, error) { return c.loadSites(sites.Load) }

func (c *command) loadSites(load func([]byte, sites.Matcher) (*sites.Sites, error)) (*sites.Sites, error) {
	if c.config == "" {
		if c.site != "" {
			return nil, errors.New("--site chooses a site of --config: pass that too")
		}
		return nil, nil
	}
	config, err := readConfig(c.config)
	if err != nil {
		return nil, err
	}
	s, err := load(config, compileMatcher)
	if err == nil && c.site != "" {
		err = s.Choose(c.site)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.config, err)
	}
	for _, warning := range s.Warnings {
		warn("warning: %s", warning)
	}
	return s, nil
}

// sites returns the sites of --config, or the spelling rules alone.
func (c *command) sites() (*sites.Sites, error) {
	if c.config != "" {
		return c.declared()
	}
	s := sites.Bare()
	if c.site != "" {
		return s, s.Choose(c.site)
	}
	return s, nil
}

// readConfig returns a file as Caddy's JSON.
func readConfig(name string) (config []byte, err error) {
	err = eachFile([]string{name}, func(_ string, file io.Reader) error {
		text, _, err := input.Text(file)
		if err == nil {
			config, err = io.ReadAll(text)
		}
		return err
	})
	if err == nil && len(bytes.TrimSpace(config)) == 0 {
		err = errors.New(name + " is empty: name the server's Caddyfile or JSON")
	}
	if err != nil || json.Valid(config) || filepath.Ext(name) == ".json" {
		return config, err
	}
	config, _, err = caddyconfig.GetAdapter("caddyfile").Adapt(config, map[string]any{"filename": name})
	return config, err
}

// eachFile opens the files one after another.
func eachFile(names []string, read func(name string, file io.Reader) error) error {
	for _, name := range names {
		file, err := input.Open(name)
		if err != nil {
			return err
		}
		err = read(name, file)
		file.Close()
		if err != nil {
			return err
		}
	}
	return nil
}
