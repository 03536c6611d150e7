package world

import (
	"context"
	"time"

	"github.com/frametide/frametide/kernel"
)

// Clock returns the world's time and, in a real-time world, how long ago that frame was due. It answers
// in the middle of a step too.
func (w *World) Clock(ctx context.Context) (now kernel.Now, frameAge time.Duration, _ error) {
	err := w.mailbox.peek(ctx, func() {
		now = w.kernel.Now()
		if w.pacer != nil {
			frameAge = w.pacer.frameAge()
		}
	})
	return now, frameAge, err
}
