// Package names matches the names of variables, topics and methods against the lists in a world's config.
// An entry is a name or, if it ends in a slash, all names that begin with it. "*" is every name, and
// {player} stands for a player's id.
package names

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The bounds of a list. Matching is a linear search, and every Welcome and report repeats the list.
const (
	MostEntries    = 64
	MostEntryBytes = 256
)

const (
	everything  = "*"
	placeholder = "{player}"
)

// List is a checked list of entries. It never changes, and its zero value matches nothing.
type List struct {
	entries  []string
	patterns []pattern
}

// pattern is an entry, cut at its placeholder if it has one.
type pattern struct {
	head, tail string
	hasPlayer  bool
	isPrefix   bool
}

// Parse checks a list that may not use {player}. Its error begins with field.
func Parse(field string, entries []string) (List, error) { return parse(field, entries, false) }

// ParseWithPlayer checks a list that may use {player}. Its error begins with field.
func ParseWithPlayer(field string, entries []string) (List, error) {
	return parse(field, entries, true)
}

func parse(field string, entries []string, withPlayer bool) (List, error) {
	if len(entries) > MostEntries {
		return List{}, fmt.Errorf("%s has %d entries; the limit is %d, and one that ends in a slash covers many names", field, len(entries), MostEntries)
	}
	list := List{entries: slices.Clone(entries)}
	for i, entry := range entries {
		if err := checkEntry(entry, withPlayer); err != nil {
			return List{}, fmt.Errorf("%s[%d] is %.64q; %w", field, i, entry, err)
		}
		p := pattern{isPrefix: true}
		if entry != everything {
			p.head, p.tail, p.hasPlayer = strings.Cut(entry, placeholder)
			p.isPrefix = strings.HasSuffix(entry, "/")
		}
		list.patterns = append(list.patterns, p)
	}
	return list, nil
}

func checkEntry(entry string, withPlayer bool) error {
	head, tail, hasPlayer := strings.Cut(entry, placeholder)
	switch {
	case entry == everything:
		return nil
	case entry == "":
		return errors.New(`give a name, a prefix that ends in a slash, or "*" for every name`)
	case len(entry) > MostEntryBytes:
		return fmt.Errorf("it has %d bytes, and the limit is %d", len(entry), MostEntryBytes)
	case strings.TrimSpace(entry) != entry:
		return fmt.Errorf("it has blanks around it; write %.64q", strings.TrimSpace(entry))
	case strings.Contains(entry, everything):
		return fmt.Errorf(`"*" stands only alone, and a prefix ends in a slash; write %.64q`, prefixBeforeStar(entry))
	case !withPlayer && strings.ContainsAny(entry, "{}"):
		return errors.New("this list takes no placeholder; give a name, or a prefix that ends in a slash")
	case strings.Contains(tail, placeholder):
		return errors.New("it may have {player} only once")
	case strings.ContainsAny(head+tail, "{}"):
		return fmt.Errorf("the only placeholder is {player}; write %.64q", withPlaceholder(entry))
	case hasPlayer && (!strings.HasSuffix(head, "/") || tail != "" && tail[0] != '/'):
		// Otherwise "pos/{player}0" would give player 7 a name of player 70's, and "{player}/" would give
		// a player whose id is "boss" the names of the game's boss.
		return errors.New(`{player} must follow a slash, and be last or before a slash, as in "pos/{player}" or "bag/{player}/"`)
	}
	return nil
}

// prefixBeforeStar is the entry that a glob such as "pos/*" was meant to be.
func prefixBeforeStar(glob string) string {
	head, _, _ := strings.Cut(glob, everything)
	if head == "" {
		return everything
	}
	return strings.TrimSuffix(head, "/") + "/"
}

// withPlaceholder is the entry that one such as "pos/{id}" was meant to be.
func withPlaceholder(entry string) string {
	segments := strings.Split(entry, "/")
	for i, segment := range segments {
		if strings.ContainsAny(segment, "{}") {
			segments[i] = placeholder
		}
	}
	return strings.Join(segments, "/")
}

// Entries returns the list as it was given.
func (l List) Entries() []string { return slices.Clone(l.entries) }

// For returns the list of one player, whose id has passed [CheckID]. Until then, an entry with {player}
// matches nothing.
func (l List) For(id string) List {
	bound := List{entries: l.entries, patterns: slices.Clone(l.patterns)}
	for i, p := range bound.patterns {
		if p.hasPlayer {
			bound.patterns[i] = pattern{head: p.head + id + p.tail, isPrefix: p.isPrefix}
		}
	}
	return bound
}

// Has reports whether the list covers a name.
func (l List) Has(name string) bool {
	for i := range l.patterns {
		if p := &l.patterns[i]; !p.hasPlayer && (name == p.head || p.isPrefix && strings.HasPrefix(name, p.head)) {
			return true
		}
	}
	return false
}

// HasAll reports whether the list covers every name that begins with prefix.
func (l List) HasAll(prefix string) bool {
	for i := range l.patterns {
		if p := &l.patterns[i]; !p.hasPlayer && p.isPrefix && strings.HasPrefix(prefix, p.head) {
			return true
		}
	}
	return false
}
