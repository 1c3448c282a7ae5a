package rules

import (
	"cmp"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/plain"
)

// Policy is a compiled [Config]. It never changes, and is safe for concurrent use.
type Policy struct {
	*compiled
	// redirect and rewrite hold the rules that act, by their action.
	redirect, rewrite Set
	// shadow is the policy that would hold if no rule were in shadow. It is nil if none is.
	shadow *Policy
	// enforced is set on such a shadow policy, and is the one in force. Clean must ask
	// it too: a listed_form in shadow spares the paths that it lists, while the rules
	// in force still move them.
	enforced *Policy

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
	// blockStarts marks each byte that comes after the first slash in some path block's
	// pattern. A path that starts with another byte is in no block.
	blockStarts [256]bool
	blocks      []block
	// spellingOff holds the spelling rules that any path block turns off.
	spellingOff Set
}

// Config returns the configuration with its defaults filled in and its host
// in ASCII. The caller must not change what it points to.
func (p *Policy) Config() Config { return p.config }

// Active returns the rules that act. Rules in shadow are not among them.
func (p *Policy) Active() Set { return p.redirect | p.rewrite }

// Rewriting returns those of the active rules whose action is [Rewrite].
func (p *Policy) Rewriting() Set { return p.rewrite }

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
	b := p.blockFor(spelled)
	return p.Active() & (b.rules | ^perPath) &^ b.spellingOff
}

// Verifies reports whether the origin is asked before a path is moved, which the
// option verify says for the site and for each path block.
func (p *Policy) Verifies(path string) bool { return p.blockFor(spell(path)).verify }

// FollowsParams reports whether a target has a query, and follow_params names all of its parameters.
func (p *Policy) FollowsParams(target string) bool {
	path, query, _ := strings.Cut(target, "?")
	return query != "" && p.blockFor(spell(path)).follow.Count(query) == strings.Count(query, "&")+1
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
