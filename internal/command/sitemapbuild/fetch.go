package sitemapbuild

import (
	"context"
	"fmt"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/progress"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/command/sitemapcheck"
)

// Fetch leaves out every entry that is not a real page to index. It fails at the
// first for which the site stays busy or failing, since a sitemap that lacks
// real pages is worse than the old one.
func (b *Builder) Fetch(ctx context.Context, client *web.Client, bar *progress.Bar) error {
	inspector, err := sitemapcheck.NewInspector(ctx, client)
	if ctx.Err() != nil {
		return errInterrupted
	}
	if err != nil {
		return err
	}
	all := make([]*entry, b.entries.Len())
	for i := range all {
		all[i] = b.entries.At(i)
	}
	bar.Expect(len(all))
	fetching, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	inspect := func(e *entry) sitemapcheck.Inspection { return inspector.Inspect(fetching, b.urlOf(e)) }
	web.Each(fetching, all, inspect, func(e *entry, in sitemapcheck.Inspection) {
		bar.Step()
		s := source{b.urlOf(e).String(), b.files[e.file], int(e.line)}
		switch {
		case in.Fault != "":
			stop(fmt.Errorf("%s %s, so it is unknown whether it is a page, and nothing was written: run again when the site has recovered, or with a lower --rate", s.loc, in.Fault))
		case in.Findings != nil:
			cause, _, _ := strings.Cut(in.Findings[0].Message, ": ")
			b.note(finding.Warning, in.Findings[0].Code, s, "is left out: %s", cause)
			e.leaveOut()
		}
	})
	if ctx.Err() != nil {
		return errInterrupted
	}
	inspector.NoteGaps(&b.gaps)
	return context.Cause(fetching)
}

func (b *Builder) urlOf(e *entry) canon.URL {
	return canon.URL{Scheme: b.base.Scheme, Host: b.base.Host, Target: b.texts.Get(e.target)}
}
