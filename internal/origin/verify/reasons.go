package verify

// Conflict is a way in which the origin contradicts the policy.
type Conflict uint8

// The conflicts.
const (
	Collision Conflict = iota + 1
	Loop
	Broken
	SideDoor
	RelativeLinks
	// ConflictCount is one more than the last conflict.
	ConflictCount
)

// String returns the conflict's label.
func (c Conflict) String() string {
	return [ConflictCount]string{"", "collision", "loop", "broken", "side_door", "relative_links"}[c]
}

// Doubt is the reason why a move could not be verified.
type Doubt uint8

// The doubts.
const (
	// Secret is a path that may hold a one-time secret.
	Secret Doubt = iota + 1
	// RateLimited means that no probe was allowed.
	RateLimited
	Timeout
	// Fault is a 5xx or a response cut short.
	Fault
	// Unhandled is Caddy's empty 200.
	Unhandled
	// Status is a pair of statuses that proves nothing.
	Status
	// Unclear is a page that is too long, or never the same twice.
	Unclear
	// DoubtCount is one more than the last doubt.
	DoubtCount
)

// String returns the doubt's label.
func (d Doubt) String() string {
	return [DoubtCount]string{"", "secret", "rate_limited", "timeout", "fault", "unhandled", "status", "unclear"}[d]
}
