// Package output writes the files that commands make, so that a failure leaves
// the old file whole.
package output

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// Check returns an error if name is a folder, or lies in one that does not
// exist. A command calls it before long work whose result would be lost.
func Check(name string) error {
	if name == "" {
		return nil
	}
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder: name a file", name)
	}
	if info, err := os.Stat(filepath.Dir(name)); err != nil || !info.IsDir() {
		return fmt.Errorf("cannot write %s: the folder %s does not exist", name, filepath.Dir(name))
	}
	return nil
}

// WriteFile gives the named file what write writes. The bytes go to a new file
// beside it, which takes its place and its permissions only once it is complete.
// A symbolic link is followed, and a device or pipe is written to directly.
func WriteFile(name string, write func(io.Writer) error) error {
	if err := replace(name, write); err != nil {
		return fmt.Errorf("cannot write %s: %w", name, err)
	}
	return nil
}

func replace(name string, write func(io.Writer) error) error {
	old, err := os.Stat(name)
	exists := err == nil
	if exists && !old.Mode().IsRegular() {
		device, err := os.OpenFile(name, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(fill(device, write), device.Close())
	}
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	// Unlike os.CreateTemp, this lets the umask decide who may read a new file.
	aside := filepath.Join(filepath.Dir(name), ".canonical-"+rand.Text())
	file, err := os.OpenFile(aside, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer os.Remove(aside)
	if exists {
		_ = file.Chmod(old.Mode().Perm()) // some file systems have no permissions
	}
	if err := errors.Join(fill(file, write), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(aside, name)
}

func fill(file io.Writer, write func(io.Writer) error) error {
	buffered := bufio.NewWriterSize(file, 64<<10)
	if err := write(buffered); err != nil {
		return err
	}
	return buffered.Flush()
}
