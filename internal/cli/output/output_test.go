package output

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func writing(text string, outcome error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return errors.Join(err, outcome)
	}
}

func TestAFailedWriteLeavesTheOldFileAndNothingElse(t *testing.T) {
	t.Parallel()
	name := filepath.Join(t.TempDir(), "report.html")
	if err := WriteFile(name, writing("old", nil)); err != nil {
		t.Fatal(err)
	}
	err := WriteFile(name, writing(strings.Repeat("new", 100_000), io.ErrShortWrite))
	text, _ := os.ReadFile(name)
	files, _ := os.ReadDir(filepath.Dir(name))
	if !errors.Is(err, io.ErrShortWrite) || string(text) != "old" || len(files) != 1 {
		t.Errorf("got %v, %.20q, %v", err, text, files)
	}
}

func TestALinkAndPermissionsSurvive(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	name, link := filepath.Join(dir, "report.html"), filepath.Join(dir, "latest.html")
	if err := errors.Join(os.WriteFile(name, nil, 0o600), os.Symlink(name, link), WriteFile(link, writing("new", nil))); err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(name)
	info, _ := os.Stat(name)
	if string(text) != "new" || info.Mode().Perm() != 0o600 {
		t.Errorf("got %q with mode %v", text, info.Mode())
	}
}

func TestCheck(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for name, fine := range map[string]bool{"": true, dir + "/a.html": true, dir: false, dir + "/none/a.html": false} {
		if err := Check(name); (err == nil) != fine {
			t.Errorf("%q: got %v", name, err)
		}
	}
}
