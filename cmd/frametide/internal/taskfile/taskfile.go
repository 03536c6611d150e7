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
	mostValues = 1 << 20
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
	// Tasks has at least one. No two tasks at any depth have the same id.
	Tasks []*pb.TaskSpec
	// Warnings has the first few things that may not have been meant as they were read.
	Warnings  []Error
	lines     lineIndex
	mentioned map[uint64]bool
}

// ErrNoTask is the mistake of a text that has only comments and blank lines.
var ErrNoTask = mistake(1, "there is no task; write one, such as 'delay: 1s'")

// Read reads a task or a list of tasks, or several of those one after another.
// It gives each root an id. A mistake in the text is an [*Error].
func Read(r io.Reader) (*File, error) {
	file, err := ReadUnnumbered(r)
	if err != nil {
		return nil, err
	}
	var id uint64
	for _, task := range file.Tasks {
		if task.Id == 0 {
			id = file.unusedID(id)
			task.Id, file.mentioned[id] = id, true
		}
	}
	return file, nil
}

// SpareID returns an id that no task has or refers to.
func (f *File) SpareID() uint64 { return f.unusedID(0) }

func (f *File) unusedID(after uint64) uint64 {
	for f.mentioned[after+1] {
		after++
	}
	return after + 1
}

// ReadUnnumbered is Read, but leaves the roots without the ids that the text does not give.
func ReadUnnumbered(r io.Reader) (*File, error) {
	text, err := readText(r)
	if err != nil {
		return nil, err
	}
	documents, err := parse(text)
	if err != nil {
		return nil, err
	}
	d := &decoder{lines: lineIndex{}, ids: map[uint64]int{}, mentioned: map[uint64]bool{}, isJSON: meantAsJSON.MatchString(relaxJSON(text))}
	file := &File{lines: d.lines, mentioned: d.mentioned}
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
		return nil, ErrNoTask
	}
	file.Warnings = d.warnings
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
