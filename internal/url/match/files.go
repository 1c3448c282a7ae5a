package match

import (
	"fmt"
	"strings"
	"sync"

	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

// Kind is what a path's last segment names, told by its ending.
type Kind uint8

// The kinds of path.
const (
	// NoFile has no listed ending: "/about", "/v1.2", "/docs/".
	NoFile Kind = iota
	// PageFile is a file that is served as a page: "/about.html".
	PageFile
	// AssetFile is any other file: "/app.js".
	AssetFile
)

const maxEnding = 24

// Endings that are also common top-level domains or names (.com, .org, .io,
// .sh, .rs, .py) are left out, since "/sites/example.org" is no file.
const (
	pageEndings  = "html htm xhtml shtml php phtml asp aspx jsp jspx cfm cgi"
	assetEndings = `js mjs cjs jsx ts tsx css scss less map wasm json jsonld geojson webmanifest appcache
		xml xsl xslt xsd dtd rss atom rdf opml txt text md markdown csv tsv yaml yml toml ini conf log sql ics vcf
		png apng jpg jpeg jfif gif webp avif heic jxl svg svgz ico cur bmp tif tiff psd eps
		woff woff2 ttf otf eot
		glb gltf usdz fbx stl ktx2 hdr exr onnx
		mp3 m4a aac ogg oga opus wav flac mid mp4 m4v m4s mov avi mkv webm ogv wmv flv mpg mpeg m3u m3u8 mpd vtt srt swf
		pdf ps doc docx xls xlsx ppt pptx odt ods odp rtf epub mobi
		zip gz tgz bz2 xz zst br tar 7z rar jar war gem whl deb rpm apk aab ipa dmg pkg msi exe dll bin iso img appimage
		asc sig pem crt cer sha256 torrent patch diff ashx axd`
)

// Files tells files from other paths.
type Files struct {
	kinds map[string]Kind
	// short holds the endings of up to eight bytes again, each as a number, which is quicker to look up.
	short map[uint64]Kind
}

// ParseFiles returns the built-in endings with extra ones, each such as ".glb".
func ParseFiles(extra []string) (Files, error) {
	if len(extra) == 0 {
		return builtInFiles()
	}
	return newFiles(extra)
}

// builtInFiles is shared, since thousands of sites may run in one process.
var builtInFiles = sync.OnceValues(func() (Files, error) { return newFiles(nil) })

func newFiles(extra []string) (Files, error) {
	f := Files{kinds: map[string]Kind{}, short: map[uint64]Kind{}}
	for _, ending := range extra {
		if err := CheckEnding(ending); err != nil {
			return Files{}, err
		}
		f.kinds[strings.ToLower(ending[strings.LastIndexByte(ending, '.')+1:])] = AssetFile
	}
	for ending := range strings.FieldsSeq(assetEndings) {
		f.kinds[ending] = AssetFile
	}
	for ending := range strings.FieldsSeq(pageEndings) {
		f.kinds[ending] = PageFile
	}
	for ending, kind := range f.kinds {
		if number, isShort := shortEnding("." + ending); isShort {
			f.short[number] = kind
		}
	}
	return f, nil
}

// CheckEnding returns an error unless ending is a dot and a short plain name.
func CheckEnding(ending string) error {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	if len(ending) < 2 || len(ending) > maxEnding || ending[0] != '.' || strings.HasSuffix(ending, ".") || strings.Trim(ending, plain) != "" {
		return fmt.Errorf("%q is not a file ending: write a dot and up to %d letters or digits, as in .html", ending, maxEnding-1)
	}
	return nil
}

// Kind classifies a respelled path. Endings match in any case, and path
// parameters ("/a.js;v=1") are not part of them.
func (f Files) Kind(path string) Kind {
	if number, isShort := shortEnding(path); isShort && strings.IndexByte(path, ';') < 0 {
		return f.short[number]
	}
	dot, end := -1, len(path)
	for i := len(path) - 1; i >= 0 && path[i] != '/'; i-- {
		switch {
		case path[i] == ';':
			dot, end = -1, i
		case path[i] == '.' && dot < 0:
			dot = i
		}
	}
	if dot < 0 || end-dot > maxEnding {
		return NoFile
	}
	var buf [maxEnding]byte
	ending := buf[:end-dot-1]
	for i := range ending {
		ending[i] = urlbyte.Lower(path[dot+1+i])
	}
	return f.kinds[string(ending)]
}

// shortEnding returns what follows the dot near a path's end, in lower case and as one number.
func shortEnding(path string) (number uint64, isShort bool) {
	for i := len(path) - 1; i >= max(0, len(path)-len(".12345678")) && path[i] != '/'; i-- {
		if path[i] == '.' {
			return number, true
		}
		number = number<<8 | uint64(urlbyte.Lower(path[i]))
	}
	return 0, false
}
