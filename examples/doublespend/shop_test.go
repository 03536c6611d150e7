package doublespend

import (
	"context"
	"errors"
	"testing"

	ft "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/clients/go/frametidetest"
)

const seeds = 20

// shop has two players try to spend the same 100 gold, and returns what is left.
func shop(t *testing.T, seed uint64, buy func(context.Context, *ft.Session, string, float64) error) float64 {
	t.Helper()
	w := frametidetest.New(t, frametidetest.WithLockstep(seed))
	w.Start(ft.Sequence(ft.Set("gold", 100), ft.Set("price/shield", 100)))

	ann := w.StartBot("ann", func(ctx context.Context, session *ft.Session) error {
		return buy(ctx, session, "sword", 100)
	})
	// Bob asks for the price first. So he reads the gold in the round in which Ann pays, and in name
	// order just after her.
	bob := w.StartBot("bob", func(ctx context.Context, session *ft.Session) error {
		price, err := session.Run(ctx, ft.Get("price/shield"))
		if err != nil {
			return err
		}
		return buy(ctx, session, "shield", price.Value.Number())
	})
	err := errors.Join(ann.Wait(), bob.Wait())
	if err != nil {
		t.Fatal(err)
	}
	gold, err := w.Run(ft.Get("gold"))
	if err != nil {
		t.Fatal(err)
	}
	return gold.Value.Number()
}

// Put BuyRacily here to see how a failure names its seed.
func TestGoldIsSpentOnce(t *testing.T) {
	frametidetest.Seeds(t, seeds, func(t *testing.T, seed uint64) {
		if gold := shop(t, seed, Buy); gold != 0 {
			t.Errorf("%v gold is left, want 0", gold)
		}
	})
}

func TestNameOrderHidesTheRace(t *testing.T) {
	if gold := shop(t, 0, BuyRacily); gold != 0 {
		t.Errorf("%v gold is left, want 0", gold)
	}
}

func TestASeedFindsTheRaceAndRepeatsIt(t *testing.T) {
	for seed := range uint64(seeds) {
		if shop(t, seed, BuyRacily) == 0 {
			continue
		}
		t.Logf("seed %d spends the gold twice", seed)
		for range 10 {
			if gold := shop(t, seed, BuyRacily); gold != -100 {
				t.Fatalf("seed %d left %v gold, want -100 in every run", seed, gold)
			}
		}
		return
	}
	t.Errorf("none of %d seeds found the race", seeds)
}
