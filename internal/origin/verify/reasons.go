package verify

import (
	"context"
	"errors"

	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
)

// Conflict is a way in which the origin contradicts the policy.
type Conflict uint8

// The conflicts.
const (
	// Collision means that the two spellings are different pages.
	Collision Conflict = iota + 1
	// Loop means that the origin redirects to an address that the policy would send back.
	Loop
	// Broken means that the asked spelling works and the target does not.
	Broken
	// SideDoor means that an access rule covers the target and misses the asked spelling.
	SideDoor
	// RelativeLinks means that the page would lose its files in another folder.
	RelativeLinks
	// CanonicalTag means that the target's own rel=canonical names the asked spelling.
	CanonicalTag
	// ConflictCount is one more than the last conflict.
	ConflictCount
)

// String returns the conflict's label.
func (c Conflict) String() string {
	return [ConflictCount]string{"", "collision", "loop", "broken", "side_door", "relative_links", "canonical_tag"}[c]
}

// Unverified is the reason why a move could not be verified.
type Unverified uint8

// The reasons.
const (
	// Secret is a path that may hold a one-time secret.
	Secret Unverified = iota + 1
	// RateLimited means that no probe was allowed.
	RateLimited
	// Timeout means that the origin took too long.
	Timeout
	// Fault is a status that [page.IsFault] names, or a response cut short.
	Fault
	// Unhandled is Caddy's empty 200.
	Unhandled
	// Status is a pair of statuses that proves nothing.
	Status
	// Unclear is a page that is too long, or never the same twice.
	Unclear
	// OwnResponse means that this client's own response was not what the probes saw.
	OwnResponse
	// Certificate means that the host asks for a client certificate, which this client's connection has not passed.
	Certificate
	// UnverifiedCount is one more than the last reason.
	UnverifiedCount
)

// String returns the reason's label.
func (d Unverified) String() string {
	return [UnverifiedCount]string{"", "secret", "rate_limited", "timeout", "fault", "unhandled", "status", "unclear", "own_response", "client_certificate"}[d]
}

// IsTemporary reports whether the reason says nothing of the page, so that asking again soon may settle it.
func (d Unverified) IsTemporary() bool { return d == RateLimited || d == Timeout || d == Fault }

// UnverifiedBy returns the reason that a failed probe gives.
func UnverifiedBy(err error) Unverified {
	switch {
	case errors.Is(err, page.ErrRate):
		return RateLimited
	case errors.Is(err, context.DeadlineExceeded):
		return Timeout
	}
	return Fault
}
