// Package testenv finds what tests need from outside the repository. Whatever
// is missing skips the test with its reason. In CI a missing program fails it.
package testenv

import (
	"bytes"
	"compress/gzip"
	"context"
	"flag"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"
)

// Missing ends a test that cannot run here.
func Missing(tb testing.TB, what string) {
	tb.Helper()
	if os.Getenv("CI") != "" {
		tb.Fatalf("%s is missing, and CI lets no test skip", what)
	}
	tb.Skipf("%s is missing", what)
}

// Root returns the module's folder.
func Root() string {
	dir, _ := os.Getwd()
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

// Data returns the path of a public data file, which has its own licence and
// is not part of the repository. CANONICAL_TEST_DATA names the folder.
func Data(tb testing.TB, name string) string {
	tb.Helper()
	dir := os.Getenv("CANONICAL_TEST_DATA")
	if dir == "" {
		dir = filepath.Join(Root(), "..", "shared", "data")
	}
	if _, err := os.Stat(dir); err != nil && os.Getenv("CANONICAL_TEST_DATA") == "" {
		tb.Skip("the public test data is not here") // a plain clone has none, in CI too
	}
	path := filepath.Join(dir, name)
	if _, err := os.Stat(path); err != nil {
		Missing(tb, "the public data file "+name)
	}
	return path
}

// Lines returns the lines of a public data file, unpacked.
func Lines(tb testing.TB, name string) []string {
	tb.Helper()
	data, err := os.ReadFile(Data(tb, name))
	if err == nil && strings.HasSuffix(name, ".gz") {
		var z *gzip.Reader
		z, err = gzip.NewReader(bytes.NewReader(data))
		if err == nil {
			data, err = io.ReadAll(z)
		}
	}
	if err != nil {
		tb.Fatal(err)
	}
	return strings.Split(strings.TrimSuffix(string(data), "\n"), "\n")
}

// URLs returns the corpus of real links.
func URLs(tb testing.TB) []string {
	tb.Helper()
	return append(Lines(tb, "urls/this-week-in-rust.txt.gz"), Lines(tb, "urls/free-programming-books.txt.gz")...)
}

// Program returns the path of the first of the named programs that is installed.
// A name may be a glob.
func Program(tb testing.TB, names ...string) string {
	tb.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
		if found, _ := filepath.Glob(filepath.Join("/usr/sbin", name)); len(found) > 0 {
			return found[0]
		}
	}
	Missing(tb, "the program "+names[0])
	return ""
}

// SQLiteDocs returns the folder of Debian's sqlite3-doc, a real static site.
func SQLiteDocs(tb testing.TB) string {
	tb.Helper()
	const dir = "/usr/share/doc/sqlite3"
	if _, err := os.Stat(filepath.Join(dir, "syntax.html")); err != nil {
		Missing(tb, "Debian's sqlite3-doc")
	}
	return dir
}

// RunSeeded is a TestMain for packages with rapid properties. It fixes their
// seed and number of checks, unless the command line sets them.
func RunSeeded(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "5000")
	if Race() {
		_ = flag.Set("rapid.checks", "300") // each takes up to 30 times as long
	}
	_ = flag.Set("rapid.nofailfile", "true")
	m.Run()
}

// Race reports whether the race detector is on, which makes code allocate.
func Race() bool {
	info, _ := debug.ReadBuildInfo()
	return info != nil && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// Heap returns the bytes that this process holds after a collection.
func Heap() int64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

// Scale returns the size of a stress test: quick by default, and full when
// CANONICAL_TEST_FULL is set.
func Scale(quick, full int) int {
	if os.Getenv("CANONICAL_TEST_FULL") != "" {
		return full
	}
	return quick
}

// DumpDOM loads a page in Chromium, which can reach loopback alone (also by any name under .test), and returns
// its DOM once its scripts have run.
func DumpDOM(tb testing.TB, url string, flags ...string) string {
	tb.Helper()
	flags = append(flags, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--no-proxy-server", "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--user-data-dir="+tb.TempDir(), "--virtual-time-budget=5000", "--dump-dom")
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(tb.Context(), 2*time.Minute)
	defer cancel()
	dom, err := exec.CommandContext(ctx, Program(tb, "chromium", "chromium-browser", "google-chrome"), append(flags, url)...).Output()
	if err != nil {
		tb.Fatalf("Chromium: %v", err)
	}
	return string(dom)
}
