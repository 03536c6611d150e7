package answer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"syscall"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// pipes has a goroutine for each direction of the stream and of the script. Any of the four can block, and
// would deadlock with another if they shared one.
type pipes struct {
	responses chan *pb.SessionResponse
	requests  chan *pb.SessionRequest
	calls     chan string
	// replies is closed when the script's output ends.
	replies chan replyLine
	// ended has why the session must end: io.EOF if the server has ended it in good order.
	ended chan error
}

// openPipes starts the goroutines. Each stops at its next read or write after ctx ends.
func openPipes(ctx context.Context, stream Stream, script Script) *pipes {
	p := &pipes{
		responses: make(chan *pb.SessionResponse), requests: make(chan *pb.SessionRequest),
		calls: make(chan string), replies: make(chan replyLine), ended: make(chan error),
	}
	go func() {
		response, err := stream.Recv()
		for err == nil && send(ctx, p.responses, response) {
			response, err = stream.Recv()
		}
		send(ctx, p.ended, err)
	}()
	go p.drainRequests(ctx, stream)
	go p.drainCalls(ctx, script.Calls)
	go func() {
		err := readReplies(script.Replies, func(line replyLine) bool { return send(ctx, p.replies, line) })
		if err != nil {
			send(ctx, p.ended, err)
		}
		close(p.replies)
	}()
	return p
}

func (p *pipes) drainRequests(ctx context.Context, stream Stream) {
	for {
		select {
		case request := <-p.requests:
			_ = stream.Send(request) // A failure ends the stream, and Recv has the reason.
		case <-ctx.Done():
			return
		}
	}
}

func (p *pipes) drainCalls(ctx context.Context, script io.Writer) {
	for {
		select {
		case line := <-p.calls:
			_, err := io.WriteString(script, line)
			// A script that has stopped reading may still have replies to give.
			if err != nil && !errors.Is(err, syscall.EPIPE) {
				send(ctx, p.ended, fmt.Errorf("writing a call: %w", err))
			}
		case <-ctx.Done():
			return
		}
	}
}

func send[T any](ctx context.Context, to chan<- T, value T) (sent bool) {
	select {
	case to <- value:
		return true
	case <-ctx.Done():
		return false
	}
}
