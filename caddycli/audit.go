package caddycli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"golang.org/x/net/http/httpguts"

	"github.com/caddycanonical/caddy-canonical/internal/cli/output"
	"github.com/caddycanonical/caddy-canonical/internal/cli/progress"
	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
	"github.com/caddycanonical/caddy-canonical/internal/command/audit"
)

type auditor struct {
	*command
	net                         *network
	options                     audit.Options
	maxBytes, htmlFile, csvFile string
	headers, excluded           []string
}

func auditCommand() *cobra.Command {
	a := &auditor{command: newCommand("audit URL", "Crawls a site for duplicate entrances, traps and bad links",
		`Crawls one site, on any server, as its robots.txt allows. It tries a sample of pages in other
spellings, and prints a canonical block whose every line it has tried on the site. It crawls no
other host, apart from the site's www and http twins. Ctrl-C prints what was found so far.`, "text", "json")}
	a.takesConfig()
	a.net = a.takesNetwork()
	flags := a.Flags()
	flags.IntVar(&a.options.MaxPages, "max-pages", 1000, "The most addresses to crawl")
	flags.DurationVar(&a.options.MaxTime, "max-time", 10*time.Minute, "The longest that the audit may take")
	flags.IntVar(&a.options.Sample, "sample", 25, "How many pages are tried in other spellings")
	flags.StringVar(&a.maxBytes, "max-bytes", "1GB", "The most to download")
	flags.StringVar(&a.htmlFile, "html", "", "Also write the report to this file, as one web page")
	flags.StringVar(&a.csvFile, "csv", "", "Also write one row for each address to this file")
	flags.StringVar(&a.net.UserAgent, "user-agent", "", "Send this User-Agent, and obey its group in robots.txt")
	flags.StringArrayVar(&a.headers, "header", nil, `Send "Name: value" to the named host; may repeat`)
	flags.StringArrayVar(&a.excluded, "exclude", nil, "Request nothing that matches, such as /cart/* or *sort=*; may repeat")
	flags.BoolVar(&a.options.IgnoreRobots, "ignore-robots", false, "Crawl what robots.txt forbids too")
	return a.runs("the site's URL", a.run)
}

func (a *auditor) run(args []string) error {
	if len(args) > 1 {
		return usageError(a.Command, errors.New("audit takes one URL"))
	}
	if err := a.readFlags(); err != nil {
		return err
	}
	client, err := a.net.client("the site", args[0])
	if err != nil {
		return err
	}
	collectOften()
	ctx, stop := interruptible()
	defer stop()
	a.options.Bar = progress.Start("addresses")
	result, err := audit.Run(ctx, client, a.options)
	a.options.Bar.Stop()
	hide := audit.Redactor(a.net.Header)
	if err != nil {
		return errors.New(hide(err.Error()))
	}
	result.Redact(hide)
	if a.csvFile != "" {
		err = output.WriteFile(a.csvFile, result.WriteCSV)
	}
	document := result.Document()
	document.Examined = append(document.Examined, a.examined(client.UserAgent())...)
	return cmp.Or(err, finish(a.command, result, document, a.htmlFile))
}

func (a *auditor) readFlags() error {
	o := &a.options
	size, err := humanize.ParseBytes(a.maxBytes)
	switch {
	case err != nil || size == 0:
		return fmt.Errorf("--max-bytes %q is no size: write one such as 500MB", a.maxBytes)
	case o.MaxPages < 1 || o.MaxTime <= 0 || o.Sample < 1:
		return errors.New("--max-pages, --max-time and --sample must be above 0")
	case !httpguts.ValidHeaderFieldValue(a.net.UserAgent):
		return errors.New("--user-agent holds a line break or a control character")
	case a.csvFile != "" && a.csvFile == a.htmlFile:
		return errors.New("--csv and --html name the same file")
	}
	o.MaxBytes, o.ListsAddresses = int64(min(size, math.MaxInt64)), a.csvFile != "" || a.htmlFile != ""
	o.Exclude, err = parseExclusions(a.excluded)
	if err != nil {
		return err
	}
	a.net.Header, err = parseHeaders(a.headers)
	if err != nil {
		return err
	}
	if agent := a.net.Header.Get("User-Agent"); agent != "" {
		a.net.UserAgent = cmp.Or(a.net.UserAgent, agent)
		a.net.Header.Del("User-Agent")
	}
	o.Sites, err = a.sites()
	return errors.Join(err, checkOutput("--html", a.htmlFile, []string{a.config}), checkOutput("--csv", a.csvFile, []string{a.config}))
}

func parseExclusions(patterns []string) ([]audit.Exclusion, error) {
	var all []audit.Exclusion
	for _, pattern := range patterns {
		exclusion, err := audit.ParseExclusion(pattern)
		if err != nil {
			return nil, err
		}
		all = append(all, exclusion)
	}
	return all, nil
}

// parseHeaders never quotes a header in its errors, since that may be a secret.
func parseHeaders(lines []string) (http.Header, error) {
	header := http.Header{}
	for i, line := range lines {
		name, value, hasColon := strings.Cut(line, ":")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		switch {
		case !hasColon || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value):
			return nil, fmt.Errorf(`--header number %d is no header: write it on one line, as in "X-Token: value"`, i+1)
		case strings.EqualFold(name, "Host"):
			return nil, errors.New("--header cannot set Host: name that host in the URL, and pass --connect-to with the server's address")
		}
		header.Add(name, value)
	}
	return header, nil
}

func (a *auditor) examined(agent string) []report.Figure {
	obeys := ", obeying robots.txt"
	if a.options.IgnoreRobots {
		obeys = ", ignoring robots.txt"
	}
	examined := []report.Figure{{Label: "Crawled as", Value: agent + obeys}, a.policyExamined()}
	if len(a.excluded) > 0 {
		examined = append(examined, report.Figure{Label: "Excluded", Value: strings.Join(a.excluded, " ")})
	}
	return examined
}
