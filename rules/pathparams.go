package rules

import (
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

// hasDroppedPathParameter reports whether drop_params changes a path, as it does
// "/cart;jsessionid=A1". It allocates nothing.
func (b *block) hasDroppedPathParameter(path string) bool {
	if strings.IndexByte(path, ';') < 0 {
		return false
	}
	for path != "" {
		var segment string
		segment, path = match.NextSegment(path)
		name, parameters, _ := strings.Cut(segment, ";")
		if !mayLoseParameters(name, path == "") {
			continue
		}
		for parameter := range strings.SplitSeq(parameters, ";") {
			if b.dropsPathParameter(parameter) {
				return true
			}
		}
	}
	return false
}

// dropPathParameters removes the path parameters that drop_params names.
func (b *block) dropPathParameters(path string) string {
	var kept strings.Builder
	for path != "" {
		var segment string
		segment, path = match.NextSegment(path)
		pieces := strings.Split(segment, ";")
		kept.WriteString("/" + pieces[0])
		for _, parameter := range pieces[1:] {
			if !mayLoseParameters(pieces[0], path == "") || !b.dropsPathParameter(parameter) {
				kept.WriteString(";" + parameter)
			}
		}
	}
	return kept.String()
}

func (b *block) dropsPathParameter(parameter string) bool {
	return parameter != "" && b.drop.Has(match.Name(parameter))
}

// mayLoseParameters is false where the bare name would lead somewhere else:
// "/..;sid=1/admin" must not become a traversal, nor "/;sid=1/x" a doubled slash.
func mayLoseParameters(name string, isLast bool) bool {
	return !urlbyte.IsDotSegment(name) && (name != "" || isLast)
}
