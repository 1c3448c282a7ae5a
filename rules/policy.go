package rules

import (
	"cmp"

	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/plain"
)

// Policy is a compiled [Config]. It never changes, and is safe for concurrent use.
type Policy struct {
	*compiled
	redirect, rewrite Set     // the rules that act, by action
	shadow            *Policy // the declared policy, if any rule is in shadow
	// enforced leads back from a declared policy whose Clean alone cannot speak for
	// the rules in force: a list in shadow spares paths that those still move.
	enforced     *Policy
	noVarySearch []string     // by block number
	lists        []blockLists // by block number; nil until WithLists
}

// compiled is the part of a policy that it shares with its shadow.
type compiled struct {
	config             Config
	hostName, hostPort string // hostPort keeps its colon
	except             match.Patterns
	signed             match.Names
	files              match.Files
	scanner            *plain.Scanner
	site               block
	// blockStarts marks the bytes that can follow the first slash of a path in some block.
	blockStarts [256]bool
	blocks      []block
}

// Config returns the configuration with its defaults filled in and its host
// in ASCII. The caller must not change what it points to.
func (p *Policy) Config() Config { return p.config }

// Active returns the rules that act. Rules in shadow are not among them.
func (p *Policy) Active() Set { return p.redirect | p.rewrite }

// Declared returns the policy that would be in force if no rule were in shadow.
// It is p itself when none is.
func (p *Policy) Declared() *Policy { return cmp.Or(p.shadow, p) }

// RulesAt returns the active rules that hold at a path, under its path block.
// None holds at a path that is exempt. It allocates nothing for a respelled path.
func (p *Policy) RulesAt(path string) Set {
	spelled := spell(path)
	if p.pathExemption(spelled) != "" {
		return 0
	}
	return p.Active() & (p.blockFor(spelled).rules | ^perPath)
}

// ActionOf returns what a rule does when it fires: [Redirect] or [Rewrite]. It
// returns [Pass] for a rule that is off or in shadow.
func (p *Policy) ActionOf(rule Set) Action {
	switch {
	case p.redirect&rule != 0:
		return Redirect
	case p.rewrite&rule != 0:
		return Rewrite
	}
	return Pass
}

// Only returns a policy in which no other rule is active.
func (p *Policy) Only(rules Set) *Policy {
	only := &Policy{compiled: p.compiled, redirect: p.redirect & rules, rewrite: p.rewrite & rules, lists: p.lists}
	only.describeBlocks()
	return only
}
