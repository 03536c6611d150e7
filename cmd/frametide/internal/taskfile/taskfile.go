// Package taskfile reads tasks and a world's settings from JSON or YAML, as people type them. It goes by the
// contract's descriptors, so a new field needs no change here. docs/command-line.md has the forms.
package taskfile

import (
	"fmt"
	"io"
	"strconv"

	"go.yaml.in/yaml/v3"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// The last two count what aliases repeat, each time.
const (
	mostBytes  = 2 << 20
	mostDepth  = 256
	mostValues = 1 << 18
)

// An Error is a mistake in the text.
type Error struct {
	Line    int
	Problem string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Problem) }

func mistake(line int, format string, args ...any) error {
	return &Error{Line: line, Problem: fmt.Sprintf(format, args...)}
}

// quote cuts what it repeats of the text to a length that fits a message.
func quote(text string) string {
	const mostRunes = 60
	if runes := []rune(text); len(runes) > mostRunes {
		text = string(runes[:mostRunes]) + "..."
	}
	return strconv.Quote(text)
}

// A File is the root tasks of one text.
type File struct {
	// Tasks has at least one. Each has an id, and no two tasks at any depth have the same.
	Tasks []*pb.TaskSpec
	lines lineIndex
}

// Read reads a task or a list of tasks, or several of those one after another.
// A mistake in the text is an [*Error].
func Read(r io.Reader) (*File, error) {
	text, err := readText(r)
	if err != nil {
		return nil, err
	}
	documents, err := parse(text)
	if err != nil {
		return nil, err
	}
	d := &decoder{lines: lineIndex{}, ids: map[uint64]int{}, mentioned: map[uint64]bool{}}
	file := &File{lines: d.lines}
	for _, document := range documents {
		for _, root := range roots(document) {
			task := &pb.TaskSpec{}
			if err := d.message(task.ProtoReflect(), root, "a task"); err != nil {
				return nil, err
			}
			file.Tasks = append(file.Tasks, task)
		}
	}
	if len(file.Tasks) == 0 {
		return nil, mistake(1, "there is no task; write one, such as 'delay: 1s'")
	}
	var free uint64
	for _, task := range file.Tasks {
		for task.Id == 0 {
			if free++; !d.mentioned[free] {
				task.Id = free
			}
		}
	}
	return file, nil
}

// roots also unwraps the {"task": ...} and {"tasks": [...]} that grpcurl is given.
func roots(document *yaml.Node) []*yaml.Node {
	if c := document.Content; document.Kind == yaml.MappingNode && len(c) == 2 && (c[0].Value == "task" || c[0].Value == "tasks") {
		document = c[1]
	}
	switch {
	case document.Kind == yaml.SequenceNode:
		return document.Content
	case isBlank(document):
		return nil
	}
	return []*yaml.Node{document}
}

// Line returns the line of a path below one of the roots, such as "when_all.tasks[1].delay",
// or of as much of the path as was written.
func (f *File) Line(root *pb.TaskSpec, path string) int { return f.lines.find(root, path) }
