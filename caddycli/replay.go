package caddycli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/caddycanonical/caddy-canonical/internal/cli/progress"
	"github.com/caddycanonical/caddy-canonical/internal/command/audit"
	"github.com/caddycanonical/caddy-canonical/internal/command/replay"
	"github.com/caddycanonical/caddy-canonical/internal/format/accesslog"
	"github.com/caddycanonical/caddy-canonical/internal/format/input"
)

func replayCommand() *cobra.Command {
	c := newCommand("replay LOG...", "Runs a policy over access logs",
		`Reports what the policy would have done with the requests in access logs, and the rules that
the traffic suggests. It reads the common and combined formats, JSON lines, W3C files and the logs
of ALB, S3, HAProxy and Envoy, plain or packed, or - for standard input. Without --config, it reports
under the policy that it suggests.`, "text", "json")
	c.takesConfig()
	net, format := c.takesNetwork(), c.takesLogFormat()
	since := c.Flags().String("since", "", "Count from this day, time or age: 2026-03-01, 2026-03-01T10:00:00Z or 7d")
	until := c.Flags().String("until", "", "Count up to and including this day, time or age")
	against := c.Flags().String("against", "", "Try the advice, and the busiest changes of shape, on the site at this URL")
	moves := c.Flags().Int("max-moves", 100, "How many moves --against verifies")
	excluded := c.Flags().StringArray("exclude", nil, "Have --against request nothing that matches, such as /cart/*; may repeat")
	htmlFile := c.Flags().String("html", "", "Also write the report to this file, as one web page")
	return c.runs("at least one log file, or - for standard input", func(logs []string) (err error) {
		var options replay.Options
		options.Format, err = format.parse()
		if err != nil {
			return err
		}
		if *moves < 1 {
			return errors.New("--max-moves must be 1 or more")
		}
		if *against != "" {
			options.Site, err = siteToAsk(net, *against, *moves, *excluded)
		}
		err = errors.Join(err, options.SetPeriod(*since, *until, time.Now()), checkOutput("--html", *htmlFile, slices.Concat(logs, []string{c.config})))
		if err != nil {
			return err
		}
		run, err := replayLogs(c, logs, options)
		if err != nil {
			return err
		}
		if options.Site != nil {
			ctx, stop := interruptible()
			defer stop()
			if err := run.Verify(ctx); err != nil {
				return err
			}
		}
		result := run.Result()
		return finish(c, result, result.Document(logs, c.config), *htmlFile)
	})
}

func replayLogs(c *command, logs []string, options replay.Options) (*replay.Replay, error) {
	all, err := c.sites()
	if err != nil {
		return nil, err
	}
	if c.config == "" {
		return replayUnderSuggestion(c.site, logs, options)
	}
	run := replay.New(all, options)
	if err := readWithProgress(logs, run.Read); err != nil {
		return nil, err
	}
	return run, run.Check()
}

// replayUnderSuggestion reads the logs twice: for the policy, and then under it.
func replayUnderSuggestion(site string, logs []string, options replay.Options) (*replay.Replay, error) {
	var pipes input.Spool
	defer pipes.Close()
	survey := replay.NewSurvey(options)
	err := readWithProgress(logs, func(name string, file io.Reader) error {
		file, err := pipes.Record(name, file)
		if err != nil {
			return err
		}
		return survey.Read(name, file)
	})
	if err != nil {
		return nil, err
	}
	ctx, stop := interruptible()
	run, err := survey.Replay(ctx, site)
	stop()
	if err != nil {
		return nil, err
	}
	bar, err := startBytesBar(logs)
	if err != nil {
		return nil, err
	}
	defer bar.Stop()
	for _, name := range logs {
		file, err := pipes.Reopen(name)
		if err != nil {
			return nil, err
		}
		err = run.Read(name, bar.Reader(file))
		file.Close()
		if err != nil {
			return nil, err
		}
	}
	return run, run.Check()
}

// siteToAsk returns the site of --against. Its crawl is a small audit's, of two addresses for each move.
func siteToAsk(net *network, address string, moves int, excluded []string) (*replay.Site, error) {
	client, err := net.client("--against", address)
	exclusions, patternErr := parseExclusions(excluded)
	bounds := audit.Options{MaxPages: 2 * moves, Sample: min(moves, 25), MaxTime: 10 * time.Minute, MaxBytes: 1e9, Exclude: exclusions}
	return &replay.Site{Client: client, Bounds: bounds, MaxMoves: moves}, errors.Join(err, patternErr)
}

// logFormat is the value of --log-format.
type logFormat struct{ text string }

func (c *command) takesLogFormat() *logFormat {
	f := &logFormat{}
	c.Flags().StringVar(&f.text, "log-format", "", "The logs' format as an nginx log_format string, if it is none of the known ones")
	return f
}

// parse returns nil if the flag was not given.
func (f *logFormat) parse() (*accesslog.Format, error) {
	if f.text == "" {
		return nil, nil
	}
	format, err := accesslog.ParseFormat(f.text)
	if err != nil {
		return nil, fmt.Errorf("--log-format %w", err)
	}
	return format, nil
}

// startBytesBar starts a bar for the size of the files. It fails if one is missing.
func startBytesBar(names []string) (*progress.Bar, error) {
	total := 0
	for _, name := range names {
		if info, err := os.Stat(name); err == nil {
			total += int(info.Size())
		} else if name != "-" {
			return nil, err
		}
	}
	bar := progress.Start("bytes")
	bar.Expect(total)
	return bar, nil
}

func readWithProgress(names []string, read func(name string, file io.Reader) error) error {
	bar, err := startBytesBar(names)
	if err != nil {
		return err
	}
	defer bar.Stop()
	return eachFile(names, func(name string, file io.Reader) error { return read(name, bar.Reader(file)) })
}
