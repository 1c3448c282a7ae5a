package caddycli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/sites"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/command/redirectscheck"
	"github.com/caddycanonical/caddy-canonical/rules"
)

func redirectsCommand() *cobra.Command {
	c := newCommand("check FILE...", "Finds chains, cycles and lines that never apply",
		`Reads _redirects files and tables as the redirects option does, and reports chains, cycles, lines
that an earlier one hides, and lines that cannot be honoured. With --config, sources match in every
spelling that the site's policy folds. With --against, each target on the site is requested too.`, "text", "json")
	c.takesConfig()
	against := c.Flags().String("against", "", "The URL of the running site, to find targets that are broken")
	network := c.takesNetwork()
	group := &cobra.Command{Use: "redirects <command>", Short: "Checks files of moved pages", RunE: runGroup}
	group.AddCommand(c.runs("at least one file", func(files []string) error {
		if *against == "" {
			return checkRedirects(c, files, nil)
		}
		client, err := network.client("--against", *against)
		if err != nil {
			return err
		}
		return checkRedirects(c, files, client)
	}))
	return group
}

// checkRedirects sends no request if client is nil.
func checkRedirects(c *command, files []string, client *web.Client) error {
	if slices.Contains(files, "-") {
		return errors.New("the files are read twice, so standard input will not do: name a file")
	}
	var against canon.URL
	if client != nil {
		against = client.Site
	}
	site, err := c.siteOptions(against)
	if err != nil {
		return err
	}
	check, err := redirectscheck.Files(files, site, against)
	if err != nil {
		return err
	}
	if client != nil {
		ctx, stop := interruptible()
		defer stop()
		if err := check.Against(ctx, client); err != nil {
			return err
		}
	}
	result := check.Result()
	return finish(c, result, result.Document(), "")
}

// siteOptions returns the options of the one site of --config, or of the one that serves a URL.
func (c *command) siteOptions(u canon.URL) (rules.Config, error) {
	all, err := c.loadSites(sites.LoadWithoutFiles)
	if all == nil {
		return rules.Config{}, err
	}
	home, err := all.Home()
	if err == nil {
		u = home
	} else if u.Host == "" {
		return rules.Config{}, err
	}
	handler, _ := all.For(&rules.Request{Method: "GET", URL: u})
	if handler == nil {
		return rules.Config{}, all.Ambiguous(u.String())
	}
	return handler.Policy.Config(), nil
}
