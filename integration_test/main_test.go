// Package integration tests the built binary over real sockets, with real origins.
package integration

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	_ "github.com/caddyserver/caddy/v2/modules/standard"

	_ "github.com/caddycanonical/caddy-canonical" // so that a change to the product voids cached results
	"github.com/caddycanonical/caddy-canonical/internal/testenv"
)

var binary string

// TestMain builds the binary, unless CANONICAL_TEST_BINARY names one, such as an earlier release's.
func TestMain(m *testing.M) {
	binary = os.Getenv("CANONICAL_TEST_BINARY")
	if binary != "" {
		m.Run()
		return
	}
	dir, err := os.MkdirTemp("", "caddy-canonical")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "caddy")
	if out, err := exec.Command("go", "build", fmt.Sprint("-race=", testenv.Race()), "-o", binary, "../cmd/caddy").CombinedOutput(); err != nil {
		panic(fmt.Sprint(err, string(out)))
	}
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %.300v, want %.300v", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%.3000s", part, text)
		}
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never saw %s", what)
		}
	}
}

var portsTaken atomic.Int32

// freeAddress avoids the ephemeral range, where a client could take the port before its server does.
func freeAddress() string {
	for {
		address := fmt.Sprint("127.0.0.1:", 12000+(os.Getpid()*500+int(portsTaken.Add(1)))%20000)
		if listener, err := net.Listen("tcp", address); err == nil {
			listener.Close()
			return address
		}
	}
}

func port(address string) string { return address[strings.LastIndexByte(address, ':'):] }

// folder writes files into a new folder that other users can read, as nginx's workers must.
func folder(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := must(os.MkdirTemp("", "site"))
	t.Cleanup(func() { os.RemoveAll(dir) })
	check(t, os.Chmod(dir, 0o755))
	for name, text := range files {
		write(t, filepath.Join(dir, name), text)
	}
	return dir
}

func write(t testing.TB, name, text string) string {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(name), 0o755))
	check(t, os.WriteFile(name, []byte(text), 0o644))
	return name
}

func file(t testing.TB, name, text string) string {
	t.Helper()
	return write(t, filepath.Join(t.TempDir(), name), text)
}

// process is a server that runs until its test ends.
type process struct {
	address string
	pid     int
	output  func() string
	stop    func()
}

func launch(t testing.TB, cmd *exec.Cmd, addresses ...string) *process {
	t.Helper()
	log := must(os.Create(filepath.Join(t.TempDir(), "output")))
	defer log.Close()
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, &syscall.SysProcAttr{Setpgid: true}
	check(t, cmd.Start())
	ended := make(chan struct{})
	go func() { _ = cmd.Wait(); close(ended) }()
	p := &process{address: addresses[0], pid: cmd.Process.Pid, output: func() string { return string(must(os.ReadFile(log.Name()))) }}
	p.stop = sync.OnceFunc(func() { _ = syscall.Kill(-p.pid, syscall.SIGKILL); <-ended })
	t.Cleanup(p.stop)
	for _, address := range addresses {
		eventually(t, cmd.Path+" listen", func() bool {
			select {
			case <-ended:
				t.Fatalf("%s ended:\n%s", cmd.Path, p.output())
			default:
			}
			conn, err := net.Dial("tcp", address)
			return err == nil && conn.Close() == nil
		})
	}
	return p
}

func caddyCommand(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	cmd, home := exec.Command(binary, args...), t.TempDir()
	cmd.Env = append(os.Environ(), "XDG_DATA_HOME="+home, "XDG_CONFIG_HOME="+home)
	return cmd
}

// outcome is how a command ended.
type outcome struct {
	stdout, stderr string
	code           int
}

func finish(t testing.TB, cmd *exec.Cmd) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		check(t, err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// peakMB runs a command, which may have findings, and returns its peak memory.
// The figure in rusage would count this process's own at the fork.
func peakMB(t testing.TB, cmd *exec.Cmd) (peak int) {
	t.Helper()
	check(t, cmd.Start())
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid)) // it goes with the process
		if _, rest, ok := strings.Cut(string(status), "VmHWM:"); ok {
			peak = must(strconv.Atoi(strings.Fields(rest)[0])) >> 10
		}
		select {
		case err := <-ended:
			if cmd.ProcessState.ExitCode() != 1 {
				check(t, err)
			}
			return peak
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func canonical(t testing.TB, args ...string) outcome {
	t.Helper()
	return finish(t, caddyCommand(t, append([]string{"canonical"}, args...)...))
}

// canonicalJSON runs a command that must end with the given code.
func canonicalJSON[T any](t testing.TB, code int, args ...string) (result T) {
	t.Helper()
	o := canonical(t, append(args, "--format", "json")...)
	if err := json.Unmarshal([]byte(o.stdout), &result); err != nil || o.code != code {
		t.Fatalf("%v: exit %d, want %d; %v\n%.4000s\n%s", args, o.code, code, err, o.stdout, o.stderr)
	}
	return result
}

// finding is the documented shape, kept apart from the product's own type so that a rename fails here.
type finding struct {
	Code, Severity, URL, File, Message, Page string
	Line, Count                              int
	Examples                                 []struct{ URL, Page string }
}

type findings []finding

func (fs findings) with(code string) (found findings) {
	for _, f := range fs {
		if f.Code == code {
			found = append(found, f)
		}
	}
	return found
}

func (fs findings) String() string {
	var text strings.Builder
	for _, f := range fs {
		fmt.Fprintln(&text, f.Severity, f.Code, f.Line, f.URL, f.Page, f.Message, f.Examples)
	}
	return text.String()
}
