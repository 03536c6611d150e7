package tapefile

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/frametide/frametide/internal/tape"
)

// fixture is a Folder on a fake clock.
type fixture struct {
	*testing.T
	*Folder
	log bytes.Buffer
}

func withFolder(t *testing.T, config Config, test func(*fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{T: t}
		config.Path, config.Logger = cmp.Or(config.Path, filepath.Join(t.TempDir(), "new")), slog.New(slog.NewTextHandler(&f.log, nil))
		config.FileBytes, config.FolderBytes = cmp.Or(config.FileBytes, 1<<30), cmp.Or(config.FolderBytes, 1<<30)
		var err error
		f.Folder, err = OpenFolder(config)
		f.must(err)
		test(f)
		f.Close(time.Second)
		if running, unwritten := f.Running.Load(), f.unwrittenBytes.Load(); running != 0 || unwritten != 0 {
			t.Errorf("%d recordings and %d bytes are left", running, unwritten)
		}
	})
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) begin(world string) *Recording {
	return f.Begin(Header{World: world, Build: "test", Began: time.Now()})
}

// flush writes a block, and reports whether the recording took it.
func flush(r *Recording, entries []byte) bool {
	taken := r.Write(entries, tape.Check{})
	time.Sleep(flushAfter)
	synctest.Wait()
	return taken
}

func finish(r *Recording) {
	r.Finish()
	synctest.Wait()
}

func (f *fixture) paths() []string {
	paths, err := filepath.Glob(filepath.Join(f.config.Path, "*"))
	f.must(err)
	return paths
}

// only returns the one file that the folder has.
func (f *fixture) only() []byte {
	f.Helper()
	paths := f.paths()
	if len(paths) != 1 {
		f.Fatalf("the folder has %q", paths)
	}
	data, err := os.ReadFile(paths[0])
	f.must(err)
	return data
}

// wantCutShort checks the one file's number of blocks, and that it and the log have a reason.
func (f *fixture) wantCutShort(blocks int, reason string) {
	f.Helper()
	got, err := readAll(f.only())
	if end, ok := errors.AsType[*EndError](err); !ok || !strings.Contains(end.Reason, reason) || len(got) != blocks {
		f.Errorf("the file has %d blocks and then %v; want %d and %q", len(got), err, blocks, reason)
	}
	if log := f.log.String(); strings.Count(log, "level=WARN") != 1 || !strings.Contains(log, reason) || f.CutShort.Load() != 1 {
		f.Errorf("%d were cut short, and the log is\n%s", f.CutShort.Load(), log)
	}
}

// noise does not compress.
func noise(sizeBytes int) []byte {
	data := make([]byte, sizeBytes)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func TestEntriesAreInTheFileWithinASecond(t *testing.T) {
	withFolder(t, Config{}, func(f *fixture) {
		r, entries, check := f.begin("arena"), bytes.Repeat([]byte("entry"), 1000), tape.Check{Frame: 7, Digest: 9}
		r.Write(entries, check)
		time.Sleep(time.Second)
		blocks, err := readAll(f.only())
		if _, open := errors.AsType[*EndError](err); !open || len(blocks) != 1 || !bytes.Equal(blocks[0], check.Append(entries)) {
			f.Errorf("the open file has %d blocks and then %v", len(blocks), err)
		}
		finish(r)
		_, err = readAll(f.only())
		if _, early := errors.AsType[*EndError](err); early || !errors.Is(err, io.EOF) || len(f.only()) > len(entries)/10 {
			f.Errorf("the finished file has %d bytes, and ends with %v", len(f.only()), err)
		}
	})
}

func TestAnyWorldGetsAPrivateFileOfItsOwnInTheFolder(t *testing.T) {
	withFolder(t, Config{}, func(f *fixture) {
		worlds := []string{"../up", "..", "/etc/x", `a\b:c`, "-rf", "a b\n\x00$(x)", "é", "è", "same", "same", strings.Repeat("w", 300)}
		for _, world := range worlds {
			r := f.begin(world)
			r.Write([]byte("entry"), tape.Check{})
			finish(r)
		}
		var names, headers []string
		for _, path := range append(f.paths(), f.config.Path) {
			info, err := os.Stat(path)
			f.must(err)
			if runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
				f.Errorf("%s has the mode %v", path, info.Mode())
			}
			if !info.IsDir() {
				data, err := os.ReadFile(path)
				f.must(err)
				r, err := NewReader(bytes.NewReader(data))
				f.must(err)
				name, _, _ := strings.Cut(info.Name(), "-20000101T000000.00")
				names, headers = append(names, name), append(headers, r.Header.World)
			}
		}
		want := []string{"_.", "_._up", "__", "__", "_etc_x", "_rf", "a_b____x_", "a_b_c", "same", "same", strings.Repeat("w", 128)}
		slices.Sort(names)
		slices.Sort(headers)
		slices.Sort(worlds)
		if !slices.Equal(names, want) || !slices.Equal(headers, worlds) {
			f.Errorf("the files are %q, of the worlds %q", names, headers)
		}
	})
}

