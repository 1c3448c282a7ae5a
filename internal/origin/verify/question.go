package verify

import (
	"context"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// Kind says what a question asks. It is also the kind of its verdict's cache key.
type Kind string

// The kinds of question.
const (
	// MayRedirect asks whether clients may be sent from one shape of a path to another.
	MayRedirect Kind = "redirect"
	// MayRewrite asks the same for a move that leaves the browser at the old address.
	MayRewrite Kind = "rewrite"
	// MayRespell asks whether slashes may be merged, or escapes put in upper case.
	MayRespell Kind = "respell"
	// MayFollowTag asks whether a page is a duplicate of the one that its tag names.
	MayFollowTag Kind = "tag"
	// NamesItself asks whether a page is its own canonical one, so that others may go there.
	NamesItself Kind = "own tag"
	// IsGone asks whether the source of a redirects line has no page.
	IsGone Kind = "gone"
	// IsCatchAll asks whether a path gets the page that any missing path gets.
	IsCatchAll Kind = "catch-all"
	// KeepsHost asks whether the origin accepts the host of a site's root.
	KeepsHost Kind = "host"
)

// Question is something that the origin is asked about the path in From. Only a
// move fills in the rest, but for [IsGone], whose To is the canonical form of From,
// and [MayFollowTag], which reads Rewrite.
type Question struct {
	Kind Kind
	Move
}

// About returns a question that concerns a URL's path alone.
func About(kind Kind, u canon.URL) Question {
	return Question{Kind: kind, Move: Move{From: weburl.WithTarget(u, u.Path())}}
}

// IsMove reports whether the question is about a move to a path that the policy names.
func (q *Question) IsMove() bool {
	return q.Kind == MayRedirect || q.Kind == MayRewrite || q.Kind == MayRespell
}

// IsAnsweredBy is false for a verdict on another move from the same path, as
// after a change to a list or a suspension.
func (q *Question) IsAnsweredBy(v *Verdict) bool { return !q.IsMove() || v.Tried == q.To.Target }

// Ask sends the probes that answer a question. The caller sees to it that no one-time link is at stake.
func (o Origin) Ask(ctx context.Context, question Question) *Verdict {
	q := &inquiry{Origin: o, ctx: ctx}
	var v Verdict
	switch question.Kind {
	case MayFollowTag:
		v = q.checkTag(question.From, question.Rewrite)
	case NamesItself:
		v = q.checkOwnTag(question.From)
	case IsGone:
		v = q.checkLineSource(question.From, question.To.Target)
	case IsCatchAll:
		v = q.checkCatchAll(question.From)
	case KeepsHost:
		v = q.checkHost(question.From)
	default:
		v = q.checkMove(question.Move, true)
	}
	if reason := q.failure(); reason != 0 {
		return &Verdict{Tried: v.Tried, Unverified: reason}
	}
	return &v
}
