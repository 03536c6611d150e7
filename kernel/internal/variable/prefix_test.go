package variable

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestPrefixTreeFindsExactlyThePrefixesOfAName(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	randomName := func() string {
		name := make([]byte, random.IntN(7))
		for i := range name {
			name[i] = "ab"[random.IntN(2)]
		}
		return string(name)
	}
	var (
		tree    prefixTree
		watched []string
	)
	for range 5000 {
		if prefix := randomName(); !slices.Contains(watched, prefix) {
			tree.insert(prefix).group = &group{prefix: prefix}
			watched = append(watched, prefix)
		}
		for len(watched) > random.IntN(30) {
			tree.remove(watched[0])
			watched = watched[1:]
		}
		name := randomName()
		var got []string
		for at := &tree; at != nil; at = at.toward(name) {
			if at.group != nil {
				got = append(got, at.group.prefix)
			}
		}
		want := slices.DeleteFunc(slices.Sorted(slices.Values(watched)), func(p string) bool { return !strings.HasPrefix(name, p) })
		if !slices.Equal(got, want) {
			t.Fatalf("%q has the prefixes %q, want %q", name, got, want)
		}
		if len(watched) == 0 && len(tree.children) > 0 {
			t.Fatalf("an empty tree keeps %d nodes", len(tree.children))
		}
	}
}
