package taskfile

import (
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/frametide/frametide/cmd/frametide/internal/spelling"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// This file looks for what can be read, but probably not as it was meant. What hardly anyone would mean is
// a mistake, and the rest is a warning.

const mostWarnings = 10

func (d *decoder) warn(line int, format string, args ...any) {
	warning := Error{Line: line, Problem: fmt.Sprintf(format, args...)}
	if len(d.warnings) < mostWarnings && !slices.Contains(d.warnings, warning) {
		d.warnings = append(d.warnings, warning)
	}
}

// freeText has the string fields that are not matched against a name.
var freeText = []protoreflect.Name{"name", "fail", "error", "text", "json", "path"}

func useOf(field protoreflect.FieldDescriptor) spelling.Use {
	switch parent := field.Parent().Name(); {
	case parent == "Condition":
		return spelling.Tested
	case parent == "Listen":
		return spelling.Topics
	case strings.HasSuffix(string(field.Name()), "prefix"):
		return spelling.Prefix
	}
	return spelling.Exact
}

// doubtString checks the value of a string field. Quotes make a mistake a warning, and !!str silences both.
func (d *decoder) doubtString(field protoreflect.FieldDescriptor, n *yaml.Node, label string) error {
	switch {
	case n.Style&yaml.TaggedStyle != 0:
		return nil
	case slices.Contains(freeText, field.Name()):
		d.doubtText(n)
		return nil
	}
	d.doubtHashtag(n)
	// The server checks the stars in a world's rules, where one alone has a meaning.
	if field.Parent().Name() == "PlayerRules" && strings.Contains(n.Value, "*") {
		return nil
	}
	doubt := spelling.Check(n.Value, useOf(field))
	if doubt.Grave && n.Style == 0 {
		return mistake(n.Line, "%s: %s %s; if that is the name, put it in quotes", label, quote(n.Value), doubt.Problem)
	} else if doubt.Problem != "" {
		d.warn(n.Line, "%s: %s %s", label, quote(n.Value), doubt.Problem)
	}
	return nil
}

func (d *decoder) doubtHashtag(n *yaml.Node) {
	if n.LineComment != "" {
		d.warn(n.Line, `%s begins a comment, so the text is %s; put it all in quotes, or a space after the "#"`, quote(n.LineComment), quote(n.Value))
	}
}

// doubtText checks text that may be anything, and so only if it has no quotes.
func (d *decoder) doubtText(n *yaml.Node) {
	d.doubtHashtag(n)
	switch {
	case n.Style != 0:
	case strings.IndexAny(n.Value, spelling.CurlyQuotes) == 0:
		d.warn(n.Line, "the curly quotes of %s are part of the text; use straight ones", quote(n.Value))
	case strings.TrimSpace(n.Value) != n.Value:
		d.warn(n.Line, "the space around %s is not a plain one, so it is part of the text", quote(n.Value))
	case strings.Contains(n.Value, " //") || strings.Contains(n.Value, " /*"):
		d.warn(n.Line, `all of %s is text; a comment begins with " #"`, quote(n.Value))
	}
}

var (
	// nearNumber matches numbers as other languages and countries write them, and those that are too large.
	nearNumber = regexp.MustCompile(`(?i)^[-+−–]?(\p{Nd}+([,.' \x{a0}\x{202f}]\p{Nd}{3})*([,.]\p{Nd}+)?(e[-+]?\d+)?[fdln%]?|0x[[:xdigit:]]+|nan|inf(inity)?|∞)[,;]?$`)
	nearFlag   = regexp.MustCompile(`(?i)^(true|false)[,;.]?$`)
	// spelledOut matches digits whose spelling matters, as in a code or a telephone number.
	spelledOut = regexp.MustCompile(`^(0\d+|\+\d{7,})$`)
)

// doubtKind checks a scalar whose look decides whether it is a number, a flag or text.
func (d *decoder) doubtKind(n *yaml.Node) {
	switch kind := valueField(n); {
	case n.Style != 0:
	case kind == "number" && spelledOut.MatchString(n.Value):
		d.warn(n.Line, "%s is read as the number %s; to keep it as it is written, put it in quotes", n.Value, formatNumber(n.Value))
	case kind == "text" && nearNumber.MatchString(n.Value):
		d.warn(n.Line, "%s is read as text; write a finite number as in -1234.5, or put text in quotes", quote(n.Value))
	case kind == "text" && nearFlag.MatchString(n.Value):
		d.warn(n.Line, "%s is read as text; write true or false alone, or put text in quotes", quote(n.Value))
	}
}

// doubtDouble checks a finite number that is to be held in a double.
func (d *decoder) doubtDouble(n *yaml.Node) error {
	const mostExact, mostDigits = 1 << 53, 17
	text := strings.TrimSpace(n.Value)
	exact := parseNumber(text)
	nearest, _ := exact.Float64()
	isLarge := math.Abs(nearest) > mostExact || exact.IsInt() && exact.Num().CmpAbs(big.NewInt(mostExact)) > 0
	if !isLarge && nearest != 0 && len(text) <= mostDigits {
		return nil
	}
	// Programs print a double in its shortest form, which reads back as the same double.
	shortest := strconv.FormatFloat(nearest, 'g', -1, 64)
	isKept := exact.Cmp(parseNumber(shortest)) == 0 || exact.Cmp(new(big.Rat).SetFloat64(nearest)) == 0
	mantissa, _, hasExponent := strings.Cut(strings.ToLower(text), "e")
	const idAdvice = "numbers are doubles, which tell whole numbers apart only up to 9007199254740992; put an id in quotes"
	switch inDigits := isLarge && (!hasExponent || strings.Contains(mantissa, "x")); {
	case nearest == 0 && exact.Sign() != 0:
		return mistake(n.Line, "%s is too small for a double, and would be 0", quote(text))
	case inDigits && !isKept:
		return mistake(n.Line, "%s would be rounded to %.0f: %s", quote(text), nearest, idAdvice)
	case inDigits:
		d.warn(n.Line, "%s equals its neighbours: %s", quote(text), idAdvice)
	case !isKept && (isLarge || len(strings.Trim(strings.ReplaceAll(mantissa, ".", ""), "+-0")) > mostDigits):
		d.warn(n.Line, "%s is rounded to %s, the nearest double; to keep every digit, put it in quotes", quote(text), shortest)
	}
	return nil
}

// doubtOmissions checks for fields whose default is seldom meant. given has the line of each field that was written,
// even as null. Programs leave zeros out of JSON, so there a missing number is no mistake.
func (d *decoder) doubtOmissions(m protoreflect.Message, given map[protoreflect.FieldDescriptor]int, line int) error {
	has := func(name protoreflect.Name) bool { return given[m.Descriptor().Fields().ByName(name)] != 0 }
	isSet := func(name protoreflect.Name) bool {
		return d.lines[place{message: m.Interface(), field: m.Descriptor().Fields().ByName(name).Number()}] != 0
	}
	switch message := m.Interface().(type) {
	case *pb.AddVariable:
		const problem = "add has no amount, so it would add 0; write {variable: NAME, amount: 1}"
		if !isSet("amount") && !d.isJSON {
			return mistake(line, problem)
		} else if !isSet("amount") {
			d.warn(line, problem)
		}
	case *pb.SetVariable:
		if !has("value") && !d.isJSON {
			d.warn(line, "there is no value, so %s is removed; give one, or write value: null to remove it", quote(message.GetVariable()))
		}
	case *pb.Condition:
		if message.GetTest() == nil && (has("equal_to") || has("at_least") || has("at_most")) {
			d.warn(line, "null leaves the test out, so this holds when %s is true; to test for no value, write negate: true alone", quote(message.GetVariable()))
		}
	case *pb.Fill:
		if !isSet("cube") && (has("cube") || !d.isJSON) {
			d.warn(line, "this fill has no cube, so it fills with air; give one, or write cube: 0")
		} else if !isSet("min") && !d.isJSON {
			d.warn(line, "this fill has no min, so it begins at the origin; give one, such as [0, 0, 0]")
		}
	}
	return nil
}
