// Package await gives a deadline to calls that take none, such as a stream's Send and Recv.
package await

import (
	"context"

	"github.com/frametide/frametide/server/internal/ending"
)

// Result returns what f does, unless ctx ends or closing is closed first. It then leaves f running,
// so f must be something that the end of the client's call frees.
func Result[T any](ctx context.Context, closing <-chan struct{}, f func() (T, error)) (none T, _ error) {
	var result T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = f()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-closing:
		return none, ending.ShuttingDown()
	case <-ctx.Done():
		return none, ending.OfContext(ctx)
	}
}
