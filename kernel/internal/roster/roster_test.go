package roster

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestRosterIsASliceInOrderOfAdding(t *testing.T) {
	var (
		r     Roster[int]
		seats [40]Seat
		want  []int
	)
	random := rand.New(rand.NewPCG(1, 2))
	for step := range 5000 {
		member := random.IntN(len(seats))
		if random.IntN(2) == 0 {
			r.Remove(&seats[member])
			want = slices.DeleteFunc(want, func(m int) bool { return m == member })
		} else {
			r.Add(member, &seats[member])
			if !slices.Contains(want, member) {
				want = append(want, member)
			}
		}
		if r.Len() != len(want) || len(r.members) > 2*len(want) || step%50 == 0 && !slices.Equal(r.All(), want) {
			t.Fatalf("step %d: the roster has %v, want %v", step, r.members, want)
		}
	}
}
