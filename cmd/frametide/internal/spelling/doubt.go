package spelling

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/frametide/frametide/cmd/frametide/internal/visible"
)

// Use is what a name is for.
type Use uint8

const (
	// Exact is a name that is matched whole: a variable, a method, a topic, a key, a scope or a world.
	Exact Use = iota
	// Tested is the variable of a condition.
	Tested
	// Prefix matches every name that begins with it.
	Prefix
	// Topics is one topic or, if it ends in a slash, a prefix.
	Topics
	// Entry is an item of a world's rules or saved variables. The server checks its stars and placeholders.
	Entry
	// PlayerID is chosen by a sign-in service, so signs such as |, + and = are ordinary in it.
	PlayerID
)

// A Doubt says why a name is probably not the one that was meant. The kernel takes any text for a name,
// so such a slip would otherwise wait for good.
type Doubt struct {
	// Problem follows the name in a message. It is empty if there is no doubt.
	Problem string
	// Grave says that hardly anyone would mean this name.
	Grave bool
}

// Check looks in a name for a comment, an expression, a pattern, or characters that look like others.
func Check(name string, use Use) Doubt {
	checks := []func(string, Use) Doubt{checkCharacters, checkComment, checkExpression, checkPattern, checkList, checkUnexpanded, checkGaps, checkLookalikes}
	if use == PlayerID {
		checks = []func(string, Use) Doubt{checkCharacters, checkComment, checkIDList, checkUnexpanded, checkLookalikes}
	}
	for _, check := range checks {
		if doubt := check(name, use); doubt.Problem != "" {
			return doubt
		}
	}
	return Doubt{}
}

// CurlyQuotes are what word processors put in place of straight quotes.
const CurlyQuotes = "“”‘’„‚‟‛«»‹›″′´「」"

func checkCharacters(name string, _ Use) Doubt {
	var plain strings.Builder
	for piece, safe := range visible.Pieces(name) {
		const ideographicSpace, blankBraille = "\u3000", "\u2800"
		if strings.TrimSpace(piece) == "" && piece != ideographicSpace || piece == blankBraille {
			plain.WriteByte(' ')
		} else if safe {
			plain.WriteString(piece)
		}
	}
	meant := strings.Trim(plain.String(), " "+CurlyQuotes+"\"'`")
	switch trimmed := strings.TrimSpace(name); {
	case strings.IndexAny(trimmed, CurlyQuotes) == 0:
		return Doubt{fmt.Sprintf("has curly quotes, which become part of the name; write %q", meant), true}
	case strings.HasSuffix(trimmed, "”") && !strings.Contains(trimmed, "“"), strings.HasSuffix(trimmed, `"`) && strings.Count(trimmed, `"`) == 1,
		strings.IndexAny(trimmed, "\"'`") == 0 && len(trimmed) > 1 && trimmed[0] == trimmed[len(trimmed)-1]:
		return Doubt{fmt.Sprintf("has quotes that are part of the name; write %q", meant), false}
	case strings.ContainsAny(name, "\u00a0\u202f"):
		return Doubt{fmt.Sprintf("has a no-break space; write %q", meant), true}
	case trimmed != name:
		return Doubt{fmt.Sprintf("begins or ends with white space; write %q", meant), true}
	case plain.String() != name:
		return Doubt{fmt.Sprintf("has an invisible character; write %q", meant), true}
	}
	return Doubt{}
}

// comment matches the start of another language's comment, after some text.
var comment = regexp.MustCompile(`\s(//|/\*|--\s|;\s|<!--)|\w(//|#)\s|\w/\*.*\*/|;\s*$`)

func checkComment(name string, _ Use) Doubt {
	found := comment.FindStringIndex(name)
	if found == nil {
		return Doubt{}
	}
	meant := name[:found[0]+strings.IndexAny(name[found[0]:], " \t\n\f\r/;#")]
	return Doubt{fmt.Sprintf(`would take in a comment or a semicolon; a comment begins with " #", so write %q`, meant), true}
}

