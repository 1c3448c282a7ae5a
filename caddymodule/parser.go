package caddymodule

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"

	"github.com/caddycanonical/caddy-canonical/internal/url/placeholder"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// options holds the reader of each option that a block may have.
type options map[string]func(args []string) error

// parser reads blocks of options, and remembers where each stood.
type parser struct {
	*caddyfile.Dispenser
	places map[string]caddyfile.Token // by rules.OptionError's name for the option
	option caddyfile.Token            // the one being read
	key    string                     // under which it is in places
}

// placedError is an error that has its file and line already.
type placedError struct{ error }

// block reads the block that follows, if one does. Its options' keys start with prefix.
func (p *parser) block(prefix string, known options) error {
	for nesting := p.Nesting(); p.NextBlock(nesting); {
		option := p.Token()
		err := p.readOption(prefix, known)
		if inner, ok := errors.AsType[placedError](err); ok {
			return inner
		}
		if err != nil {
			return placedError{errorAt(option, err.Error())}
		}
	}
	return nil
}

func (p *parser) readOption(prefix string, known options) error {
	p.option, p.key = p.Token(), ""
	read := known[p.option.Text]
	if read == nil {
		return fmt.Errorf("unknown option here: write one of %s", strings.Join(slices.Sorted(maps.Keys(known)), ", "))
	}
	if err := p.fileUnder(prefix + p.option.Text); err != nil {
		return err
	}
	if err := read(p.RemainingArgs()); err != nil {
		return err
	}
	return need(!p.NextBlock(p.Nesting()), "takes no block: write its values on the same line")
}

// fileUnder remembers the current option's place under a key, which must be new.
// An option that may stand several times calls it again with a longer key, and
// so frees its plain name for the next one.
func (p *parser) fileUnder(key string) error {
	if first, repeated := p.places[key]; repeated {
		return fmt.Errorf("repeated from line %d: keep one line, with all its values", first.Line)
	}
	if strings.HasSuffix(p.key, p.option.Text) {
		delete(p.places, p.key)
	}
	p.places[key], p.key = p.option, key
	return nil
}

// hasOptionsUnder reports whether any option's key starts with prefix.
func (p *parser) hasOptionsUnder(prefix string) bool {
	for key := range p.places {
		if strings.HasPrefix(key, prefix) {
			return true
		}
	}
	return false
}

// need returns the fix as an error, unless ok.
func need(ok bool, fix string) error {
	if ok {
		return nil
	}
	return errors.New(fix)
}

func word(into *string, example string) func([]string) error {
	return func(args []string) error {
		*into = strings.Join(args, " ")
		return need(len(args) == 1 && args[0] != "", "give one value, such as "+example)
	}
}

func words(into *[]string, example string) func([]string) error {
	return func(args []string) error {
		*into = args
		return need(len(args) > 0, "give one or more values, such as "+example)
	}
}

// A number, a size, a duration or a switch is no string in JSON, so its
// placeholders are replaced at once. The server replaces those of all others.

func parseInteger(text string) (int, error) {
	text, err := placeholder.Expand(text)
	if err != nil {
		return 0, err
	}
	n, err := strconv.ParseInt(text, 10, 32)
	return int(n), need(err == nil, fmt.Sprintf("%q is not a number", text))
}

// number refuses 0, which in JSON stands for the default.
func number(into *int, example string) func([]string) error {
	return func(args []string) error {
		n, err := parseInteger(strings.Join(args, " "))
		if err != nil {
			return fmt.Errorf("%w: write one above 0, such as %s", err, example)
		}
		*into = n
		return need(n > 0, fmt.Sprintf("%d is not above 0: write a number such as %s", n, example))
	}
}

func quantity[T ~int64](into *T, example string) func([]string) error {
	return func(args []string) error {
		text := strings.Join(args, " ")
		if err := json.Unmarshal([]byte(strconv.Quote(text)), into); err != nil {
			return err
		}
		return need(*into > 0, fmt.Sprintf("%q is not above 0: write a value such as %s", text, example))
	}
}

var switchWords = map[string]rules.Switch{"": rules.On, "on": rules.On, "off": rules.Off}

func toggle(into *rules.Switch) func([]string) error {
	return func(args []string) error {
		text, err := placeholder.Expand(strings.Join(args, " "))
		if err != nil {
			return err
		}
		*into = switchWords[text]
		return need(*into != 0, fmt.Sprintf("unknown value %q: write on or off, or no value for on", text))
	}
}

func flag(into *bool) func([]string) error {
	return func(args []string) error {
		var state rules.Switch
		err := toggle(&state)(args)
		*into = state == rules.On
		return err
	}
}

// list reads names, or a switch in their place.
func list(into *rules.List) func([]string) error {
	return func(args []string) error {
		*into = rules.List{State: rules.On, Names: args}
		var state rules.Switch
		if toggle(&state)(args) == nil {
			*into = rules.List{State: state}
		}
		return nil
	}
}
