package frametide

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// maxHoldBack is the longest that a call waits for earlier handlers to let it start.
const maxHoldBack = 20 * time.Millisecond

// A service runs the handlers of one serve. Its methods need Session.mu, except
// for run and answer.
type service struct {
	session *Session
	method  string
	handler Handler
	// values is the context of Serve without its end. Handlers are cancelled only
	// once the kernel has ended the serve, so that their callers get UNAVAILABLE
	// and not a handler's "context canceled".
	values  context.Context
	running map[uint64]context.CancelCauseFunc // by call
	latest  *startGate
}

// A startGate keeps the next handler from starting ahead of its own.
type startGate struct {
	started chan struct{} // closed just before its handler is called
	opened  chan struct{}
	once    sync.Once
}

func (g *startGate) open() { g.once.Do(func() { close(g.opened) }) }

// pass waits until the gate's handler has started, and then until the gate is
// open or the deadline has passed.
func (g *startGate) pass(deadline time.Time) {
	<-g.started
	select {
	case <-g.opened:
		return
	default:
	}
	timeout := time.NewTimer(time.Until(deadline))
	defer timeout.Stop()
	select {
	case <-g.opened:
	case <-timeout.C:
	}
}

// A handlerContext opens a gate when its handler is about to wait.
type handlerContext struct {
	context.Context
	gate *startGate
}

func (c handlerContext) Done() <-chan struct{} {
	c.gate.open()
	return c.Context.Done()
}

func newService(ctx context.Context, s *Session, method string, handler Handler) *service {
	return &service{
		session: s,
		method:  method,
		handler: handler,
		values:  context.WithoutCancel(ctx),
		running: make(map[uint64]context.CancelCauseFunc),
	}
}

// receive starts the handler of a call, or cancels it.
func (v *service) receive(call *pb.IncomingCall) {
	if call.GetCancelled() {
		if cancel := v.running[call.GetCall()]; cancel != nil {
			cancel(ErrCancelled)
		}
		return
	}
	ctx, cancel := context.WithCancelCause(v.values)
	v.running[call.GetCall()] = cancel
	earlier, gate := v.latest, &startGate{started: make(chan struct{}), opened: make(chan struct{})}
	v.latest = gate
	deadline := time.Now().Add(maxHoldBack)
	v.session.activity.Go(func() {
		defer gate.open()
		defer cancel(nil)
		if earlier != nil {
			earlier.pass(deadline)
		}
		close(gate.started)
		v.run(handlerContext{ctx, gate}, call)
	})
}

// run calls the handler, and answers however that ends.
func (v *service) run(ctx context.Context, call *pb.IncomingCall) {
	var result *pb.Value
	err := errHandlerExited
	defer func() {
		if cause := recover(); cause != nil {
			v.session.logger.Error("handler panicked", "method", v.method, "panic", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("the handler panicked: %v", cause)
		}
		v.answer(ctx, call.GetCall(), result, err)
	}()
	if ctx.Err() != nil {
		return
	}
	value, failure := v.handler(ctx, decodeValue(call.GetValue()), decodeSender(call.GetSender()))
	// These two may run the application's code, so they too are within reach of recover.
	if failure != nil {
		err = errors.New(failure.Error())
		return
	}
	result, err = encodeValue(value)
	if err != nil {
		err = unsendable(err.Error())
	}
}

var errHandlerExited = errors.New("the handler ended its goroutine without returning")

func (v *service) answer(ctx context.Context, call uint64, result *pb.Value, err error) {
	s := v.session
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(v.running, call)
	switch {
	case ctx.Err() != nil: // Nobody waits for an answer.
	case err != nil:
		s.replyError(call, err)
	default:
		s.replyValue(call, result)
	}
}

// end cancels the handlers of a serve that has ended.
func (v *service) end(cause error) {
	for _, cancel := range v.running {
		cancel(cause)
	}
}
