package names_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/frametide/frametide/server/internal/names"
)

func list(t *testing.T, entries ...string) names.List {
	t.Helper()
	l, err := names.ParseWithPlayer("read", entries)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func TestMatching(t *testing.T) {
	for _, c := range []struct {
		entry, name string
		has, hasAll bool
	}{
		{"*", "", true, true},
		{"*", "any/thing", true, true},
		{"score", "score", true, false},
		{"score", "scores", false, false},
		{"score", "score/7", false, false},
		{"pos/", "pos/", true, true},
		{"pos/", "pos/7", true, true},
		{"pos/", "pos", false, false},
		{"pos/", "", false, false},
		{"pos/{player}", "pos/7", true, false},
		{"pos/{player}", "pos/70", false, false},
		{"pos/{player}", "pos/7/x", false, false},
		{"pos/{player}", "pos/{player}", false, false},
		{"bag/{player}/", "bag/7/ore", true, true},
		{"bag/{player}/", "bag/7", false, false},
		{"bag/{player}/", "bag/70/ore", false, false},
		{"bag/{player}/ore", "bag/7/ore", true, false},
	} {
		l := list(t, c.entry).For("7")
		if has, hasAll := l.Has(c.name), l.HasAll(c.name); has != c.has || hasAll != c.hasAll {
			t.Errorf("%q for player 7: Has(%q) is %v and HasAll %v; want %v and %v", c.entry, c.name, has, hasAll, c.has, c.hasAll)
		}
	}
	if unbound := list(t, "bag/{player}/"); unbound.Has("bag/") || unbound.HasAll("bag/") {
		t.Error("an entry with {player} matches though the list is nobody's")
	}
}

func TestMistakesAreRefusedWithTheRightSpelling(t *testing.T) {
	for entry, want := range map[string]string{
		"pos/*":                  `read[0] is "pos/*"; "*" stands only alone, and a prefix ends in a slash; write "pos/"`,
		"pos*":                   `write "pos/"`,
		"**":                     `write "*"`,
		"pos/{Player}":           `write "pos/{player}"`,
		"bag/{id}/":              `write "bag/{player}/"`,
		"pos/{player":            `write "pos/{player}"`,
		"pos/{{player}}":         `write "pos/{player}"`,
		" pos/":                  `write "pos/"`, //nolint:gocritic // The blank is the mistake.
		"":                       "give a name",
		"a{player}b":             "must follow a slash",
		"pos/{player}0":          "must follow a slash",
		"{player}/":              "must follow a slash",
		"a/{player}/{player}":    "only once",
		strings.Repeat("x", 257): "the limit is 256",
	} {
		if _, err := names.ParseWithPlayer("read", []string{entry}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", entry, err, want)
		}
	}
	if _, err := names.Parse("variables", []string{"pos/{player}"}); err == nil {
		t.Error("Parse took {player}")
	}
	if _, err := names.Parse("variables", slices.Repeat([]string{"x"}, names.MostEntries+1)); err == nil {
		t.Error("Parse took a list that is too long")
	}
}

func TestIDs(t *testing.T) {
	for id, valid := range map[string]bool{
		"7": true, "auth0|5f7c": true, "zoë@example.com": true, strings.Repeat("x", 128): true,
		"": false, "*": false, "7/": false, "a/b": false, "{player}": false, "a\n": false, "\xff": false, strings.Repeat("x", 129): false,
	} {
		if err := names.CheckID(id); (err == nil) != valid {
			t.Errorf("CheckID(%q) = %v", id, err)
		}
	}
}

// Every pair of short entries is compared with a search for a name that two players would share.
func TestCheckApartRefusesExactlyTheEntriesThatCollide(t *testing.T) {
	entries := []string{
		"a/{player}", "a/{player}/", "a/{player}/b", "a/{player}/b/", "a/{player}/b/a",
		"a/b/{player}", "a/b/{player}/", "a/b/{player}/a", "a/a/b/{player}", "b/{player}/", "a/{player}/a",
	}
	words := []string{"a", "b", "c"}
	all := slices.Clone(words)
	for i := 0; strings.Count(all[i], "/") < 4; i++ {
		for _, word := range words {
			all = append(all, all[i]+"/"+word)
		}
	}
	for _, first := range entries {
		for _, second := range entries {
			shared := false
			for _, one := range words {
				for _, other := range words {
					a, b := list(t, first).For(one), list(t, second).For(other)
					shared = shared || one != other && slices.ContainsFunc(all, func(name string) bool { return a.Has(name) && b.Has(name) })
				}
			}
			if err := names.CheckApart(list(t, first), list(t, second)); (err != nil) != shared {
				t.Errorf("%q and %q share a name: %v; CheckApart says %v", first, second, shared, err)
			}
		}
	}
}
