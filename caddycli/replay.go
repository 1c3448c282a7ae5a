package caddycli

import (
	"errors"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/caddycanonical/caddy-canonical/internal/cli/progress"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/command/replay"
)

func replayCommand() *cobra.Command {
	c := newCommand("replay LOG...", "Runs a policy over access logs",
		`Reports what the policy would have done with the requests in access logs, and the rules that
the traffic suggests. It reads Caddy's JSON and the common and combined formats, plain or
packed with gzip, or - for standard input. Without --config, the spelling rules alone apply.`, "text", "json")
	c.takesConfig()
	net := c.takesNetwork()
	against := c.Flags().String("against", "", "Verify the busiest changes of shape on the site at this URL")
	moves := c.Flags().Int("max-moves", 100, "How many moves --against verifies")
	htmlFile := c.Flags().String("html", "", "Also write the report to this file, as one web page")
	return c.runs("at least one log file, or - for standard input", func(logs []string) error {
		all, err := c.sites()
		var client *web.Client
		if err == nil && *against != "" {
			client, err = net.client("--against", *against)
		}
		if err == nil && *moves < 1 {
			err = errors.New("--max-moves must be 1 or more")
		}
		if err = errors.Join(err, spares(*htmlFile, append(logs, c.config))); err != nil {
			return err
		}
		run := replay.New(all)
		if err := readWithProgress(logs, run.Read); err != nil {
			return err
		}
		if client != nil {
			ctx, stop := interruptible()
			defer stop()
			bar := progress.Start("moves")
			err := run.Verify(ctx, client, *moves, bar)
			if bar.Stop(); err != nil {
				return err
			}
		}
		result := run.Result()
		return finish(c, result, result.Document("Replay of "+strings.Join(logs, ", ")), *htmlFile)
	})
}

// spares refuses an output file that is one of the inputs, or that a forgotten value took from them.
func spares(output string, inputs []string) error {
	target, err := os.Stat(output)
	if err != nil {
		return nil
	}
	for _, name := range inputs {
		if info, err := os.Stat(name); err == nil && os.SameFile(info, target) {
			return errors.New("--html " + output + " is also an input: name another file")
		}
	}
	if lower := strings.ToLower(output); target.Mode().IsRegular() && target.Size() > 0 && (strings.HasSuffix(lower, ".gz") || strings.Contains(lower, ".log") && !strings.Contains(lower, ".htm")) {
		return errors.New("--html " + output + " would overwrite a log: give it a file such as report.html")
	}
	return nil
}

func readWithProgress(names []string, read func(name string, file io.Reader) error) error {
	bar := progress.Start("bytes")
	defer bar.Stop()
	for _, name := range names {
		if info, err := os.Stat(name); err == nil {
			bar.Expect(int(info.Size()))
		} else if name != "-" {
			return err
		}
	}
	return eachFile(names, func(name string, file io.Reader) error { return read(name, bar.Reader(file)) })
}
