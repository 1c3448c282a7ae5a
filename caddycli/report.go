package caddycli

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	caddycmd "github.com/caddyserver/caddy/v2/cmd"
	"github.com/spf13/cobra"

	"github.com/caddycanonical/caddy-canonical/internal/command/live"
	"github.com/caddycanonical/caddy-canonical/internal/format/livereport"
)

func reportCommand() *cobra.Command {
	c := newCommand("report", "Prints what a running server has redirected and refused",
		"Prints the counts and the most frequent redirects, conflicts and refusals from a server's admin endpoint,\nand routes that would spare the pages that the guard refuses.", "text", "json")
	address := c.Flags().String("address", "", "The admin endpoint, if it is not the default or that of --config")
	c.Flags().StringVarP(&c.config, "config", "c", "", "The server's Caddyfile or JSON, for its admin address")
	htmlFile := c.Flags().String("html", "", "Also write the report to this file, as one web page")
	return c.runs("", func(args []string) (err error) {
		if len(args) > 0 {
			return usageError(c.Command, errors.New("report takes no argument: pass the admin endpoint with --address"))
		}
		if err := checkOutput("--html", *htmlFile, []string{c.config}); err != nil {
			return err
		}
		var config []byte
		if c.config != "" {
			config, err = readConfig(c.config)
			if err != nil {
				return err
			}
		}
		admin, err := caddycmd.DetermineAdminAPIAddress(strings.TrimSuffix(strings.TrimPrefix(*address, "http://"), "/"), config, c.config, "")
		if err != nil {
			return err
		}
		response, err := caddycmd.AdminAPIRequest(admin, http.MethodGet, "/canonical/report", nil, nil)
		if err != nil {
			return fmt.Errorf("no report from %s, which must be the admin endpoint of a running Caddy with this module: %w", admin, err)
		}
		defer response.Body.Close()
		var answer livereport.Report
		if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
			return fmt.Errorf("%s is no admin endpoint: %w", admin, err)
		}
		return finish(c, answer, live.Document(&answer), *htmlFile)
	})
}
