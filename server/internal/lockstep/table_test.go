package lockstep

import (
	"errors"
	"testing"
)

func TestATableTakesABoundedNumberOfJoins(t *testing.T) {
	table := NewTable[int, int](0, func() {})
	for range MaxJoins {
		p, err := table.Join("ann", 0)
		if err != nil || p.ID < 1<<32 || p.ID >= 1<<53 {
			t.Fatalf("got %+v, %v", p, err)
		}
		p.Leave(false)
		table.TakeRound()
	}
	if _, err := table.Join("bob", 0); !errors.Is(err, ErrTooManyJoins) {
		t.Errorf("one more got %v", err)
	}
}
