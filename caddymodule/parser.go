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

	"github.com/caddycanonical/caddy-canonical/rules"
)

// options holds the reader of each option that a block may have.
type options map[string]func(args []string) error

// parser reads blocks of options, and remembers where each stood.
type parser struct {
	*caddyfile.Dispenser
	places map[string]caddyfile.Token // by rules.OptionError's name for the option
	option caddyfile.Token
	key    string
}

// placed marks an error that has its file and line already.
type placed struct{ error }

// block reads the block that follows, if one does. Its options' keys start with prefix.
func (p *parser) block(prefix string, known options) error {
	for nesting := p.Nesting(); p.NextBlock(nesting); {
		option := p.Token()
		p.option, p.key = option, ""
		var err error
		if read := known[option.Text]; read == nil {
			err = fmt.Errorf("unknown option here: write one of %s", strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		} else if err = p.rename(prefix + option.Text); err == nil {
			err = read(p.RemainingArgs())
		}
		if inner, ok := errors.AsType[placed](err); ok {
			return inner
		}
		if err == nil && p.NextBlock(p.Nesting()) {
			err = errors.New("takes no block: write its values on the same line")
		}
		if err != nil {
			return placed{errorAt(option, err.Error())}
		}
	}
	return nil
}

// rename files the current option under a key, which must be new. An option
// that may stand several times gives up its plain name so.
func (p *parser) rename(key string) error {
	if first, repeated := p.places[key]; repeated {
		return fmt.Errorf("repeated from line %d: keep one line, with all its values", first.Line)
	}
	if strings.HasSuffix(p.key, p.option.Text) {
		delete(p.places, p.key)
	}
	p.places[key], p.key = p.option, key
	return nil
}

// holds reports whether any option's key starts with prefix.
func (p *parser) holds(prefix string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(p.places)), func(key string) bool { return strings.HasPrefix(key, prefix) })
}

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

func integer(text string, into *int) bool {
	n, err := strconv.ParseInt(text, 10, 32)
	*into = int(n)
	return err == nil
}

// number refuses 0, which in JSON stands for the default.
func number(into *int, example string) func([]string) error {
	return func(args []string) error {
		text := strings.Join(args, " ")
		return need(integer(text, into) && *into > 0, fmt.Sprintf("%q is not a number above 0: write one such as %s", text, example))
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

func toggle(into *rules.Switch) func([]string) error {
	return func(args []string) error {
		text := strings.Join(args, " ")
		*into = map[string]rules.Switch{"": rules.On, "on": rules.On, "off": rules.Off}[text]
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

func list(into *rules.List) func([]string) error {
	return func(args []string) error {
		if toggle(&into.State)(args) != nil {
			*into = rules.List{State: rules.On, Names: args}
		}
		return nil
	}
}
