package names

import (
	"fmt"
	"strings"

	"github.com/frametide/frametide/internal/playerid"
)

// MostIDBytes bounds a player's id. It is the longest that Firebase gives.
const MostIDBytes = playerid.MostBytes

// CheckID refuses a player's id that could be mistaken for a pattern, or for a part of another's names.
// Its error is a predicate, such as "is empty".
func CheckID(id string) error { return playerid.Check(id) }

// CheckApart refuses lists in which two entries with {player} can give two players the same name, as
// "bag/{player}/" and "bag/old/{player}" do if one player's id is "old".
func CheckApart(lists ...List) error {
	var earlier [][]string
	for _, list := range lists {
		for i, entry := range list.entries {
			if !list.patterns[i].hasPlayer {
				continue
			}
			segments := strings.Split(entry, "/")
			for _, other := range earlier {
				if collide(segments, other) {
					return fmt.Errorf("%.64q and %.64q can give two players the same name; begin them differently", strings.Join(other, "/"), entry)
				}
			}
			earlier = append(earlier, segments)
		}
	}
	return nil
}

// collide reports whether some name matches two entries, each for another player. The last segment of a prefix
// is empty.
func collide(a, b []string) bool {
	// These are the ids that such a name needs, as far as the entries decide them.
	var idOfA, idOfB string
	for i := range min(len(a), len(b)) {
		switch {
		case a[i] == "" && i == len(a)-1, b[i] == "" && i == len(b)-1:
			return idOfA == "" || idOfA != idOfB
		case a[i] == placeholder && b[i] == placeholder:
			return false
		case a[i] == placeholder:
			idOfA = b[i]
		case b[i] == placeholder:
			idOfB = a[i]
		case a[i] != b[i]:
			return false
		}
	}
	return len(a) == len(b) && idOfA != idOfB
}
