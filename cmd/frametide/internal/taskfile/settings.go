package taskfile

import (
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/frametide/frametide/cmd/frametide/internal/spelling"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// Settings are the part of a world's config that one text gives.
type Settings struct {
	Config *pb.WorldConfig
	// Warnings is as in a [File].
	Warnings []Error
	lines    lineIndex
}

// Line returns the line of a path in the config, such as "players.read[2]", or of as much of it as was written.
func (s *Settings) Line(path string) int { return s.lines.find(s.Config, path) }

// ReadRules reads a config's players. A mistake in the text is an [*Error].
func ReadRules(r io.Reader) (*Settings, error) {
	return readSettings(r, "players", "there are no rules; write some, such as 'read: [pos/]', or {} to allow nothing")
}

// ReadMaterials reads a config's materials. A mistake in the text is an [*Error].
func ReadMaterials(r io.Reader) (*Settings, error) {
	return readSettings(r, "materials", `there is no material; write a list, such as '- {id: 100, name: glass, color: "#e8f0ff40"}'`)
}

// readSettings reads one field of a config: its value alone, or under its name.
func readSettings(r io.Reader, name protoreflect.Name, ifEmpty string) (*Settings, error) {
	text, err := readText(r)
	if err != nil {
		return nil, err
	}
	documents, err := parseSettings(text)
	if err != nil {
		return nil, err
	}
	documents = slices.DeleteFunc(documents, isNull)
	if len(documents) == 0 {
		return nil, mistake(1, "%s", ifEmpty)
	} else if len(documents) > 1 {
		return nil, mistake(documents[1].Line, "a second document begins here; the file takes one")
	}
	value := documents[0]
	if c := value.Content; value.Kind == yaml.MappingNode && len(c) == 2 && spelling.Fold(c[0].Value) == string(name) {
		value = c[1]
	}
	d := &decoder{lines: lineIndex{}, isJSON: meantAsJSON.MatchString(relaxJSON(text))}
	settings := &Settings{Config: &pb.WorldConfig{}, lines: d.lines}
	config := settings.Config.ProtoReflect()
	field := config.Descriptor().Fields().ByName(name)
	err = d.field(config, field, value.Line, value)
	if err == nil && !config.Has(field) {
		err = mistake(value.Line, "%s", ifEmpty)
	}
	settings.Warnings = d.warnings
	return settings, err
}

// specialToYAML matches what settings often have, and YAML does not take for text unless it is in quotes:
// a placeholder in a flow list, a lone star, and a colour, which would begin a comment.
var specialToYAML = regexp.MustCompile(`/\{\w+\}|(?m)\*[ \t]*(?:[,\]}#]|$)|(?i)colou?r["']?:[ \t]+#[[:xdigit:]]{3,8}\b`)

// standIns matches, also as escapes, the private-use characters that hide those from YAML, which takes them for letters.
var standIns = regexp.MustCompile(`(?i)[\x{e000}-\x{e003}]|\\u(0000)?e00[0-3]`)

var restoreSpecials = strings.NewReplacer("\ue000", "{", "\ue001", "}", "\ue002", "*", "\ue003", "#")

// parseSettings is parse, but reads what specialToYAML matches as the text that it is meant to be.
func parseSettings(text string) ([]*yaml.Node, error) {
	documents, err := parseJSON(relaxJSON(text))
	if err == nil {
		return documents, nil
	} else if standIns.MatchString(text) {
		return parse(text)
	}
	documents, err = parse(specialToYAML.ReplaceAllStringFunc(text, hideSpecials))
	restore(documents)
	return documents, err
}

func hideSpecials(match string) string {
	switch match[0] {
	case '/':
		return "/\ue000" + match[2:len(match)-1] + "\ue001"
	case '*':
		return "\ue002" + match[1:]
	}
	return strings.Replace(match, "#", "\ue003", 1)
}

func restore(nodes []*yaml.Node) {
	for _, n := range nodes {
		n.Value = restoreSpecials.Replace(n.Value)
		restore(n.Content)
	}
}

// isLoneEntry reports whether a node in the place of a list of names is one name, and not several that lack their brackets.
func isLoneEntry(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && n.Value != "" && !strings.ContainsAny(n.Value, " ,;") && n.Value[0] != '-' && valueField(n) != "flag"
}

var roundedID = regexp.MustCompile(`^\d[.,]\d+[eE]\+\d+$`)

// checkEntry refuses slips in a list of names or ids, which the server would take for a name that matches nothing.
func checkEntry(n *yaml.Node) error {
	switch {
	case n.Kind != yaml.ScalarNode || n.Style != 0:
	case beginsWithLookalike(n.Value):
		return mistake(n.Line, "%s begins with a curly quote or a no-break space; use plain ones", quote(n.Value))
	case roundedID.MatchString(n.Value):
		return mistake(n.Line, "%s is an id that a spreadsheet has rounded; write all its digits", n.Value)
	case strings.ContainsAny(n.Value, ",;") || strings.Contains(n.Value, " -"):
		return mistake(n.Line, `%s looks like more than one item; start each on a line with "- ", or put this one in quotes`, quote(n.Value))
	}
	return nil
}

var (
	colorField = (&pb.Material{}).ProtoReflect().Descriptor().Fields().ByName("color")
	hexColor   = regexp.MustCompile(`^(?:#|0[xX])?((?:[[:xdigit:]]{2}){3,4})$`)
	shortColor = regexp.MustCompile(`^#[[:xdigit:]]{3,4}$`)
)

// color reads a colour as CSS writes it, in hexadecimal, or as the decimal number of the contract's JSON.
// One without an alpha is opaque.
func (d *decoder) color(n *yaml.Node) (protoreflect.Value, error) {
	text := strings.TrimSpace(n.Value)
	if shortColor.MatchString(text) {
		long := []rune{'#'}
		for _, digit := range text[1:] {
			long = append(long, digit, digit)
		}
		text = string(long)
	}
	hex := hexColor.FindStringSubmatch(text)
	number, notDecimal := strconv.ParseUint(text, 10, 32)
	switch {
	case notDecimal == nil && (hex == nil || d.isJSON && n.Style == 0):
	case notDecimal == nil:
		return protoreflect.Value{}, mistake(n.Line, `color: %s may be hexadecimal or decimal; write "#%[1]s", or "#%08x" if it is decimal`, text, number)
	case hex == nil:
		return protoreflect.Value{}, mistake(n.Line, "color: %s is not %s", quote(text), wanted(colorField))
	default:
		number, _ = strconv.ParseUint((hex[1] + "ff")[:8], 16, 32) // The pattern has checked the digits.
	}
	return protoreflect.ValueOfUint32(uint32(number)), nil
}
