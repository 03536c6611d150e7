package assets

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/text/unicode/norm"

	"github.com/frametide/frametide/kernel"
)

// readsAtOnce bounds the reads of a Folder that are under way, and so its open files, for all its worlds.
const readsAtOnce = 8

// Folder is the files that owners may load. Nothing outside it can be reached, by dots,
// absolute paths or links. It is safe for concurrent use, and a nil Folder has no files.
type Folder struct {
	root    *os.Root
	reading chan struct{}
}

// OpenFolder opens a folder of assets.
func OpenFolder(path string) (*Folder, error) {
	root, err := os.OpenRoot(path)
	if err != nil {
		return nil, fmt.Errorf("asset folder: %w", err)
	}
	return &Folder{root: root, reading: make(chan struct{}, readsAtOnce)}, nil
}

// Close releases the folder. Loads that are still running fail.
func (f *Folder) Close() error {
	if f == nil {
		return nil
	}
	return f.root.Close()
}

// File names a file of a Folder, which need not exist.
type File struct {
	folder *Folder
	path   string
}

// File returns the file at a path that is relative to the folder, with forward slashes.
func (f *Folder) File(path string) File { return File{f, path} }

const mostPathBytes = 4096

// Check returns what is wrong with the path itself, or nil. It does not touch the disk.
func (f File) Check() *kernel.Problem {
	switch {
	case f.path == "":
		return f.problem(kernel.ReasonInvalid, "is empty; give a path within the asset folder")
	case len(f.path) > mostPathBytes || strings.ContainsRune(f.path, 0):
		return f.problem(kernel.ReasonInvalid, fmt.Sprint("is no path: it has a NUL, or more than ", mostPathBytes, " bytes"))
	case strings.ContainsRune(f.path, '\\'):
		return f.problem(kernel.ReasonInvalid, "has a backslash; use forward slashes")
	case !filepath.IsLocal(filepath.FromSlash(f.path)):
		return f.problem(kernel.ReasonInvalid, "leaves the asset folder; give a path within it, not an absolute one")
	case f.folder == nil:
		return f.problem(kernel.ReasonWrongState, "cannot be loaded: this server has no asset folder; start it with --assets")
	}
	return nil
}

// Path is the path that the file was asked for by.
func (f File) Path() string { return f.path }

func (f File) problem(reason kernel.Reason, message string) *kernel.Problem {
	return &kernel.Problem{Reason: reason, Field: "path", Message: fmt.Sprintf("%.200q %s", f.path, message)}
}

// ReadAll returns the whole file, unless it has more than limitBytes.
func (f File) ReadAll(limitBytes int, limitName string) ([]byte, *kernel.Problem) {
	return f.ReadCharged(context.Background(), nil, limitBytes, limitName)
}

// ReadCharged is ReadAll that stops when ctx ends, and reserves the file's size from an account, if
// given one, before it allocates. If it succeeds the caller must release len(data).
func (f File) ReadCharged(ctx context.Context, account kernel.Account, limitBytes int, limitName string) (data []byte, problem *kernel.Problem) {
	info, _, problem := f.read(ctx, 0, nil, func(int64) ([]byte, *kernel.Problem) { return nil, nil })
	if problem != nil {
		return nil, problem
	}
	if info.Size() > int64(limitBytes) {
		return nil, f.problem(kernel.ReasonLimit, fmt.Sprintf("has %d bytes; the limit is %d (%s)", info.Size(), limitBytes, limitName))
	}
	size := int(info.Size())
	if account != nil {
		if refusal := account.Reserve(size); refusal != nil {
			return nil, refusal
		}
		defer func() {
			if problem != nil {
				account.Release(size)
			}
		}()
	}
	data = make([]byte, size)
	// A piece at a time, so that it can stop, and so that other reads pass it.
	for at := 0; at < size; at += pieceBytes {
		part := data[at:min(at+pieceBytes, size)]
		_, _, problem = f.read(ctx, int64(at), info, func(int64) ([]byte, *kernel.Problem) { return part, nil })
		if problem != nil {
			return nil, problem
		}
	}
	return data, nil
}

