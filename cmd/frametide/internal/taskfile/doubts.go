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
	"github.com/frametide/frametide/cmd/frametide/internal/visible"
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
	case parent == "PlayerRules" && field.Name() == "allowed":
		return spelling.PlayerID
	case parent == "PlayerRules" && field.IsList():
		return spelling.Entry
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
	doubt := spelling.Check(n.Value, useOf(field))
	isAddress := field.Name() == "method" || field.Name() == "topic"
	if doubt.Problem == "" && isAddress && n.Style == 0 && strings.Contains(n.Value, " ") {
		doubt.Problem = "is read as one name; a value goes in a field of its own, and a name with a space in quotes"
	}
	if doubt.Grave && n.Style == 0 {
		return mistake(n.Line, "%s: %s %s; if that is the name, put it in quotes", label, quote(n.Value), doubt.Problem)
	} else if doubt.Problem != "" {
		d.warn(n.Line, "%s: %s %s", label, quote(n.Value), doubt.Problem)
	}
	return nil
}

func (d *decoder) doubtHashtag(n *yaml.Node) {
	if n.LineComment != "" && n.Value == "" {
		d.warn(n.Line, "%s begins a comment, so nothing follows the colon; put it in quotes", quote(n.LineComment))
	} else if n.LineComment != "" {
		d.warn(n.Line, `%s begins a comment, so the text is %s; put it all in quotes, or a space after the "#"`, quote(n.LineComment), quote(n.Value))
	}
}

// escapedPath matches what YAML makes of a Windows path such as "C:\temp".
var escapedPath = regexp.MustCompile(`^[A-Z]:[\x00-\x1f]\S`)

// doubtText checks text that may be anything, and so mostly trusts what is in quotes.
func (d *decoder) doubtText(n *yaml.Node) {
	d.doubtHashtag(n)
	switch {
	case n.Style == yaml.DoubleQuotedStyle && !d.isJSON && escapedPath.MatchString(n.Value):
		d.warn(n.Line, "in double quotes a backslash begins an escape, so %s has a control character; use single quotes", quote(n.Value))
	case n.Style != 0:
	case strings.IndexAny(n.Value, spelling.CurlyQuotes) == 0:
		d.warn(n.Line, "the curly quotes of %s are part of the text; use straight ones", quote(n.Value))
	case strings.TrimSpace(n.Value) != n.Value:
		d.warn(n.Line, "the space around %s is not a plain one, so it is part of the text", quote(n.Value))
	case strings.Contains(n.Value, " //") || strings.Contains(n.Value, " /*"):
		d.warn(n.Line, `all of %s is text; a comment begins with " #"`, quote(n.Value))
	case hasInvisible(n.Value):
		d.warn(n.Line, "%s has an invisible character or a no-break space, which is part of the text", quote(n.Value))
	case spelling.Unexpanded.MatchString(n.Value):
		d.warn(n.Line, "nothing has filled in the placeholder of %s; a shell does so only outside single quotes", quote(n.Value))
	}
}

func hasInvisible(text string) bool {
	for piece, safe := range visible.Pieces(text) {
		if !safe && piece != "\n" && piece != "\t" || piece == "\u00a0" {
			return true
		}
	}
	return false
}

var (
	// nearNumber matches numbers as other languages and countries write them, and those that are too large.
	nearNumber = regexp.MustCompile(`(?i)^[-+−–]?(\p{Nd}+([,.' \x{a0}\x{202f}]\p{Nd}{3})*([,.]\p{Nd}+)?(e[-+]?\d+)?[fdln%]?|0x[[:xdigit:]]+|nan|inf(inity)?|∞)[,;]?$`)
	nearFlag   = regexp.MustCompile(`(?i)^(true|false)[,;.]?$`)
	// otherWords has what other languages, and older YAML, read as a flag or as no value.
	otherWords = regexp.MustCompile(`^((?i:yes|no|on|off|nil|undefined)|None)$`)
	// nearExpression matches a comparison with a number, and a sum.
	nearExpression = regexp.MustCompile(`^([<>=≥≤≠]=?\s*-?[\d.]+|[\w/.]+( [-+*/] |[+*])[\d.]+|\+\+|[-+]= ?[\d.]+)$`)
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
	case kind == "text" && otherWords.MatchString(n.Value):
		d.warn(n.Line, "%s is read as text, which counts as true; write true, false or null, or put text in quotes", quote(n.Value))
	case kind == "text" && nearExpression.MatchString(n.Value):
		d.warn(n.Line, "%s is read as text, not as an expression; use at_least, at_most or add, or put text in quotes", quote(n.Value))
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
