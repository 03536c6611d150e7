package variable

import (
	"bytes"
	"slices"
	"strings"
)

// prefixTree is a radix tree of the watched prefixes. Finding those of a name costs no more than
// the name's length, whatever else is watched. The zero value is the root of an empty tree.
type prefixTree struct {
	prefix string
	group  *group // nil at the root or a fork, if nobody watches that prefix
	// edges[i] is the byte that follows prefix in children[i].
	edges    []byte
	children []*prefixTree
}

// toward returns the child whose prefix name has, or nil.
func (t *prefixTree) toward(name string) *prefixTree {
	known := len(t.prefix)
	if len(t.edges) == 0 || len(name) == known {
		return nil
	}
	if i := bytes.IndexByte(t.edges, name[known]); i >= 0 && strings.HasPrefix(name[known:], t.children[i].prefix[known:]) {
		return t.children[i]
	}
	return nil
}

// insert returns the tree's node for a prefix, making it if need be.
func (t *prefixTree) insert(prefix string) *prefixTree {
	for len(t.prefix) < len(prefix) {
		i := bytes.IndexByte(t.edges, prefix[len(t.prefix)])
		if i < 0 {
			leaf := &prefixTree{prefix: prefix}
			t.adopt(leaf)
			return leaf
		}
		child, common := t.children[i], len(t.prefix)
		for common < min(len(prefix), len(child.prefix)) && prefix[common] == child.prefix[common] {
			common++
		}
		if common < len(child.prefix) {
			t.children[i] = &prefixTree{prefix: prefix[:common]}
			t.children[i].adopt(child)
		}
		t = t.children[i]
	}
	return t
}

func (t *prefixTree) adopt(child *prefixTree) {
	t.edges, t.children = append(t.edges, child.prefix[len(t.prefix)]), append(t.children, child)
}

// remove drops the group of a prefix that is in the tree, and the nodes that only it needed.
func (t *prefixTree) remove(prefix string) {
	if len(t.prefix) == len(prefix) {
		t.group = nil
		return
	}
	i := bytes.IndexByte(t.edges, prefix[len(t.prefix)])
	child := t.children[i]
	child.remove(prefix)
	switch {
	case child.group != nil:
	case len(child.children) == 1:
		t.children[i] = child.children[0]
	case len(child.children) == 0:
		t.edges, t.children = slices.Delete(t.edges, i, i+1), slices.Delete(t.children, i, i+1)
	}
}

func (t *prefixTree) each(visit func(*group)) {
	if t.group != nil {
		visit(t.group)
	}
	for _, child := range t.children {
		child.each(visit)
	}
}
