// Package placeholder replaces Caddy's {env.NAME} placeholders in options.
package placeholder

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
)

var syntax = regexp.MustCompile(`\{env\.([^{}"\s]+)\}`)

// Expand replaces the placeholders in text. A variable that is empty or not set
// is an error, since an option that vanished in silence would change the policy.
func Expand(text string) (string, error) {
	return replace(text, func(value string) string { return value })
}

// ExpandAll returns a copy of a configuration with the placeholders in all its
// strings replaced. The type must survive a round trip through JSON.
func ExpandAll[T any](config T) (T, error) {
	encoded, err := json.Marshal(config)
	if err != nil || !syntax.Match(encoded) {
		return config, err
	}
	text, err := replace(string(encoded), func(value string) string {
		quoted, _ := json.Marshal(value) // a string always encodes
		return string(quoted[1 : len(quoted)-1])
	})
	if err != nil {
		return config, err
	}
	var expanded T
	err = json.Unmarshal([]byte(text), &expanded)
	return expanded, err
}

func replace(text string, escape func(value string) string) (string, error) {
	var missing error
	expanded := syntax.ReplaceAllStringFunc(text, func(placeholder string) string {
		name := syntax.FindStringSubmatch(placeholder)[1]
		value := os.Getenv(name)
		if value == "" && missing == nil {
			missing = fmt.Errorf("%s has no value: set the environment variable %s", placeholder, name)
		}
		return escape(value)
	})
	return expanded, missing
}
