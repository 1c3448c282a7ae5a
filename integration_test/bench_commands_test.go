package integration

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/internal/testenv"
)

func generate(b *testing.B, name string, lines int, line func(i int) string) string {
	f := must(os.Create(filepath.Join(b.TempDir(), name)))
	w := bufio.NewWriter(f)
	for i := range lines {
		fmt.Fprintln(w, line(i))
	}
	check(b, w.Flush())
	check(b, f.Close())
	return f.Name()
}

// timeCommand reports a whole command's time, CPU time and peak memory. Its output is thrown away.
func timeCommand(b *testing.B, name string, command func() *exec.Cmd) {
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			cmd := command()
			b.ReportMetric(float64(peakMB(b, cmd)), "peak-MB")
			b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), "CPU-s")
		}
	})
}

func timeOurs(b *testing.B, name string, args ...string) {
	timeCommand(b, name, func() *exec.Cmd { return caddyCommand(b, append([]string{"canonical"}, args...)...) })
}

// BenchmarkReplay repeats a real log to 10 million lines. Every fifth has a URL of its own.
func BenchmarkReplay(b *testing.B) {
	lines := testenv.Lines(b, "access-log/combined.log.gz")
	log := generate(b, "access.log", 10_000_000, func(i int) string {
		if line := lines[i%len(lines)]; i%5 != 0 {
			return line
		}
		return strings.Replace(lines[i%len(lines)], " /", fmt.Sprintf(" /item/%d/", i), 1)
	})
	config := file(b, "Caddyfile", "example.com {\nimport "+filepath.Join(testenv.Root(), "bench", "policy.Caddyfile")+"\n}")
	timeOurs(b, "canonical", "replay", "--config", config, log)
	timeCommand(b, "goaccess", func() *exec.Cmd {
		return exec.Command(testenv.Program(b, "goaccess"), log, "--log-format=COMBINED", "--no-progress", "-o", "json")
	})
}
