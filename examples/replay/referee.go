package main

import (
	"context"

	ft "github.com/frametide/frametide/clients/go"
)

// windUpFrames is how long a trap takes to strike, once it is sprung.
const windUpFrames = 15

// A hitFunc takes damage from "hp". The game's rule is that hp never goes below 0.
type hitFunc func(ctx context.Context, session *ft.Session, damage float64) error

// hitRacily has a bug: another hit can land between its read and its write.
func hitRacily(ctx context.Context, session *ft.Session, damage float64) error {
	hp, err := session.Run(ctx, ft.Get("hp"))
	if err != nil {
		return err
	}
	strike := ft.Add("hp", -min(damage, hp.Value.Number()))
	_, err = session.Run(ctx, ft.Sequence(ft.DelayFrames(windUpFrames), strike))
	return err
}

// hit is the fix: the kernel checks and writes in one step.
func hit(ctx context.Context, session *ft.Session, damage float64) error {
	strike := ft.IfElse(ft.Var("hp").AtLeast(damage), ft.Add("hp", -damage), ft.Set("hp", 0))
	_, err := session.Run(ctx, ft.Sequence(ft.DelayFrames(windUpFrames), strike))
	return err
}

// serveHits answers the world's calls of "hit", and counts in "hits" those that have landed.
func serveHits(ctx context.Context, session *ft.Session, hit hitFunc) (*ft.Handle, error) {
	return session.Serve(ctx, "hit", func(ctx context.Context, damage ft.Value, _ ft.Sender) (any, error) {
		err := hit(ctx, session, damage.Number())
		if err != nil {
			return nil, err
		}
		_, err = session.Run(ctx, ft.Add("hits", 1))
		return nil, err
	})
}
