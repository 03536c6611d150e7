package taskfile

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"
)

// parse returns the text's documents. JSON has a parser of its own, since the YAML library
// refuses some of it, such as an emoji written as two escapes.
func parse(text string) ([]*yaml.Node, error) {
	relaxed := relaxJSON(text)
	documents, jsonErr := parseJSON(relaxed)
	if jsonErr == nil {
		return documents, nil
	}
	documents, err := parseYAML(text)
	switch {
	case err == nil:
		return documents, checkMarkup(text, documents)
	case meantAsJSON.MatchString(relaxed):
		return nil, jsonErr
	}
	return nil, explainYAML(text, err)
}

var meantAsJSON = regexp.MustCompile(`^[\s\[]*\{\s*"`)

func parseYAML(text string) (documents []*yaml.Node, err error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		documents = append(documents, document.Content...)
	}
}

var (
	yamlErrorPrefix  = regexp.MustCompile(`^yaml: (line \d+: )?`)
	misplacedNoBreak = regexp.MustCompile(`^[ -]*(\w+:)?\x{a0}`)
)

// explainYAML finds the line by which the text goes wrong. The library names none, or
// the start of the enclosing block, and counts from 0 or from 1.
func explainYAML(text string, err error) error {
	lines := strings.SplitAfter(text, "\n")
	i := sort.Search(len(lines)-1, func(i int) bool {
		_, early := parseYAML(strings.Join(lines[:i+1], ""))
		return early != nil && early.Error() == err.Error()
	})
	problem := yamlErrorPrefix.ReplaceAllString(err.Error(), "")
	// YAML takes a no-break space for a letter, and goes wrong on some later line.
	if first := slices.IndexFunc(lines[:i+1], misplacedNoBreak.MatchString); first >= 0 {
		return mistake(first+1, "it has a no-break space, where YAML takes only a plain one")
	}
	indent := lines[i][:len(lines[i])-len(strings.TrimLeft(lines[i], " \t"))]
	switch has := func(words string) bool { return strings.Contains(problem, words) }; {
	case strings.Contains(indent, "\t"):
		problem = "it is indented with a tab; YAML takes only spaces"
	case has("max depth"):
		problem = tooDeep
	case has("mapping values are not allowed"):
		problem = `a ":" is out of place; check the indentation, put {} around fields that share a line, and quote text that has ": "`
	case has("expected key"), has("expected '-'"):
		problem += "; check the indentation"
	case has("unknown anchor"), has("alphabetic or numeric"), has("cannot start any token"), has("tag"),
		has("comment or line break"), has("not allowed in this context"):
		problem += "; put text that begins with one of * & ! @ % ` > | - ? in quotes"
		if strings.Contains(lines[i], "*") {
			problem += ", and write a prefix with no star, or as '' for all names"
		}
	case has("end of stream"):
		problem = "a quote is never closed"
	}
	return mistake(i+1, "%s", problem)
}

// isBlank reports whether nothing follows a key's colon.
func isBlank(n *yaml.Node) bool { return isNull(n) && n.Value == "" }

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == "!!null" }
