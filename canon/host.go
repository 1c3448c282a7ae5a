package canon

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"

	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

// Host respells a host with an optional port, as a Host header gives it, for
// the scheme "http" or "https". It also returns the rules that changed it.
// Whatever the rules, it is an error when the port is not a number up to 65535,
// or the name is empty or holds a byte that no URL's host can.
func (r Rules) Host(scheme, host string) (string, Rules, error) {
	if n := plainName(host); n == len(host) && n > 0 {
		return host, 0, nil
	}
	name, port := urlbyte.SplitHostPort(host)
	if err := checkHost(name, port); err != nil {
		return host, 0, err
	}
	w := writer{src: host, rules: r}
	w.host(scheme, name, port)
	return w.String(), w.fired, nil
}

func checkHost(name, colonPort string) error {
	if len(colonPort) > 1 {
		if _, err := strconv.ParseUint(colonPort[1:], 10, 16); err != nil {
			return fmt.Errorf("port %q is not a number up to 65535", colonPort[1:])
		}
	}
	inner := name
	if len(name) > 2 && name[0] == '[' && name[len(name)-1] == ']' {
		inner = name[1 : len(name)-1]
	}
	valid := inner != ""
	for i := range len(inner) {
		c := inner[i]
		valid = valid && class[c]&notInHost == 0 && c != '[' && c != ']'
	}
	if !valid {
		return fmt.Errorf("%q is not a host name", name)
	}
	return nil
}

func (w *writer) host(scheme, name, colonPort string) {
	// A name of dots alone keeps them: a browser reads "http:///x" as host x.
	if trimmed := strings.TrimRight(name, "."); w.rules&HostDot != 0 && trimmed != name && trimmed != "" {
		name = trimmed
		w.fired |= HostDot
	}
	for i := range len(name) {
		c := name[i]
		if lower := urlbyte.Lower(c); lower != c && w.rules&HostCase != 0 {
			c = lower
			w.fired |= HostCase
		}
		w.writeByte(c)
	}
	if w.rules&DefaultPort != 0 && colonPort != "" && urlbyte.IsDefaultPort(scheme, colonPort) {
		w.fired |= DefaultPort
		return
	}
	w.write(colonPort)
}

// browserIDNA maps names as browsers do. idna.Lookup would refuse the
// underscores and hyphens that real hosts have.
var browserIDNA = idna.New(idna.MapForLookup(), idna.BidiRule(), idna.StrictDomainName(false), idna.CheckHyphens(false))

// maxTypedName bounds what is handed to IDNA, whose encoding is quadratic. A
// DNS name has 253 characters, each at most 12 bytes when typed as escapes.
const maxTypedName = 253 * 12

// asciiName turns an escaped or international name into what a client sends.
func asciiName(name string) (string, error) {
	if strings.HasPrefix(name, "[") || !strings.ContainsFunc(name, func(r rune) bool { return r == '%' || r >= utf8.RuneSelf }) {
		return name, nil
	}
	if decoded := urlbyte.Decode(name); len(name) <= maxTypedName && utf8.ValidString(decoded) {
		if ascii, err := browserIDNA.ToASCII(decoded); err == nil && !strings.ContainsAny(ascii, "%:[") {
			return ascii, nil
		}
	}
	return "", fmt.Errorf("%q is not a host name", name)
}
