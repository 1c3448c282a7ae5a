package match

import (
	"regexp"
	"strings"
)

// ownershipFile holds the names that search engines and other services ask a
// site's owner to upload. They fetch that exact name, and follow no redirect.
var ownershipFile = regexp.MustCompile(`^(?:` + strings.Join([]string{
	`google[0-9a-f]{12,20}\.html`,
	`yandex_[0-9a-f]{12,20}\.html`,
	`baidu_verify_[\w-]+\.html`,
	`pinterest-[0-9a-f]{5,32}\.html`,
	`naver[0-9a-f]{24,40}\.html`,
	`zoho-domain-verification\.html`,
	`verifyforzoho\.html`,
	`BingSiteAuth\.xml`,
}, "|") + `)$`)

// IsOwnershipFile reports whether a path ends in the name of a file that proves
// who owns a site, such as /google1a2b3c4d5e6f7a8b.html. It may be in any folder.
func IsOwnershipFile(path string) bool {
	if !strings.HasSuffix(path, "ml") {
		return false
	}
	return ownershipFile.MatchString(path[strings.LastIndexByte(path, '/')+1:])
}
