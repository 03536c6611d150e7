package wire

import (
	"fmt"
	"math"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/frametide/frametide/kernel"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// Fields of SessionResponse. Those of the messages inside it are written as numbers,
// beside the values that name them.
const (
	responseWelcome  = 1
	responseEvents   = 2
	responseSequence = 3
	responseNow      = 4
	responsePong     = 6
	responseRequests = 7
	responseFrameAge = 8
)

// Encoder writes the events and reports of one world.
type Encoder struct {
	World  string
	Config WorldConfig
	Codecs []Codec
	// Usage, if set, returns what the world and some of its owners use now, for an inspect.
	Usage func(owners []kernel.OwnerReport) Usage

	// frame is the one whose signals and variables are kept.
	frame     uint64
	signals   sharedLists[kernel.Signal]
	variables sharedLists[kernel.Variable]
}

// Forget frees the encodings that were kept for other owners of the same frame.
func (e *Encoder) Forget() {
	e.signals, e.variables = sharedLists[kernel.Signal]{}, sharedLists[kernel.Variable]{}
}

// AppendEvent adds an event to the bytes of a SessionResponse or a RunResponse, and reports whether
// it is bulk. If no codec knows a part of the event, it adds nothing and fails.
func (e *Encoder) AppendEvent(b []byte, event kernel.Event) (_ []byte, bulk bool, err error) {
	if event.Frame != e.frame {
		e.frame = event.Frame
		e.Forget()
	}
	before := len(b)
	b, outer := open(b, responseEvents)
	b = appendStamp(b, event)
	var inner int
	switch body := event.Body.(type) {
	case *kernel.Completion:
		b, inner = open(b, 3)
		if b, err = e.AppendCompletion(b, body); err != nil {
			return b[:before], false, err
		}
	case *kernel.Progress:
		b, inner = open(b, 4)
		b = appendVarint(b, 1, body.ID)
		b = appendVarint(b, 2, body.Done)
		b = appendVarint(b, 3, body.Total)
		b = appendVarint(b, 4, body.Generation)
	case *kernel.Changes:
		b, inner = open(b, 7)
		b = appendFlag(e.variables.append(appendVarint(b, 1, body.ID), body.Variables, appendVariable), 3, body.More)
	case *kernel.IncomingCall:
		b, inner = open(b, 8)
		b = appendIncomingCall(b, body)
	case *kernel.Signals:
		b, inner = open(b, 9)
		b = e.signals.append(appendVarint(b, 1, body.ID), body.Signals, appendSignal)
	default:
		b, err = e.appendBulk(b[:before], event)
		return b, err == nil, err
	}
	return seal(seal(b, inner), outer), false, nil
}

func (e *Encoder) appendBulk(b []byte, event kernel.Event) ([]byte, error) {
	for _, codec := range e.Codecs {
		if longer, known := codec.AppendBulk(b, event); known {
			return longer, nil
		}
	}
	return b, fmt.Errorf("the contract has no message for an event of type %T", event.Body)
}

func appendStamp(b []byte, event kernel.Event) []byte {
	return appendVarint(appendVarint(b, 1, event.Frame), 2, uint64(event.Timing))
}

// AppendCompletion adds the fields of a Completion.
func (e *Encoder) AppendCompletion(b []byte, c *kernel.Completion) (_ []byte, err error) {
	b = appendVarint(b, 1, c.ID)
	b = appendText(b, 2, c.Name)
	b = appendVarint(b, 3, uint64(c.Outcome))
	b = appendVarint(b, 4, uint64(c.Reason))
	b = appendText(b, 5, c.Message)
	b = appendValue(b, 6, c.Value)
	if c.HasIndex {
		b = appendRawVarint(appendTag(b, 7, protowire.VarintType), uint64(c.Index))
	}
	for i := range c.Results {
		var at int
		b, at = open(b, 8)
		if b, err = e.AppendCompletion(b, &c.Results[i]); err != nil {
			return b, err
		}
		b = seal(b, at)
	}
	b = appendVarint(b, 9, c.Revision)
	if c.Detail != nil {
		return e.appendDetail(b, c.Detail)
	}
	return b, nil
}

func (e *Encoder) appendDetail(b []byte, detail kernel.Detail) ([]byte, error) {
	if report, ok := detail.(*kernel.Report); ok {
		var usage Usage
		if e.Usage != nil {
			usage = e.Usage(report.Owners)
		}
		return appendMessage(b, 10, e.Report(report, usage))
	}
	for _, codec := range e.Codecs {
		if longer, known := codec.AppendDetail(b, detail); known {
			return longer, nil
		}
	}
	return b, fmt.Errorf("the contract has no field for a result of type %T", detail)
}

func appendVariable(b []byte, v *kernel.Variable) []byte {
	b, at := open(b, 2)
	return seal(appendValue(appendText(b, 1, v.Name), 2, v.Value), at)
}

func appendValue(b []byte, number byte, v kernel.Value) []byte {
	if v.Kind() == kernel.NoValue {
		return b
	}
	b, at := open(b, number)
	switch v.Kind() {
	case kernel.FlagValue:
		b = appendRawVarint(appendTag(b, 1, protowire.VarintType), protowire.EncodeBool(v.Flag()))
	case kernel.NumberValue:
		b = appendDouble(b, 2, v.Number())
	case kernel.TextValue:
		b = appendBytes(b, 3, v.Text())
	case kernel.JSONValue:
		b = appendBytes(b, 5, v.Text())
	default:
		b = appendBytes(b, 4, v.Text())
	}
	return seal(b, at)
}

func appendDouble(b []byte, number byte, v float64) []byte {
	return protowire.AppendFixed64(appendTag(b, number, protowire.Fixed64Type), math.Float64bits(v))
}

// appendMessage fails on text that is not UTF-8.
func appendMessage(b []byte, number byte, m proto.Message) ([]byte, error) {
	longer, at := open(b, number)
	longer, err := proto.MarshalOptions{Deterministic: true}.MarshalAppend(longer, m)
	if err != nil {
		return b, err
	}
	return seal(longer, at), nil
}

// AppendWelcome adds a Welcome to the bytes of a SessionResponse.
func AppendWelcome(b []byte, welcome *pb.Welcome) ([]byte, error) {
	return appendMessage(b, responseWelcome, welcome)
}

// FinishResponse adds the fields that every SessionResponse has.
func FinishResponse(b []byte, sequence uint64, now kernel.Now) []byte {
	return appendNow(appendVarint(b, responseSequence, sequence), responseNow, now)
}

// Pong encodes the SessionResponse that answers a ping.
func Pong(ping, requests uint64, now kernel.Now, frameAge time.Duration) []byte {
	b := appendNow(nil, responseNow, now)
	b = appendVarint(appendVarint(b, responsePong, ping), responseRequests, requests)
	if frameAge > 0 {
		b = appendTime(b, responseFrameAge, kernel.Time{Seconds: int64(frameAge / time.Second), Nanos: int32(frameAge % time.Second)})
	}
	return b
}

func appendNow(b []byte, number byte, now kernel.Now) []byte {
	b, at := open(b, number)
	b = appendVarint(b, 1, now.Frame)
	b = appendTime(appendTime(b, 2, now.Scaled), 3, now.Unscaled)
	if now.TimeScale != 0 {
		b = appendDouble(b, 4, now.TimeScale)
	}
	return seal(b, at)
}

func appendTime(b []byte, number byte, t kernel.Time) []byte {
	t = clamped(t)
	b, at := open(b, number)
	return seal(appendVarint(appendVarint(b, 1, uint64(t.Seconds)), 2, uint64(t.Nanos)), at)
}

// clamped holds a reading to the 10,000 years of a protobuf Duration, past which
// clients could not turn the response into JSON.
func clamped(t kernel.Time) kernel.Time {
	const mostSeconds = 315_576_000_000
	if t.Seconds >= mostSeconds {
		return kernel.Time{Seconds: mostSeconds}
	}
	return t
}