var (
	comparison = regexp.MustCompile(`^(.+?)\s*(>=|<=|=>|=<|<>|~=|===?|!==?|≥|≤|≠|[<>=]|\sis not\s|\sis\s)\s*(.+)$`)
	negation   = regexp.MustCompile(`^(?:[!¬]\s*|(?i:not)\s+)(.+)$`)
	// wordTest matches the tests of shells, query languages and this one, and a name in brackets or after a sign.
	wordTest   = regexp.MustCompile(`(?i)\s-?(eq|ne|[gl][te]|[gl]te|equals?|equal[_ ]to|at[_ ](least|most)|exists|changed|true|false)(\s|$)|^[~-]\pL|^\(.*\)$`)
	logic      = regexp.MustCompile(`&&|\|\||\s(?i:and|or|[&|])\s`)
	arithmetic = regexp.MustCompile(`\s[-+*/%]\s|(\+\+|--|[-+*/]=.*)$|\w\(.*\)$|^[\pL_]+\+\d+$`)

	testsByOperator = map[string]string{
		">=": "at_least: %s", "≥": "at_least: %s", "<=": "at_most: %s", "≤": "at_most: %s",
		"=>": "at_least: %s", "=<": "at_most: %s", ">": "at_least: %s", "<": "at_most: %s",
		"=": "equal_to: %s", "==": "equal_to: %s", "===": "equal_to: %s", "is": "equal_to: %s",
		"!=": "equal_to: %s, negate: true", "!==": "equal_to: %s, negate: true", "≠": "equal_to: %s, negate: true",
		"<>": "equal_to: %s, negate: true", "~=": "equal_to: %s, negate: true", "is not": "equal_to: %s, negate: true",
	}
)

func checkExpression(name string, use Use) Doubt {
	const cause = "is read as one name, not as an expression"
	compared, negated := comparison.FindStringSubmatch(name), negation.FindStringSubmatch(name)
	switch tested := use == Tested; {
	case logic.MatchString(name):
		return Doubt{cause + "; give each name a task of its own, under when_all or when_any", tested && strings.ContainsAny(name, "&|")}
	case compared != nil && tested:
		operator := strings.TrimSpace(compared[2])
		// Names such as "cell/x=3" and "door is open" are in use.
		grave := !strings.HasPrefix(operator, "is") && (len(operator) > 1 || strings.Contains(name, " "))
		return Doubt{cause + "; write " + asCondition(compared[1], operator, compared[3]), grave}
	case negated != nil && tested:
		return Doubt{fmt.Sprintf("%s; write {variable: %s, negate: true}", cause, negated[1]), true}
	case tested && wordTest.MatchString(name):
		return Doubt{cause + "; write the test as a field, as in {variable: NAME, at_least: 10}", false}
	case compared != nil, negated != nil, arithmetic.MatchString(name):
		return Doubt{cause + "; give the name alone, and a value or a test in a field of its own", false}
	}
	return Doubt{}
}

// list matches names with a separator between them, but not "pos/-3,4" or "auth0|123".
var list = regexp.MustCompile(`[,;] |,$|\S/ \S|[\pL/][,;]\pL|^[\pL_/]+([|&+][\pL_/]+)+$`)

func checkList(name string, _ Use) Doubt {
	if list.MatchString(name) {
		return Doubt{"is read as one name, separators included; give each name by itself", false}
	}
	return Doubt{}
}

// checkIDList doubts "ann,bob", but not a directory's name for one person, such as "CN=ann,OU=staff".
func checkIDList(id string, _ Use) Doubt {
	if strings.ContainsAny(id, ",;") && !strings.Contains(id, "=") {
		return Doubt{"is read as one id, separators included; give each id by itself", false}
	}
	return Doubt{}
}

var (
	// Unexpanded matches a variable of a shell or a template.
	Unexpanded  = regexp.MustCompile(`\$[{(A-Za-z_]|\{\{.*\}\}|%[A-Za-z_]+%`)
	placeholder = regexp.MustCompile(`\{\w*\}|<\w+>|/:\pL|%[sdv]$`)
	doubleSlash = regexp.MustCompile(`[^:]//`)
)

