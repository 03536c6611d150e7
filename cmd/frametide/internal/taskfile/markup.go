package taskfile

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// markup finds the text that YAML has taken for its own syntax: tags, anchors and comments. It reads the source,
// since the library keeps no trace of a lone "!", and attaches comments to whichever node is near.
type markup struct {
	lines    [][]rune
	anchored []*yaml.Node
	aliased  map[*yaml.Node]bool
}

var yamlLineEnd = regexp.MustCompile("[\n\u0085\u2028\u2029]")

// checkMarkup refuses unknown tags. It leaves an Anchor only on the nodes that no alias uses, and a LineComment only
// where the comment may have been meant as part of the text before it.
func checkMarkup(text string, documents []*yaml.Node) error {
	m := markup{aliased: map[*yaml.Node]bool{}}
	for _, line := range yamlLineEnd.Split(text, -1) {
		m.lines = append(m.lines, []rune(line))
	}
	err := m.walk(documents)
	for _, n := range m.anchored {
		if m.aliased[n] {
			n.Anchor = ""
		}
	}
	return err
}

func (m *markup) walk(nodes []*yaml.Node) error {
	for _, n := range nodes {
		if n.Kind == yaml.AliasNode {
			m.aliased[n.Alias] = true
			continue
		} else if n.Anchor != "" {
			m.anchored = append(m.anchored, n)
		}
		source := m.from(n)
		if err := checkTag(n, source); err != nil {
			return err
		}
		if n.Kind == yaml.ScalarNode && n.Value == "" && isBlock(n) && blockIndent.MatchString(head(source)) {
			return mistake(n.Line, "YAML takes %s for the start of a block of text, which is empty; compare with at_least or at_most, or put text in quotes", quote(head(source)))
		}
		n.LineComment = ""
		if length := len([]rune(n.Value)); n.Kind == yaml.ScalarNode && n.Style == 0 && length < len(source) {
			n.LineComment = strings.TrimSpace(hashtag.FindString(head(source[length:])))
		}
		if err := m.walk(n.Content); err != nil {
			return err
		}
	}
	return nil
}

func isBlock(n *yaml.Node) bool { return n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 }

// from returns the rest of the line on which a node begins.
func (m *markup) from(n *yaml.Node) []rune {
	if n.Line < 1 || n.Line > len(m.lines) || n.Column < 1 || n.Column > len(m.lines[n.Line-1]) {
		return nil
	}
	return m.lines[n.Line-1][n.Column-1:]
}

// head bounds what is read for each node, since one line may hold them all.
func head(source []rune) string {
	const mostRunes = 80
	return string(source[:min(len(source), mostRunes)])
}

var (
	// hashtag matches a comment such as "#1" or "#general". People put a space after a "#" that begins a real one.
	hashtag = regexp.MustCompile(`^[ \t]+#[^\s#]+`)
	// blockIndent matches the start of a block that gives its indentation, and so looks like a comparison.
	blockIndent = regexp.MustCompile(`^[>|][-+]?\d`)
	tagSyntax   = regexp.MustCompile(`^(?:&\S+\s+)?(![^\s,\]}]*)`)
	knownTags   = []string{"!!str", "!!int", "!!float", "!!bool", "!!binary", "!!null", "!!timestamp", "!!map", "!!seq", "!!merge"}
)

func checkTag(n *yaml.Node, source []rune) error {
	var tag string
	if n.Style&yaml.TaggedStyle != 0 {
		tag = n.Tag
	} else if len(source) > 0 && (source[0] == '!' || source[0] == '&') {
		if found := tagSyntax.FindStringSubmatch(head(source)); found != nil {
			tag = found[1]
		}
	}
	if tag == "" || slices.Contains(knownTags, tag) {
		return nil
	}
	return mistake(n.Line, `YAML takes %s for a tag, and drops it; put text that begins with "!" in quotes, and negate a condition with {variable: NAME, negate: true}`, quote(tag))
}
