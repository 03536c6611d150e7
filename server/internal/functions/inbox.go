package functions

import (
	"sync"

	"github.com/frametide/frametide/kernel"
)

// message asks for cubes or, without a read, says that a call's function has returned.
type message struct {
	call *call
	read *cubeRead
}

// inbox carries messages from runs to the loop. It holds at most two of each run.
type inbox struct {
	loop kernel.Loop
	// ready is what a manual world's Pump awaits.
	ready chan struct{}

	mu       sync.Mutex
	messages []message
}

func (in *inbox) put(m message) {
	in.mu.Lock()
	in.messages = append(in.messages, m)
	in.mu.Unlock()
	select {
	case in.ready <- struct{}{}:
	default:
	}
	in.loop.Wake()
}

func (in *inbox) take() []message {
	in.mu.Lock()
	defer in.mu.Unlock()
	messages := in.messages
	in.messages = nil
	return messages
}
