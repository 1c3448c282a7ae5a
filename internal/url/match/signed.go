package match

import (
	"regexp"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

// SignatureNames are the parameters that mark a signed URL whatever their value.
var SignatureNames = []string{
	"signature", "sig", "hmac", "X-Amz-Signature", "X-Goog-Signature", "oauth_signature", "SAMLRequest", "SAMLResponse",
	"__token__", "hdnts", "hdnea", "hdntl", // Akamai
}

var (
	// imgix signs with the MD5 of the URL, in hex.
	imgixSignature = regexp.MustCompile(`^[0-9a-fA-F]{32}$`)
	// Cloudflare's token is a Unix time, a hyphen and an HMAC-SHA256 in base64.
	cloudflareToken = regexp.MustCompile(`^\d{10}-[\w+/-]{43,}={0,2}$`)
	// Akamai's token is fields joined by '~', the last an HMAC. Each site chooses its name.
	akamaiToken = regexp.MustCompile(`(?:^|~)exp=\d+~(?:.*~)?hmac=[0-9a-fA-F]{32,}$`)
)

// HasSignatureValue reports whether a query holds a signature under a name that
// could also mean something else, such as the "s" of a WordPress search.
func HasSignatureValue(query string) bool {
	const shortest = 32
	for len(query) > shortest {
		var pair string
		pair, query, _ = NextPair(query)
		name, value, _ := strings.Cut(pair, "=")
		if len(value) >= shortest && isSignature(name, value) {
			return true
		}
	}
	return false
}

func isSignature(name, value string) bool {
	name = urlbyte.Decode(name)
	switch {
	case name == "s" && imgixSignature.MatchString(urlbyte.Decode(value)):
		return true
	case name == "verify" && cloudflareToken.MatchString(urlbyte.Decode(value)):
		return true
	}
	return strings.Contains(value, "hmac") && akamaiToken.MatchString(urlbyte.Decode(value))
}

// SignsURL reports whether an Authorization header holds a signature over the
// request's URL: AWS's, Google Cloud Storage's copy of it, or OAuth 1's.
func SignsURL(authorization string) bool {
	scheme, credentials, _ := strings.Cut(authorization, " ")
	return scheme == "AWS" || strings.HasPrefix(scheme, "AWS4-") || strings.HasPrefix(scheme, "GOOG4-") ||
		strings.EqualFold(scheme, "OAuth") && strings.Contains(credentials, "oauth_signature=")
}
