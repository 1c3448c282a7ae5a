package sitemapbuild

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"

	"github.com/klauspost/compress/gzip"
)

// stage is a hidden folder for files that are written and not yet in place.
type stage struct {
	aside, folder string
	madeFolder    bool
	ready         []string // the names of the finished files
	// saved gets the outcome of each one's way to the disk, for which only commit waits.
	saved []chan error
}

var stageName = regexp.MustCompile(`^\.sitemap-\d+$`)

// newStage also removes the stages of earlier runs that were killed.
func newStage(folder string) (*stage, error) {
	present, err := os.ReadDir(folder)
	s := &stage{folder: folder, madeFolder: errors.Is(err, os.ErrNotExist)}
	for _, old := range present {
		if old.IsDir() && stageName.MatchString(old.Name()) {
			_ = os.RemoveAll(filepath.Join(folder, old.Name()))
		}
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return nil, err
	}
	s.aside, err = os.MkdirTemp(folder, ".sitemap-")
	return s, err
}

// clear removes the stage, and the folder if that is new and stayed empty.
func (s *stage) clear() {
	_ = os.RemoveAll(s.aside)
	if s.madeFolder {
		_ = os.Remove(s.folder)
	}
}

// commit moves the files into place, and returns their paths.
func (s *stage) commit() (paths []string, err error) {
	for i, name := range s.ready {
		if err := <-s.saved[i]; err != nil {
			return nil, err
		}
		path := filepath.Join(s.folder, name)
		if info, err := os.Lstat(path); err == nil && info.IsDir() {
			return nil, fmt.Errorf("%s is a folder: move it away", path)
		}
		paths = append(paths, path)
	}
	for i, name := range s.ready {
		if err := os.Rename(filepath.Join(s.aside, name), paths[i]); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// stagedFile is a file with its packed copy. It is named when it is closed,
// since only then is it known whether it is the whole sitemap or a part.
type stagedFile struct {
	stage         *stage
	plain, packed *os.File
	buffer        *bufio.Writer
	toPacker      *io.PipeWriter
	packerDone    chan error
}

const bufferSize = 256 << 10

func (s *stage) create() (*stagedFile, error) {
	plain, err := os.Create(filepath.Join(s.aside, "unnamed"))
	if err != nil {
		return nil, err
	}
	packed, err := os.Create(plain.Name() + ".gz")
	if err != nil {
		return nil, errors.Join(err, plain.Close())
	}
	// Packing takes as long as all the rest, so it gets a core of its own.
	text, toPacker := io.Pipe()
	packerDone := make(chan error)
	go func() {
		err := pack(packed, text)
		_ = text.CloseWithError(err)
		packerDone <- err
	}()
	return &stagedFile{s, plain, packed, bufio.NewWriterSize(io.MultiWriter(toPacker, plain), bufferSize), toPacker, packerDone}, nil
}

func pack(file *os.File, text io.Reader) error {
	buffered := bufio.NewWriterSize(file, bufferSize)
	packer := gzip.NewWriter(buffered)
	_, err := io.CopyBuffer(packer, text, make([]byte, bufferSize))
	return cmp.Or(err, packer.Close(), buffered.Flush())
}

// write keeps its first error for closeAs.
func (f *stagedFile) write(text []byte) { _, _ = f.buffer.Write(text) }

func (f *stagedFile) closeAs(name string) error {
	writeErr := cmp.Or(f.buffer.Flush(), f.toPacker.Close())
	packErr := <-f.packerDone
	return cmp.Or(writeErr, packErr, f.stage.finish(f.packed, name+".gz"), f.stage.finish(f.plain, name))
}

func (s *stage) finish(file *os.File, name string) error {
	path := filepath.Join(s.aside, name)
	if err := cmp.Or(file.Close(), os.Rename(file.Name(), path)); err != nil {
		return err
	}
	saved := make(chan error, 1)
	s.ready, s.saved = append(s.ready, name), append(s.saved, saved)
	go func() { saved <- syncFile(path) }()
	return nil
}

func syncFile(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return cmp.Or(file.Sync(), file.Close())
}
