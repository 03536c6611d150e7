package tapefile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/zstd"
)

// Config describes a Folder.
type Config struct {
	Path string
	// FileBytes bounds one recording, and FolderBytes all that are in the folder.
	FileBytes, FolderBytes int64
	Logger                 *slog.Logger
	// Create, if set, takes the place of making a new file, so that a test can stage a slow or full disk.
	Create func(path string) (File, error)
}

// File is what a recording needs of an *os.File.
type File interface {
	io.WriterAt
	io.Closer
	Truncate(size int64) error
}

// Folder writes recordings. It never deletes one. Any goroutine may call it.
type Folder struct {
	// Running counts the recordings that are being made, and CutShort those that ended before their worlds.
	Running, CutShort atomic.Int64

	config     Config
	compressor *zstd.Encoder
	writers    sync.WaitGroup
	// lanes bounds the writers that use the disk at once, since each holds a thread while it hangs.
	lanes chan struct{}
	// unwrittenBytes is the memory of the entries that wait for the disk.
	unwrittenBytes atomic.Int64
	usedBytes      atomic.Int64

	// mu is held while the folder is measured, so only the writers take it.
	mu sync.Mutex
	// open has the bytes that each unfinished file has claimed, by name.
	open     map[string]int64
	measured time.Time
}

// OpenFolder makes the folder if need be, and checks that it can be written to.
func OpenFolder(config Config) (*Folder, error) {
	if config.Create == nil {
		config.Create = func(path string) (File, error) { return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600) }
	}
	compressor, err := newCompressor()
	if err != nil {
		return nil, err
	}
	f := &Folder{config: config, compressor: compressor, lanes: make(chan struct{}, 4), open: map[string]int64{}}
	err = probe(config.Path)
	if err == nil {
		err = f.measure()
	}
	if err != nil {
		return nil, fmt.Errorf("the folder for recordings cannot be used: %w", err)
	}
	return f, nil
}

func probe(path string) error {
	err := os.MkdirAll(path, 0o700)
	if err != nil {
		return err
	}
	file, err := os.CreateTemp(path, ".probe-")
	if err != nil {
		return err
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

func (f *Folder) inLane(use func() error) error {
	f.lanes <- struct{}{}
	defer func() { <-f.lanes }()
	return use()
}

// UsedBytes is the size of the folder's recordings, as far as it is known.
func (f *Folder) UsedBytes() int64 { return f.usedBytes.Load() }

// leastFileBytes is what any file takes on a disk. Counting it bounds the number of files.
const leastFileBytes = 4 << 10

const measureEvery = time.Minute

func (f *Folder) measure() error {
	f.measured = time.Now()
	entries, err := os.ReadDir(f.config.Path)
	if err != nil {
		return err
	}
	var total int64
	for _, claimed := range f.open {
		total += claimed
	}
	for _, entry := range entries {
		if _, isOpen := f.open[entry.Name()]; isOpen || !strings.HasSuffix(entry.Name(), extension) {
			continue
		}
		if info, err := entry.Info(); err == nil { // Otherwise it has just been removed.
			total += max(info.Size(), leastFileBytes)
		}
	}
	f.usedBytes.Store(total)
	return nil
}

// claim makes room for a file to have this size, or returns the limit that forbids it.
func (f *Folder) claim(name string, sizeBytes int64) error {
	if sizeBytes > f.config.FileBytes {
		return fmt.Errorf("the file is full; the limit is %d (max-record-file-bytes)", f.config.FileBytes)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	growth := max(sizeBytes, leastFileBytes) - f.open[name]
	fits := func() bool { return f.usedBytes.Load()+growth <= f.config.FolderBytes }
	if age := time.Since(f.measured); age >= measureEvery || age >= flushAfter && !fits() {
		_ = f.measure() // Others may have removed files, or added some. If that cannot be found out, the old total stands.
	}
	if !fits() {
		return fmt.Errorf("the folder is full; the limit is %d (max-record-folder-bytes)", f.config.FolderBytes)
	}
	f.open[name] += growth
	f.usedBytes.Add(growth)
	return nil
}

// release is for a file that is finished, or else was never made.
func (f *Folder) release(name string, exists bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !exists {
		f.usedBytes.Add(-f.open[name])
	}
	delete(f.open, name)
}

// create makes a file that has claimed so many bytes, with a name such as arena-20260131T235959.123Z.ftrec.
func (f *Folder) create(header Header, sizeBytes int64) (_ File, name string, err error) {
	const attempts = 1000
	for later := range attempts {
		began := header.Began.Add(time.Duration(later) * time.Millisecond).UTC()
		name = safeName(header.World) + began.Format("-20060102T150405.000Z") + extension
		var file File
		file, err = f.createNamed(name, sizeBytes)
		if !errors.Is(err, fs.ErrExist) {
			return file, name, err
		}
	}
	return nil, "", err
}

func (f *Folder) createNamed(name string, sizeBytes int64) (File, error) {
	f.mu.Lock()
	_, taken := f.open[name]
	if !taken {
		f.open[name] = 0
	}
	f.mu.Unlock()
	if taken {
		return nil, fs.ErrExist
	}
	var file File
	err := f.claim(name, sizeBytes)
	if err == nil {
		file, err = f.config.Create(filepath.Join(f.config.Path, name))
	}
	if err != nil {
		f.release(name, false)
		return nil, err
	}
	return file, nil
}

// safeName keeps what is harmless in a file's name on any system, and in a shell.
func safeName(world string) string {
	const mostBytes = 128
	name := []byte(world[:min(len(world), mostBytes)])
	for i, b := range name {
		if isWord := 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9'; !isWord && (i == 0 || b != '-' && b != '.') {
			name[i] = '_'
		}
	}
	return string(name)
}

// Close waits for the recordings, which must all have been finished, to be written. It gives up on a disk that takes
// longer than patience. It takes a nil Folder too.
func (f *Folder) Close(patience time.Duration) {
	if f == nil {
		return
	}
	written := make(chan struct{})
	go func() {
		f.writers.Wait()
		close(written)
	}()
	select {
	case <-written:
	case <-time.After(patience):
		f.config.Logger.Warn("the ends of some recordings are lost, because the disk is too slow", "folder", f.config.Path)
	}
}