func checkUnexpanded(name string, _ Use) Doubt {
	if Unexpanded.MatchString(name) {
		return Doubt{"has a placeholder that nothing has filled in; a shell does so only outside single quotes", false}
	}
	return Doubt{}
}

// checkGaps looks for the place of a part that was never filled in.
func checkGaps(name string, use Use) Doubt {
	switch {
	case use != Entry && placeholder.MatchString(name):
		return Doubt{"has a placeholder that nothing fills in; only a world's rules take {player}", false}
	case doubleSlash.MatchString(name):
		return Doubt{`has two slashes in a row, as from an unset variable; a comment begins with " #"`, false}
	case strings.HasSuffix(name, "/") && (use == Exact || use == Tested):
		return Doubt{"ends in a slash, but is read as one name; only watch, inspect and listen take a prefix", false}
	}
	return Doubt{}
}

// asCondition spells a comparison as a task's condition. The opposite bound with negate would not do for
// a strict one, since that also holds while the variable has no value.
func asCondition(variable, operator, operand string) string {
	var caveat string
	if step := map[string]int{">": 1, "<": -1}[operator]; step != 0 {
		caveat = ", which also holds at the bound"
		if whole, err := strconv.Atoi(operand); err == nil {
			operand, caveat = strconv.Itoa(whole+step), " for a whole number"
		}
	}
	return fmt.Sprintf("{variable: %s, "+testsByOperator[operator]+"}%s", variable, operand, caveat)
}

// wildcard matches those of shells, regular expressions, SQL and message brokers.
var wildcard = regexp.MustCompile(`\.?\*|\.\+|\?|\[.*-.*\]|\{.*,.*\}|%$|\$$|^\^|/[#+>](/|$)|/\.\.\.$`)

func checkPattern(name string, use Use) Doubt {
	found := wildcard.FindStringIndex(name)
	if found == nil || use == Entry && strings.Contains(name, "*") {
		return Doubt{}
	}
	before, grave := name[:found[0]], strings.Contains(name, "*")
	switch name[found[0]] {
	case '/':
		before += "/"
	case '^':
		before = strings.TrimRight(name[1:], ".*")
	}
	switch use {
	case Prefix:
		return Doubt{fmt.Sprintf("is a prefix, not a pattern, so it needs no wildcard; write %q", before), grave}
	case Topics, Entry:
		before = before[:strings.LastIndex(before, "/")+1]
		if before == "" {
			return Doubt{`is not a pattern; only a name that ends in a slash, such as "chat/", matches others`, grave}
		}
		return Doubt{fmt.Sprintf("is not a pattern; a name that ends in a slash matches all below it, so write %q", before), grave}
	default:
		if !grave && !strings.HasSuffix(before, "/") {
			return Doubt{} // "ready?" and "cost$" are names.
		}
		return Doubt{"is read as one name, not as a pattern; only watch, inspect and listen take a prefix", false}
	}
}

var (
	punctuation = strings.NewReplacer("‐", "-", "‑", "-", "‒", "-", "–", "-", "—", "-", "−", "-", "∕", "/", "⁄", "/", "’", "'")
	mixedWord   = regexp.MustCompile(`[A-Za-z]\p{Cyrillic}|\p{Cyrillic}[A-Za-z]|[A-Za-z][οινΟΑΒΕΗΙΚΜΝΡΤΧ]|[οΟΑΒΕΗΙΚΜΝΡΤΧ][A-Za-z]`)
)

func checkLookalikes(name string, _ Use) Doubt {
	ascii := punctuation.Replace(norm.NFKC.String(name))
	switch {
	case ascii != name && !strings.ContainsFunc(ascii, func(r rune) bool { return r > unicode.MaxASCII }):
		return Doubt{fmt.Sprintf("has a character that only looks like the one on a keyboard; write %q", ascii), false}
	case mixedWord.MatchString(name):
		return Doubt{fmt.Sprintf("mixes alphabets in one word, as %+q shows; type it again", name), false}
	case !norm.NFC.IsNormalString(name):
		return Doubt{fmt.Sprintf("has an accent apart from its letter, which a typed name does not match; write %q", norm.NFC.String(name)), false}
	}
	return Doubt{}
}
