package adviser

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// line is one option of a block. Its text and its effect both come from its words, so they cannot disagree.
type line struct {
	option string
	args   []string
	// pattern names the path block that holds the line. It is empty for the whole site.
	pattern string
	// rule is the rule that the line turns on or adjusts.
	rule    rules.Set
	comment string
	// isException reports a line that only keeps a rule from doing harm, and closes nothing itself.
	isException bool
}

// ruleLine returns the line that turns a rule on.
func ruleLine(rule rules.Set, args ...string) line {
	return line{option: rule.String(), args: args, rule: rule}
}

// actionLine returns a line such as "rule sort_params rewrite".
func actionLine(rule rules.Set, action, comment string) line {
	return line{option: "rule", args: []string{rule.String(), action}, rule: rule, comment: comment, isException: true}
}

// String returns the line without its comment, in its path block if it has one.
func (l line) String() string {
	if l.pattern != "" {
		return fmt.Sprintf("path %s { %s }", l.pattern, l.words())
	}
	return l.words()
}

func (l line) words() string { return strings.Join(append([]string{l.option}, l.args...), " ") }

func (l line) withComment() string {
	if l.comment == "" {
		return l.words()
	}
	return l.words() + " # " + l.comment
}

// asJSON returns the line as Caddy's JSON has it, where options keep their names.
func (l line) asJSON() []byte {
	var value []byte
	switch {
	case l.option == "rule":
		value, _ = json.Marshal(map[string]string{l.args[0]: l.args[1]})
	case l.rule&(rules.Scheme|rules.WWW|rules.TrailingSlash) != 0:
		value, _ = json.Marshal(l.args[0])
	case len(l.args) == 0:
		value = []byte("true")
	case l.args[0] == "off":
		value = []byte("false")
	default:
		value, _ = json.Marshal(l.args)
	}
	return fmt.Appendf(nil, "{%q: %s}", l.option, value)
}

// draft is a block in the making.
type draft []line

// name returns a form's first line for a report, with each pattern that has the same line.
func (d draft) name() string {
	first := d[0]
	for _, l := range d[1:] {
		if l.pattern != "" && l.words() == first.words() {
			first.pattern += " " + l.pattern
		}
	}
	return first.String()
}

// pathBlock is the lines that some patterns share.
type pathBlock struct {
	patterns []string
	lines    []line
}

// linesAt returns the lines of one pattern, or with "" those of the whole site.
func (d draft) linesAt(pattern string) []line {
	return slices.DeleteFunc(slices.Clone(d), func(l line) bool { return l.pattern != pattern })
}

// pathBlocks returns the narrowest blocks first. Only the first match holds, so each
// also gets the lines of the wider patterns around it.
func (d draft) pathBlocks() []pathBlock {
	var patterns []string
	for _, l := range d {
		if l.pattern != "" && !slices.Contains(patterns, l.pattern) {
			patterns = append(patterns, l.pattern)
		}
	}
	slices.SortFunc(patterns, func(a, b string) int {
		return cmp.Or(len(strings.TrimSuffix(b, "/*"))-len(strings.TrimSuffix(a, "/*")), cmp.Compare(a, b))
	})
	var blocks []pathBlock
	for _, pattern := range patterns {
		byRule := map[rules.Set]line{}
		for _, wider := range slices.Backward(patterns) {
			for _, l := range d.linesAt(wider) {
				if covers(wider, pattern) {
					byRule[l.rule] = l
				}
			}
		}
		lines := slices.SortedFunc(maps.Values(byRule), func(a, b line) int { return cmp.Compare(a.rule, b.rule) })
		blocks = addPattern(blocks, pattern, lines)
	}
	return blocks
}

// addPattern joins a pattern to a block with the same lines, unless it would hide a later block from there.
func addPattern(blocks []pathBlock, pattern string, lines []line) []pathBlock {
	for i, b := range slices.Backward(blocks) {
		if slices.EqualFunc(b.lines, lines, func(x, y line) bool { return x.words() == y.words() }) {
			blocks[i].patterns = append(b.patterns, pattern)
			return blocks
		}
		if slices.ContainsFunc(b.patterns, func(narrower string) bool { return covers(pattern, narrower) }) {
			break
		}
	}
	return append(blocks, pathBlock{[]string{pattern}, lines})
}

// covers reports whether a pattern matches every path that another does. Neither has a variable.
func covers(wider, narrower string) bool {
	folder, isFolder := strings.CutSuffix(wider, "/*")
	return wider == narrower || isFolder && strings.HasPrefix(narrower+"/", folder+"/")
}

// compile returns the policy in force, out of shadow mode and without its guard, together with the draft.
func (d draft) compile(inForce *rules.Policy) (*rules.Policy, error) {
	var config rules.Config
	copied, err := json.Marshal(inForce.Config())
	err = errors.Join(err, json.Unmarshal(copied, &config))
	if config.Mode == "shadow" {
		config.Mode = ""
	}
	maps.DeleteFunc(config.Rule, func(rule, action string) bool { return action == "shadow" || rule == "guard" })
	config.Guard = nil
	for _, l := range d.linesAt("") {
		err = errors.Join(err, json.Unmarshal(l.asJSON(), &config))
	}
	for _, b := range d.pathBlocks() {
		block := rules.PathBlock{Patterns: b.patterns}
		for _, l := range b.lines {
			err = errors.Join(err, json.Unmarshal(l.asJSON(), &block))
		}
		config.Path = append(config.Path, block)
	}
	if err != nil {
		return nil, err
	}
	return rules.Compile(config)
}

// caddyfile writes the block, with some comments at its top.
func (d draft) caddyfile(notes []string, g guard) string {
	text := slices.Clone(notes)
	for _, l := range d.linesAt("") {
		text = append(text, l.withComment())
	}
	for _, b := range d.pathBlocks() {
		text = append(text, "path "+strings.Join(b.patterns, " ")+" {")
		for _, l := range b.lines {
			text = append(text, l.withComment())
		}
		text = append(text, "}")
	}
	return report.Block(append(text, g.before...), g.lines)
}
