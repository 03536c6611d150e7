// Package doublespend is a shop with a race, beside its fix. Its tests show a
// race that hides in the usual order, and how seeds find it.
package doublespend

import (
	"context"
	"errors"

	ft "github.com/frametide/frametide/clients/go"
)

// BuyRacily pays for an item from the team's gold, if there is enough. It has a
// bug: a teammate can spend the same gold between its read and its write.
func BuyRacily(ctx context.Context, session *ft.Session, item string, price float64) error {
	gold, err := session.Run(ctx, ft.Get("gold"))
	if err != nil || gold.Value.Number() < price {
		return err
	}
	_, err = session.Run(ctx, ft.Sequence(ft.Add("gold", -price), ft.Add("owned/"+item, 1)))
	return err
}

// Buy is the fix: it checks and pays in one step.
func Buy(ctx context.Context, session *ft.Session, item string, price float64) error {
	_, err := session.Run(ctx, ft.Transaction(
		ft.Check(ft.Var("gold").AtLeast(price)),
		ft.Add("gold", -price),
		ft.Add("owned/"+item, 1),
	))
	if errors.Is(err, ft.ErrCondition) {
		return nil
	}
	return err
}
