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
			{"\n", nil}, // the same fault, which has been reported
			{"third", []string{"third"}},
			{"\ufeff \r\n", []string{"is empty"}},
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

func TestAFileRenamedInWithTheSameSizeAndTimeIsRead(t *testing.T) {
	t.Parallel()
	name := filepath.Join(t.TempDir(), "list")
	synctest.Test(t, func(t *testing.T) {
		deploy := func(text string) {
			built := time.Unix(1, 0)
			err := errors.Join(os.WriteFile(name+".new", []byte(text), 0o644), os.Chtimes(name+".new", built, built), os.Rename(name+".new", name))
			if err != nil {
				t.Fatal(err)
			}
		}
		read := func(opening func(string)) ([]byte, error) {
			opening(name)
			return os.ReadFile(name)
		}
		values := make(chan string, 100)
		deploy("one")
		files, err := Load(read, func(value []byte) { values <- string(value) })
		if err != nil || <-values != "one" {
			t.Fatal(err)
		}
		go files.Watch(t.Context(), func(err error) { t.Error(err) })
		deploy("two")
		time.Sleep(time.Minute + time.Millisecond)
		if len(values) != 1 || <-values != "two" {
			t.Error("the new file was not read once")
		}
	})
}
