package watch

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheLastGoodValueStays(t *testing.T) {
	t.Parallel()
	name := filepath.Join(t.TempDir(), "list")
	synctest.Test(t, func(t *testing.T) {
		write := func(text string) {
			if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		read := func(opening func(string)) (string, error) {
			opening(name)
			text, err := os.ReadFile(name)
			switch string(text) {
			case "broken":
				return "", errors.New("is broken")
			case "half":
				write("half and the rest")
			}
			return string(text), err
		}
		events := make(chan string, 100)
		write("one")
		files, err := Load(read, func(value string) { events <- value })
		if err != nil || <-events != "one" {
			t.Fatal(err)
		}
		go files.Watch(t.Context(), func(err error) { events <- err.Error() })
		for _, step := range []struct {
			text string
			want []string
		}{
			{"second", []string{"second"}},
			{"", []string{"is empty"}},
			{"broken", []string{"is broken"}},
			{"half", []string{"changed while it was read", "half and the rest"}},
		} {
			write(step.text)
			time.Sleep(time.Minute + time.Millisecond) // so that no poll falls on a write
			if len(events) != len(step.want) {
				t.Fatalf("%q: %d events, want %q", step.text, len(events), step.want)
			}
			for _, want := range step.want {
				if got := <-events; !strings.Contains(got, want) {
					t.Errorf("%q: got %q, want %q", step.text, got, want)
				}
			}
		}
	})
}
