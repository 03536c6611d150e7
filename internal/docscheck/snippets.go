package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// sourceExtensions lists, by a block's language, the files that it may quote.
var sourceExtensions = map[string][]string{
	"csharp": {".cs"}, "cs": {".cs"}, "python": {".py"}, "py": {".py"}, "go": {".go"}, "gdscript": {".gd"},
	"ts": {".ts", ".mts"}, "typescript": {".ts", ".mts"}, "js": {".js", ".mjs", ".ts"}, "javascript": {".js", ".mjs", ".ts"},
	"html": {".html"}, "xml": {".csproj", ".props"}, "yaml": {".yaml", ".yml"}, "json": {".json"}, "toml": {".toml"}, "proto": {".proto"},
	"nginx": {".conf"},
}

var elision = regexp.MustCompile(`^(//|#) \.\.\.$`)

// isQuoted reports whether a source file has a block's lines. That file's own checks then cover the block.
func (c *checker) isQuoted(b block) bool {
	if b.fileName() != "" {
		_, b.text, _ = strings.Cut(b.text, "\n")
	}
	quote := trimmedLines(b.text)
	return slices.ContainsFunc(c.files, func(file string) bool {
		if !slices.Contains(sourceExtensions[b.language], path.Ext(file)) || strings.Contains(file, "testdata/") {
			return false
		}
		source, err := os.ReadFile(file)
		return err == nil && hasLines(trimmedLines(string(source)), quote)
	})
}

func trimmedLines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// hasLines reports whether source has the quote's lines together, but for where it elides.
func hasLines(source, quote []string) bool {
	for len(quote) > 0 {
		n := slices.IndexFunc(quote, elision.MatchString)
		if n < 0 {
			n = len(quote)
		}
		for len(source) >= n && !slices.Equal(source[:n], quote[:n]) {
			source = source[1:]
		}
		if len(source) < n {
			return false
		}
		source, quote = source[n:], quote[min(n+1, len(quote)):]
	}
	return true
}

// checkJSON wants each value to be some message of the contract.
func checkJSON(text string) error {
	decoder := json.NewDecoder(strings.NewReader(text))
	for {
		var value json.RawMessage
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		asRequest, known := protojson.Unmarshal(value, &pb.SessionRequest{}), false
		protoregistry.GlobalTypes.RangeMessages(func(message protoreflect.MessageType) bool {
			known = message.Descriptor().FullName().Parent() == "frametide.v1" && protojson.Unmarshal(value, message.New().Interface()) == nil
			return !known
		})
		if !known {
			return fmt.Errorf("%.60s is no message of the contract; as a SessionRequest: %w", value, asRequest)
		}
	}
}

func checkTask(text string) error {
	command := exec.Command("frametide", "run", "--dry-run", "-")
	command.Stdin = strings.NewReader(text)
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("this is neither a task nor a quote of a file: %s (%w)", strings.TrimSpace(string(output)), err)
	}
	return nil
}