func TestAFileStaysWithinItsLimit(t *testing.T) {
	withFolder(t, Config{FileBytes: 10_000}, func(f *fixture) {
		r := f.begin("arena")
		for range 5 {
			flush(r, noise(3000))
		}
		f.wantCutShort(3, "max-record-file-bytes")
		if flush(r, noise(1)) || len(f.only()) > 10_000 {
			f.Errorf("the recording goes on, with %d bytes", len(f.only()))
		}
	})
}

func TestAFolderStaysWithinItsLimitUntilRoomIsMade(t *testing.T) {
	path := t.TempDir()
	old := filepath.Join(path, "old"+extension)
	if err := os.WriteFile(old, noise(10_000), 0o600); err != nil {
		t.Fatal(err)
	}
	withFolder(t, Config{Path: path, FolderBytes: 20_000}, func(f *fixture) {
		r := f.begin("arena")
		for range 5 {
			flush(r, noise(3000))
		}
		f.must(os.Remove(old))
		f.wantCutShort(3, "max-record-folder-bytes")
		r = f.begin("later")
		flush(r, noise(8000))
		finish(r)
		if len(f.paths()) != 2 || f.CutShort.Load() != 1 {
			f.Errorf("the folder has %q, and the log\n%s", f.paths(), &f.log)
		}
	})
}

func TestAnotherServersFilesCountWithinAMinute(t *testing.T) {
	withFolder(t, Config{FolderBytes: 20_000}, func(f *fixture) {
		r, theirs := f.begin("arena"), filepath.Join(f.config.Path, "theirs"+extension)
		flush(r, noise(5000))
		f.must(os.WriteFile(theirs, noise(15_000), 0o600))
		time.Sleep(time.Minute)
		flush(r, noise(100))
		f.must(os.Remove(theirs))
		f.wantCutShort(1, "max-record-folder-bytes")
	})
}

// faultyFile has a function decide how many bytes of each write get through.
type faultyFile struct {
	*os.File
	allow func(sizeBytes int) (int, error)
}

func (f faultyFile) WriteAt(data []byte, offset int64) (int, error) {
	allowed, fault := f.allow(len(data))
	size, err := f.File.WriteAt(data[:allowed], offset)
	return size, errors.Join(fault, err)
}

func faulty(allow func(sizeBytes int) (int, error)) Config {
	return Config{Create: func(path string) (File, error) {
		file, err := os.Create(path)
		return faultyFile{file, allow}, err
	}}
}

func TestAFullDiskLeavesASoundFile(t *testing.T) {
	withFolder(t, faulty(func(size int) (int, error) {
		if size > 5000 {
			return 1000, syscall.ENOSPC
		}
		return size, nil
	}), func(f *fixture) {
		r := f.begin("arena")
		flush(r, noise(100))
		flush(r, noise(6000))
		if flush(r, noise(100)) {
			f.Error("the recording goes on")
		}
		f.wantCutShort(1, syscall.ENOSPC.Error())
	})
}

// If a call waited for the disk, these tests would deadlock.
func withHungDisk(t *testing.T, test func(f *fixture, mend func())) {
	var mended chan struct{}
	withFolder(t, faulty(func(size int) (int, error) {
		<-mended
		return size, nil
	}), func(f *fixture) {
		mended = make(chan struct{})
		test(f, func() {
			close(mended)
			synctest.Wait()
		})
	})
}

func TestAHungDiskEndsTheRecordingThatOutrunsIt(t *testing.T) {
	withHungDisk(t, func(f *fixture, mend func()) {
		r, taken, piece := f.begin("arena"), 0, make([]byte, 1<<20)
		for taken < 1000 && flush(r, piece) {
			taken++
		}
		if taken != mostUnwrittenBytes>>20 || !strings.Contains(f.log.String(), diskTooSlow) {
			f.Errorf("it took %d MiB, and the log is\n%s", taken, &f.log)
		}
		mend()
		f.wantCutShort(2, diskTooSlow)
	})
}

func TestWorldsThatComeAndGoHoldBoundedMemoryWhileTheDiskHangs(t *testing.T) {
	withHungDisk(t, func(f *fixture, mend func()) {
		piece := make([]byte, 8<<20)
		for range 40 {
			r := f.begin("arena")
			r.Write(piece, tape.Check{})
			finish(r)
		}
		if held, inUse := f.unwrittenBytes.Load(), len(f.paths()); held > 2*mostUnwrittenBytes+writerBytes || inUse != cap(f.lanes) {
			f.Errorf("%d bytes and %d files wait for the disk", held, inUse)
		}
		f.Close(time.Second)
		if !strings.Contains(f.log.String(), "the ends of some recordings are lost") {
			f.Errorf("the log is\n%s", &f.log)
		}
		mend()
	})
}

func TestAFolderThatCannotBeMadeIsRefused(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := OpenFolder(Config{Path: file}); err == nil || !strings.Contains(err.Error(), file) {
		t.Errorf("got %v", err)
	}
}
