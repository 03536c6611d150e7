//go:build !race

package costs_test

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/coder/websocket"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// transport is a session's connection. Requests are encoded apart from being sent, so that what the
// client allocates for them is not taken for the server's.
type transport struct {
	marshal func(proto.Message) ([]byte, error)
	write   func(request []byte) error
	read    func(*pb.SessionResponse) error
	close   func()
}

func (t *trial) overGRPC() transport {
	conn := t.dial()
	stream, err := pb.NewKernelServiceClient(conn).Session(t.ctx)
	t.must(err)
	return transport{
		marshal: proto.Marshal,
		write: func(request []byte) error {
			raw := &emptypb.Empty{}
			raw.ProtoReflect().SetUnknown(request)
			return stream.SendMsg(raw)
		},
		read:  func(response *pb.SessionResponse) error { return stream.RecvMsg(response) },
		close: func() { conn.Close() },
	}
}

func (t *trial) overWebSocket() transport {
	//nolint:bodyclose // Dial closes it.
	conn, _, err := websocket.Dial(t.ctx, "ws://"+t.httpAddress+"/v1/session", &websocket.DialOptions{Subprotocols: []string{"frametide.v1.json"}})
	t.must(err)
	conn.SetReadLimit(-1)
	return transport{
		marshal: protojson.Marshal,
		write:   func(request []byte) error { return conn.Write(t.ctx, websocket.MessageText, request) },
		read: func(response *pb.SessionResponse) error {
			_, message, err := conn.Read(t.ctx)
			// Decoding all of a flood would take more time and memory than the server does.
			if err != nil || !bytes.Contains(message, []byte(markerName)) && !bytes.Contains(message, []byte("OUTCOME_FAILED")) {
				return err
			}
			return protojson.Unmarshal(message, response)
		},
		close: func() { _ = conn.CloseNow() }, // It may be closed already.
	}
}

// owner is a session. Of its events it keeps only some failures, and the ends of its markers.
type owner struct {
	t         *trial
	transport transport
	marked    chan *pb.Completion
	// ended has the error that ended the session as its cause.
	ended context.Context

	mu sync.Mutex
	// resumed is not nil while the reading is paused.
	resumed chan struct{}
	failed  []*pb.Completion
}

// markerName is that of a task whose end the test waits for.
const markerName = "marker"

// join fails the test if the server refuses.
func (t *trial) join(world string, overWebSocket bool) *owner {
	t.Helper()
	connect := t.overGRPC
	if overWebSocket {
		connect = t.overWebSocket
	}
	ended, end := context.WithCancelCause(t.ctx)
	o := &owner{t: t, transport: connect(), marked: make(chan *pb.Completion, 1), ended: ended}
	t.Cleanup(o.disconnect)
	go func() { end(o.readAll()) }()
	o.send(o.encode(fmt.Sprintf(`hello {world: %q}`, world)))
	o.startAll("")
	return o
}

func (o *owner) readAll() error {
	for {
		var response pb.SessionResponse
		if err := o.transport.read(&response); err != nil {
			return err
		}
		if resumed := o.note(response.GetEvents()); resumed != nil {
			<-resumed
		}
	}
}

func (o *owner) note(events []*pb.TaskEvent) (resumed <-chan struct{}) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, event := range events {
		c := event.GetCompletion()
		sameReason := func(other *pb.Completion) bool { return other.GetReason() == c.GetReason() }
		if c.GetName() == markerName {
			o.marked <- c
		} else if c.GetOutcome() == pb.Outcome_OUTCOME_FAILED && !slices.ContainsFunc(o.failed, sameReason) {
			o.failed = append(o.failed, c)
		}
	}
	return o.resumed
}

// failures has the first failure for each reason.
func (o *owner) failures() []*pb.Completion {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.failed)
}

func (o *owner) pauseReading() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.resumed = make(chan struct{})
}

func (o *owner) resumeReading() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.resumed != nil {
		close(o.resumed)
		o.resumed = nil
	}
}

func (o *owner) disconnect() {
	o.transport.close()
	o.resumeReading()
}

func (o *owner) encode(text string) []byte {
	request := &pb.SessionRequest{}
	o.t.parse(text, request)
	encoded, err := o.transport.marshal(request)
	o.t.must(err)
	return encoded
}

func (o *owner) send(request []byte) {
	_ = o.transport.write(request) // If the session has ended, its reader has the reason.
}

func (o *owner) awaitMarker() *pb.Completion {
	o.t.Helper()
	select {
	case c := <-o.marked:
		return c
	case <-o.ended.Done():
		o.t.Fatalf("a session was refused or ended: %v", context.Cause(o.ended))
		return nil
	}
}

// startAll sends a request, and returns once the server has started its tasks and all before them.
func (o *owner) startAll(text string) {
	o.t.Helper()
	o.send(o.encode(text + ` tasks {name: "` + markerName + `" done {}}`))
	o.awaitMarker()
}

// finish runs a task to its end, which in a manual world takes a step, and checks that it succeeds.
func (o *owner) finish(task string, step bool) {
	o.t.Helper()
	id := o.t.newID()
	text := fmt.Sprintf(`tasks {id: %d name: %q %s}`, id, markerName, task)
	if step {
		text += fmt.Sprintf(` tasks {forget: true step {until: %d}}`, id)
	}
	o.send(o.encode(text))
	if c := o.awaitMarker(); c.GetOutcome() != pb.Outcome_OUTCOME_SUCCEEDED {
		o.t.Errorf("a bystander's %s was refused: %s", task, c.GetMessage())
	}
}
