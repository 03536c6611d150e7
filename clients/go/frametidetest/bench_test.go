package frametidetest_test

import (
	"context"
	"sync"
	"testing"

	ft "github.com/frametide/frametide/clients/go"
)

// BenchmarkTurn is a frame that wakes one bot. A bot whose first goroutine waits for another costs
// a look at the process's goroutines in each turn.
func BenchmarkTurn(b *testing.B) {
	for name, run := range map[string]func(func()){
		"one goroutine": func(flow func()) { flow() },
		"two goroutines": func(flow func()) {
			var group sync.WaitGroup
			group.Go(flow)
			group.Wait()
		},
	} {
		b.Run(name, func(b *testing.B) {
			w := lockstep(b)
			w.StartBot("ann", func(ctx context.Context, s *ft.Session) (err error) {
				run(func() {
					for err == nil {
						_, err = s.Run(ctx, ft.NextFrame())
					}
				})
				return err
			})
			w.Step(0)
			b.ResetTimer()
			w.Step(b.N)
		})
	}
}
