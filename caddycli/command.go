// Package caddycli adds the "caddy canonical" commands to a Caddy build that imports it.
package caddycli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	caddycmd "github.com/caddyserver/caddy/v2/cmd"
	"github.com/spf13/cobra"

	_ "github.com/caddycanonical/caddy-canonical/caddymodule" // the directive, for --config
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/output"
	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
)

// The exit codes besides 0.
const (
	exitFindings = 1
	exitFailed   = 2
)

func init() {
	caddycmd.RegisterCommand(caddycmd.Command{
		Name:  "canonical",
		Usage: "<command>",
		Short: "Previews a URL policy, and tidies URL lists, sitemaps and sites",
		Long: `Commands that run the canonical directive's own policy code away from the server.

Exit codes: 0 done and no error found; 1 findings of severity error; 2 could not run.`,
		CobraFunc: func(root *cobra.Command) {
			sitemap := &cobra.Command{Use: "sitemap <command>", Short: "Checks and builds sitemaps"}
			sitemap.AddCommand(sitemapCheckCommand(), sitemapBuildCommand())
			root.AddCommand(explainCommand(), replayCommand(), reportCommand(), dedupeCommand(), sitemap, auditCommand())
			root.AddCommand(routesCommand(), compareCommand(), redirectsCommand(), versionCommand())
			root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return exit(usageError(cmd, err)) })
			root.RunE, sitemap.RunE = runGroup, runGroup
		},
	})
}

func runGroup(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return exit(usageError(cmd, fmt.Errorf("unknown command %q", args[0])))
	}
	return cmd.Help()
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w: see %s --help", err, cmd.CommandPath())
}

// errFindings ends a command whose report holds an error.
var errFindings = errors.New("findings")

// exit ends the process for any error, since Caddy would turn each into exit code 1.
func exit(err error) error {
	if errors.Is(err, errFindings) {
		os.Exit(exitFindings)
	}
	if err != nil {
		warn("error: %v", err)
		os.Exit(exitFailed)
	}
	return nil
}

func warn(format string, args ...any) {
	fmt.Fprintln(os.Stderr, report.Safe(fmt.Sprintf(format, args...)))
}

// command is what all commands share.
type command struct {
	*cobra.Command
	format, config, site string
}

// newCommand returns a command whose first format is its default.
func newCommand(use, short, long string, formats ...string) *command {
	c := &command{Command: &cobra.Command{Use: use, Short: short, Long: long}}
	c.Flags().StringVarP(&c.format, "format", "f", formats[0], "Output: "+strings.Join(formats, ", "))
	c.PreRunE = func(*cobra.Command, []string) error {
		c.format = strings.ToLower(c.format)
		if !slices.Contains(formats, c.format) {
			return exit(fmt.Errorf("unknown --format %q: write one of %s", c.format, strings.Join(formats, ", ")))
		}
		return nil
	}
	return c
}

// runs sets what the command does. It needs an argument if what names one.
func (c *command) runs(what string, run func(args []string) error) *cobra.Command {
	c.RunE = func(cmd *cobra.Command, args []string) error {
		if what != "" && len(args) == 0 {
			return exit(usageError(cmd, errors.New("name "+what)))
		}
		return exit(run(args))
	}
	return c.Command
}

// interruptible returns a context that the first Ctrl-C ends. A second one ends the process.
func interruptible() (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// collectOften keeps garbage to a fraction of the memory in use, unless GOGC is
// set. It suits a command whose large tables hold no pointers, or that waits for a site.
func collectOften() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(25)
	}
}

func printJSON[T any](value T) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// finish prints a result in the chosen format, and writes the page that was asked for, if any.
func finish[T any](c *command, result T, document *report.Document, htmlFile string) error {
	// The page comes first, since a closed pipe on standard output ends the process.
	var err error
	if htmlFile != "" {
		err = writePage(htmlFile, document)
	}
	if c.format == "json" {
		err = errors.Join(err, printJSON(result))
	} else {
		err = errors.Join(err, document.WriteText(os.Stdout))
	}
	if err == nil && finding.HasError(document.Findings) {
		return errFindings
	}
	return err
}

func writePage(name string, document *report.Document) error {
	// Ctrl-C is held off for this moment, so that no half-written file stays behind.
	_, stop := interruptible()
	defer stop()
	document.Time = time.Now()
	return output.WriteFile(name, document.WriteHTML)
}

// inputName matches the names of sitemaps and logs, rotated ones such as access.log.1 too.
var inputName = regexp.MustCompile(`(?i)\.(?:xml|gz|zst|bz2|jsonl|log(?:[.-][\d-]+)?)$`)

// checkOutput refuses, before any work is done, an output file that cannot be
// written or that is one of the inputs.
func checkOutput(flag, name string, inputs []string) error {
	if err := output.Check(name); err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	target, err := os.Stat(name)
	if err != nil {
		return nil
	}
	for _, input := range inputs {
		if info, err := os.Stat(input); err == nil && os.SameFile(info, target) {
			return fmt.Errorf("%s %s is also an input: name another file", flag, name)
		}
	}
	// A flag whose value was forgotten takes the first input for it.
	if inputName.MatchString(name) {
		return fmt.Errorf("%s %s would overwrite a sitemap or a log: name another file", flag, name)
	}
	return nil
}

// policyExamined names the policy for a report's opening.
func (c *command) policyExamined() report.Figure {
	return report.Figure{Label: "Policy", Value: cmp.Or(c.config, "the spelling rules alone")}
}
