package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strings"

	"github.com/frametide/frametide/cmd/frametide/internal/taskfile"
)

// taskSource is the tasks of a run, and the file that they came from, if any.
type taskSource struct {
	*taskfile.File
	path string
}

// prefix begins a message about the source.
func (s taskSource) prefix() string {
	if s.path == "" {
		return ""
	}
	return s.path + ": "
}

// warn prints what may not be read as it was meant.
func (s taskSource) warn(stderr io.Writer) {
	warnOfText(stderr, s.prefix(), s.Warnings)
	_, err := taskfile.Read(strings.NewReader(s.path))
	if err == nil {
		warn(stderr, fmt.Sprintf("%q is both a task and a file, and the file is run; write ./%[1]s for the file, or [%[1]s] for the task", s.path))
	}
}

// pathSyntax matches what cannot be a task: it has a dot or a slash, and no field.
var pathSyntax = regexp.MustCompile(`^([A-Za-z]:[\\/])?[^:{\[\n]*[./\\][^:{\[\n]*$`)

func readTasks(ctx context.Context, args []string, stdin io.Reader) (taskSource, error) {
	return interruptible(ctx, func() (source taskSource, err error) {
		source.File, source.path, err = readArgument(args, stdin)
		if err != nil {
			err = fmt.Errorf("%s%w", source.prefix(), err)
		}
		return source, err
	})
}

// interruptible lets Ctrl-C abandon a read of a terminal or a pipe, which cannot be cancelled.
func interruptible[T any](ctx context.Context, read func() (T, error)) (none T, _ error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, errors.New("interrupted")
	}
}

func readArgument(args []string, stdin io.Reader) (tasks *taskfile.File, path string, err error) {
	if len(args) == 0 && isDevice(stdin) {
		return nil, "", errors.New("run needs a task, as in: frametide run 'delay: 1s'")
	}
	if len(args) == 0 || args[0] == "-" {
		tasks, err = taskfile.Read(stdin)
		return tasks, "", err
	}
	if info, err := os.Stat(args[0]); (err != nil || info.IsDir()) && !pathSyntax.MatchString(args[0]) {
		tasks, err = taskfile.Read(strings.NewReader(args[0]))
		return tasks, "", err
	}
	file, err := os.Open(args[0])
	if err == nil {
		defer file.Close()
		tasks, err = taskfile.Read(file)
	}
	if named, ok := errors.AsType[*fs.PathError](err); ok {
		err = named.Err // The prefix has the path.
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w; if it is meant as a task, that has a colon, as in 'delay: 1s'", err)
	}
	return tasks, args[0], err
}

// isDevice reports whether input is a terminal, or the null device.
func isDevice(input io.Reader) bool {
	file, ok := input.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&fs.ModeCharDevice != 0
}