// allocator returns the buffer for a read, given how many bytes of the file are left.
type allocator func(restBytes int64) ([]byte, *kernel.Problem)

// read fills a buffer from an offset, as far as the file goes. It fails if the file is no longer
// the one that an earlier read saw, or if ctx ends before the folder has room for another read.
//
// Opening the file for each piece costs little beside the reading. In return a load holds no
// descriptor while it waits for its client, and notices a file that is replaced.
func (f File) read(ctx context.Context, offset int64, seen fs.FileInfo, allocate allocator) (info fs.FileInfo, data []byte, problem *kernel.Problem) {
	select {
	case f.folder.reading <- struct{}{}:
		defer func() { <-f.folder.reading }()
	case <-ctx.Done():
	}
	if err := ctx.Err(); err != nil {
		return nil, nil, f.explain(err)
	}

	file, err := f.open()
	if seen != nil && errors.Is(err, fs.ErrNotExist) {
		return nil, nil, f.changed()
	} else if err != nil {
		return nil, nil, f.explain(err)
	}
	defer file.Close()
	if seen == nil {
		if seen, err = file.Stat(); err != nil {
			return nil, nil, f.explain(err)
		}
		switch {
		case seen.IsDir():
			return nil, nil, f.problem(kernel.ReasonInvalid, "is a folder; give the path of a file")
		case !seen.Mode().IsRegular():
			return nil, nil, f.problem(kernel.ReasonInvalid, "is not a regular file")
		}
	}
	if rest := seen.Size() - offset; rest > 0 {
		data, problem = allocate(rest)
		if problem != nil {
			return nil, nil, problem
		}
		data = data[:min(int64(len(data)), rest)]
	}
	_, readErr := file.ReadAt(data, offset)
	// After the read, so that no byte of a later version is ever delivered.
	switch info, err = file.Stat(); {
	case err != nil:
		return nil, nil, f.explain(err)
	case !os.SameFile(info, seen) || info.Size() != seen.Size() || !info.ModTime().Equal(seen.ModTime()) || errors.Is(readErr, io.EOF):
		return nil, nil, f.changed()
	case readErr != nil:
		return nil, nil, f.explain(readErr)
	}
	return info, data, nil
}

func (f File) open() (*os.File, error) {
	// Without O_NONBLOCK, opening a named pipe would wait for a writer.
	const flags = os.O_RDONLY | syscall.O_NONBLOCK
	file, err := f.folder.root.OpenFile(filepath.FromSlash(f.path), flags, 0)
	if errors.Is(err, fs.ErrNotExist) {
		if stored := f.respelled(); stored != f.path {
			return f.folder.root.OpenFile(filepath.FromSlash(stored), flags, 0)
		}
	}
	return file, err
}

// respelled returns the path with each name in the Unicode form that the disk has it in.
// People type é as one code point, and a Mac may store it as two.
func (f File) respelled() string {
	names := strings.Split(f.path, "/")
	for i, name := range names {
		forms := []string{name, norm.NFD.String(name), norm.NFC.String(name)}
		if forms[1] != forms[2] && !slices.ContainsFunc(forms, func(form string) bool {
			names[i] = form
			_, err := f.folder.root.Lstat(filepath.FromSlash(strings.Join(names[:i+1], "/")))
			return err == nil
		}) {
			return f.path
		}
	}
	return strings.Join(names, "/")
}

func (f File) changed() *kernel.Problem {
	return f.problem(kernel.ReasonStorage, "changed while it was being read; load it again from the start")
}

// explain words an error without the folder's own path, which is no client's business.
func (f File) explain(err error) *kernel.Problem {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG):
		return f.problem(kernel.ReasonNotFound, "is not in the asset folder")
	case errors.Is(err, fs.ErrPermission):
		return f.problem(kernel.ReasonDenied, "may not be read by the server")
	case strings.Contains(err.Error(), "escapes"): // os does not export this error.
		return f.problem(kernel.ReasonDenied, "leaves the asset folder through a link, or through one that is absolute")
	}
	return f.problem(kernel.ReasonStorage, "cannot be read: "+err.Error())
}
