package taskfile

import (
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// relaxJSON blanks out comments and trailing commas, and leaves all else on its line.
func relaxJSON(text string) string {
	out, comma := []byte(text), -1
	blank := func(from int, closer string) (last int) {
		end := len(text)
		if at := strings.Index(text[from+2:], closer); at >= 0 {
			end = from + 2 + at + len(closer)
		}
		for i := from; i < end; i++ {
			if out[i] != '\n' {
				out[i] = ' '
			}
		}
		return end - 1
	}
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == ' ' || c == '\t' || c == '\n':
		case strings.HasPrefix(text[i:], "//"):
			i = blank(i, "\n")
		case strings.HasPrefix(text[i:], "/*"):
			i = blank(i, "*/")
		case c == ',':
			comma = i
		case (c == '}' || c == ']') && comma >= 0:
			out[comma], comma = ' ', -1
		case c == '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
			comma = -1
		default:
			comma = -1
		}
	}
	return string(out)
}

// jsonParser builds the nodes that the YAML library would, so that one decoder serves both.
type jsonParser struct {
	text    string
	tokens  *json.Decoder
	counted int // the offset up to which line has been counted
	line    int
}

func parseJSON(text string) (documents []*yaml.Node, err error) {
	count, err := countJSON(text)
	if err != nil {
		return nil, err
	}
	p := &jsonParser{text: text, tokens: json.NewDecoder(strings.NewReader(text)), line: 1}
	p.tokens.UseNumber()
	for range count {
		document, err := p.value()
		if err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
	return documents, nil
}

// countJSON checks the syntax and the depth, which reading by tokens does not.
func countJSON(text string) (values int, err error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	for ; ; values++ {
		err := decoder.Decode(new(json.RawMessage))
		if errors.Is(err, io.EOF) {
			return values, nil
		} else if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			at := min(max(int(syntax.Offset)-1, 0), len(text))
			if rest := text[at:]; strings.HasPrefix(rest, "NaN") || strings.HasPrefix(rest, "Infinity") {
				return 0, mistake(lineAt(text, at), "a number must be finite; JSON has no NaN or Infinity")
			}
			return 0, mistake(lineAt(text, at), "%v", syntax)
		} else if err != nil {
			return 0, mistake(lineAt(text, len(strings.TrimRight(text, " \t\n"))), "the text ends before every bracket and quote is closed")
		}
	}
}

func (p *jsonParser) value() (*yaml.Node, error) {
	token, err := p.tokens.Token()
	if err != nil {
		return nil, err
	}
	end := int(p.tokens.InputOffset())
	p.line, p.counted = p.line+strings.Count(p.text[p.counted:end], "\n"), end
	n := &yaml.Node{Kind: yaml.ScalarNode, Line: p.line}
	switch token := token.(type) {
	case string:
		n.Tag, n.Value, n.Style = "!!str", token, yaml.DoubleQuotedStyle
	case json.Number:
		n.Tag, n.Value = "!!float", string(token)
	case bool:
		n.Tag, n.Value = "!!bool", strconv.FormatBool(token)
	case nil:
		n.Tag, n.Value = "!!null", "null"
	case json.Delim:
		if n.Kind = yaml.SequenceNode; token == '{' {
			n.Kind = yaml.MappingNode
		}
		for p.tokens.More() {
			child, err := p.value()
			if err != nil {
				return nil, err
			}
			n.Content = append(n.Content, child)
		}
		_, err = p.tokens.Token()
	}
	return n, err
}
