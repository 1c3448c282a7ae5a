package suspect

import (
	"net/http"
	"strings"
)

// WantsSubresource reports whether a browser asks for an image, script, style
// or font. No page is a right answer to that, whatever the path.
func WantsSubresource(header http.Header) bool {
	if destination := header["Sec-Fetch-Dest"]; len(destination) > 0 {
		switch destination[0] {
		case "image", "script", "style", "font", "worker", "sharedworker", "serviceworker":
			return true
		}
		return false
	}
	// Browsers send no Sec-Fetch-Dest over plain HTTP.
	accept := header["Accept"]
	return len(accept) == 1 && acceptsOnlySubresources(accept[0])
}

// acceptsOnlySubresources looks at every type, since old browsers put image
// types first when they navigate. Safari adds video to an image's types.
func acceptsOnlySubresources(accept string) bool {
	if !startsSubresourceType(accept) {
		return false
	}
	for mediaType := range strings.SplitSeq(accept, ",") {
		mediaType = strings.TrimSpace(mediaType)
		if !startsSubresourceType(mediaType) && !strings.HasPrefix(mediaType, "*/*") && !strings.HasPrefix(mediaType, "video/") {
			return false
		}
	}
	return true
}

func startsSubresourceType(text string) bool {
	return strings.HasPrefix(text, "image/") || strings.HasPrefix(text, "text/css") ||
		strings.HasPrefix(text, "font/") || strings.HasPrefix(text, "application/font-") ||
		strings.HasPrefix(text, "text/javascript") || strings.HasPrefix(text, "application/javascript")
}
