package input

import (
	"fmt"
	"io"
	"os"
)

// Spool lets standard input and pipes be read a second time, from temporary
// files. The zero value is ready.
type Spool struct {
	files   []*os.File
	waiting map[string][]*os.File // by name, in the order of recording
}

// Record returns a reader of source that copies what it reads, unless the name is a regular file's.
func (s *Spool) Record(name string, source io.Reader) (io.Reader, error) {
	if info, err := os.Stat(name); name != "-" && err == nil && info.Mode().IsRegular() {
		return source, nil
	}
	file, err := os.CreateTemp("", "canonical-")
	if err != nil {
		return nil, fmt.Errorf("cannot keep a copy of %s to read it twice: %w", name, err)
	}
	// Where an open file can lose its name, not even Ctrl-C leaves the copy behind.
	_ = os.Remove(file.Name())
	if s.waiting == nil {
		s.waiting = map[string][]*os.File{}
	}
	s.files, s.waiting[name] = append(s.files, file), append(s.waiting[name], file)
	return io.TeeReader(source, file), nil
}

// Reopen returns the next copy of that name from its start, or else opens the file.
func (s *Spool) Reopen(name string) (*os.File, error) {
	copies := s.waiting[name]
	if len(copies) == 0 {
		return os.Open(name)
	}
	s.waiting[name] = copies[1:]
	_, err := copies[0].Seek(0, io.SeekStart)
	return copies[0], err
}

// Close removes the copies.
func (s *Spool) Close() {
	for _, file := range s.files {
		file.Close()
		_ = os.Remove(file.Name())
	}
}
