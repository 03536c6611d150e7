package rpc

import (
	"bytes"
	"context"
	"time"

	"github.com/frametide/frametide/server/internal/await"
	"github.com/frametide/frametide/server/internal/ending"
)

// unlessStalled gives up on a caller that does nothing for max-stall-seconds, and so keeps a file in
// memory or on disk. The end of the call then frees the goroutine.
func unlessStalled(ctx context.Context, stall time.Duration, exchange func() error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, stall, ending.SlowReader.Errorf("the client did nothing for %v (max-stall-seconds)", stall))
	defer cancel()
	_, err := await.Result(ctx, nil, func() (any, error) { return nil, exchange() })
	return err
}

// messageWriter sends each write as a message.
type messageWriter func(data []byte) error

func (send messageWriter) Write(data []byte) (int, error) {
	// gRPC may look at a message after Send has returned.
	if err := send(bytes.Clone(data)); err != nil {
		return 0, err
	}
	return len(data), nil
}
