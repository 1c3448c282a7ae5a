package urllist

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"
)

var (
	bareHost    = regexp.MustCompile(`^(?://)?[\pL\d_-]+(?:\.[\pL\d_-]+)*\.\pL{2,}(?::\d+)?(?:[/?#]\S*)?$`)
	otherScheme = regexp.MustCompile(`^[A-Za-z][\w+.-]+:\S`)
	// fileLikeDomains are top-level domains that more often end a file's name.
	fileLikeDomains = strings.Fields("md zip mov py sh rs pl ps so cc ai java map")
)

func hasScheme(text string) bool {
	if strings.HasPrefix(text, "https://") {
		return true
	}
	return len(text) > 7 && (strings.EqualFold(text[:7], "http://") || strings.EqualFold(text[:8], "https://"))
}

// isURL recognises what marks a line or a column as one of URLs. A host without
// a path does not, since exports have a column of hosts beside that of pages.
func (r *Reader) isURL(text string) bool {
	switch {
	case hasScheme(text):
		return true
	case (r.ForSite || r.TakesPaths) && strings.HasPrefix(text, "/"):
		return true
	}
	return r.TakesBareHosts && strings.Contains(text, "/") && isBareAddress(text)
}

// isBareAddress tells "www.example.com/a" and "example.com" from "index.html" and "README.md".
func isBareAddress(text string) bool {
	host, rest := strings.TrimPrefix(text, "//"), ""
	if end := strings.IndexAny(host, ":/?#"); end >= 0 {
		host, rest = host[:end], host[end:]
	}
	if !bareHost.MatchString(text) {
		return false
	}
	host = strings.ToLower(host)
	if strings.HasPrefix(host, "www.") || strings.HasPrefix(text, "//") {
		return true
	}
	last := host[strings.LastIndexByte(host, '.')+1:]
	_, isDomain := publicsuffix.PublicSuffix("example." + last)
	return isDomain && (rest != "" || !slices.Contains(fileLikeDomains, last))
}
