package learn

import (
	"path"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

// isID reports whether a segment is a number, a date, a UUID, a hash or a like token.
func isID(segment string) bool {
	digits, letters, hexLetters, switches := 0, 0, 0, 0
	wasDigit := false
	for i := range len(segment) {
		c := urlbyte.Lower(segment[i])
		isDigit := c-'0' < 10
		switch {
		case isDigit:
			digits++
		case c-'a' < 6:
			letters++
			hexLetters++
		case c-'a' < 26:
			letters++
		case c != '-' && c != '_':
			return false
		}
		if i > 0 && isDigit != wasDigit {
			switches++
		}
		wasDigit = isDigit
	}
	isHex := letters == hexLetters && len(segment) >= 8
	return digits > 0 && (letters == 0 || isHex || switches >= 4 && !strings.Contains(segment, "-"))
}

// isSlug reports whether a name reads as a title or a numbered thing, more than as part of a route.
func isSlug(name string) bool { return strings.ContainsAny(name, "-_%0123456789") }

// isScript reports whether a name is that of a server's script or of an archive, which scanners guess by the hundred.
func isScript(name string) bool {
	return slices.Contains([]string{".php", ".asp", ".aspx", ".jsp", ".cgi", ".sql", ".zip"}, path.Ext(name))
}

// maxDepth is above the depth of real links, which was 14 at most among 77,000.
const maxDepth = 15

// trapStart reports whether a path has a run of segments three times in a row,
// or is deeper than any real one. It returns the path up to the end of the run's
// second time, where the trap has surely begun, or "" if there is no run.
func trapStart(path string) (start string, isTrap bool) {
	if strings.Count(path, "/") < 3 {
		return "", false
	}
	var segments [maxDepth + 1]string
	var ends [maxDepth + 1]int
	depth := 0
	for rest := path; len(rest) > 1 && depth < len(segments); depth++ {
		segments[depth], rest = match.NextSegment(rest)
		ends[depth] = len(path) - len(rest)
	}
	for run := 1; 3*run <= depth; run++ {
		repeated := 0
		for i := run; i < depth; i++ {
			repeated++
			if segments[i] != segments[i-run] || run == 1 && isID(segments[i]) { // /1/1/1 may be a map's tile
				repeated = 0
			}
			if repeated == 2*run {
				return path[:ends[i-run]], true
			}
		}
	}
	return "", depth > maxDepth
}

// scanned holds names that scanners try on every site. Where one is real, the
// server answers it with a page of its own, which needs no route.
var scanned = map[string]bool{
	"wp-admin": true, "wp-content": true, "wp-includes": true,
	"wp-login.php": true, "wp-config.php": true, "xmlrpc.php": true, "wlwmanifest.xml": true,
	"phpmyadmin": true, "phpMyAdmin": true, "phpunit": true, "phpinfo.php": true, "cgi-bin": true,
	"actuator": true, "boaform": true, "HNAP1": true, "_ignition": true, "server-status": true,
}

// isScan reports whether a path asks for a hidden file, a backup or a well-known weak spot.
func isScan(path string) bool {
	if strings.HasSuffix(path, ".bak") || strings.HasSuffix(path, ".env") || strings.HasSuffix(path, "/etc/passwd") {
		return true
	}
	for len(path) > 1 {
		var segment string
		segment, path = match.NextSegment(path)
		if scanned[segment] || strings.HasPrefix(segment, ".") && segment != ".well-known" {
			return true
		}
	}
	return false
}
