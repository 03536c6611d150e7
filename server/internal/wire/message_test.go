package wire

import (
	"bytes"
	"testing"

	"github.com/frametide/frametide/kernel"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

func (g generator) senderPair() (kernel.Sender, *pb.Sender) {
	s := kernel.Sender{OwnerID: g.number(), Admin: g.IntN(2) == 0}
	return s, &pb.Sender{OwnerId: s.OwnerID, Admin: s.Admin}
}

func (g generator) incomingCallPair(id uint64) (*kernel.IncomingCall, *pb.IncomingCall) {
	c := &kernel.IncomingCall{ID: id, Call: g.number(), Cancelled: g.IntN(4) == 0}
	want := &pb.IncomingCall{Id: id, Call: c.Call, Cancelled: c.Cancelled}
	if !c.Cancelled {
		c.Value, want.Value = g.valuePair()
		c.Sender, want.Sender = g.senderPair()
	}
	return c, want
}

func (g generator) signalsPair(id uint64) (*kernel.Signals, *pb.Signals) {
	ours, theirs := &kernel.Signals{ID: id}, &pb.Signals{Id: id}
	for range 1 + g.IntN(4) {
		s := kernel.Signal{Topic: g.text()}
		want := &pb.Signal{Topic: s.Topic}
		s.Value, want.Value = g.valuePair()
		s.Sender, want.Sender = g.senderPair()
		ours.Signals, theirs.Signals = append(ours.Signals, s), append(theirs.Signals, want)
	}
	return ours, theirs
}

func TestSharedSignalsAreEncodedOnce(t *testing.T) {
	encode := func(e *Encoder, id uint64, signals []kernel.Signal) []byte {
		b, _, _ := e.AppendEvent(nil, kernel.Event{Frame: 1, Body: &kernel.Signals{ID: id, Signals: signals}})
		return b
	}
	var shared Encoder
	signals := []kernel.Signal{{Topic: "first"}, {Topic: "second"}}
	for id, some := range [][]kernel.Signal{signals, signals[:1], signals[1:], signals} {
		if got, want := encode(&shared, uint64(id), some), encode(new(Encoder), uint64(id), some); !bytes.Equal(got, want) {
			t.Errorf("listen %d gets %q, want %q", id, got, want)
		}
	}
	signals[0].Topic = "changed" // The kernel never does this, so only a second encoding would show it.
	if got := encode(&shared, 9, signals); !bytes.Contains(got, []byte("first")) {
		t.Errorf("the signals were encoded again, as %q", got)
	}
}

func TestCallsRepliesAndEmitsTakeTheDirectPath(t *testing.T) {
	d := newDecoder(t)
	for _, value := range []string{``, `value {}`, `value {flag: false}`, `value {number: 2}`, `value {text: "t"}`, `value {data: "d"}`, `value {json: "[]"}`} {
		for _, task := range []string{
			`id: 1 timeout {seconds: 1} call {method: "m" ` + value + `}`, `forget: true reply {call: 1 ` + value + `}`,
			`emit {topic: "t" ` + value + `}`, `reply {call: 1 error: "e"}`,
		} {
			if !checkDirect(t, d, encode(parseSpec(t, task))) {
				t.Errorf("{%s} took the general path", task)
			}
		}
	}
}
