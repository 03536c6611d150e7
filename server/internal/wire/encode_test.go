package wire

import (
	"bytes"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// Each method below makes one thing twice: as the kernel has it, and as a client must get it.

func (g generator) valuePair() (kernel.Value, *pb.Value) {
	switch text, number := g.text(), float64(int64(g.number()))/4; g.IntN(6) {
	case 0:
		return kernel.Flag(number > 0), &pb.Value{Kind: &pb.Value_Flag{Flag: number > 0}}
	case 1:
		return kernel.Number(number), &pb.Value{Kind: &pb.Value_Number{Number: number}}
	case 2:
		return kernel.Text(text), &pb.Value{Kind: &pb.Value_Text{Text: text}}
	case 3:
		return kernel.Data([]byte(text)), &pb.Value{Kind: &pb.Value_Data{Data: []byte(text)}}
	case 4:
		return kernel.JSON(text), &pb.Value{Kind: &pb.Value_Json{Json: text}}
	default:
		return kernel.Value{}, nil
	}
}

func (g generator) variablesPair() (ours []kernel.Variable, theirs []*pb.Variable) {
	for range g.IntN(4) {
		v, want := kernel.Variable{Name: g.text()}, &pb.Variable{}
		want.Name = v.Name
		v.Value, want.Value = g.valuePair()
		ours, theirs = append(ours, v), append(theirs, want)
	}
	return ours, theirs
}

func (g generator) timePair() (kernel.Time, *durationpb.Duration) {
	t := kernel.Time{Seconds: int64(g.number() >> 1), Nanos: int32(g.number() % 1e9)}
	if want := (&durationpb.Duration{Seconds: t.Seconds + 1}); t.Seconds < 1<<62 && want.IsValid() {
		return t, &durationpb.Duration{Seconds: t.Seconds, Nanos: t.Nanos}
	}
	return t, &durationpb.Duration{Seconds: 315_576_000_000}
}

func (g generator) nowPair() (kernel.Now, *pb.Now) {
	now := kernel.Now{Frame: g.number(), TimeScale: pick(g, 0, 1, g.Float64())}
	want := &pb.Now{Frame: now.Frame, TimeScale: now.TimeScale}
	now.Scaled, want.Scaled = g.timePair()
	now.Unscaled, want.Unscaled = g.timePair()
	return now, want
}

func (g generator) taskReportsPair(depth int) (ours []kernel.TaskReport, theirs []*pb.TaskReport) {
	for range g.IntN(depth + 1) {
		r := kernel.TaskReport{ID: g.number(), Name: "n", Scope: "s", Kind: "k", Timing: kernel.Timing(g.IntN(17)), StartedFrame: g.number(), WaitingFor: g.text()}
		want := &pb.TaskReport{Id: r.ID, Name: "n", Scope: "s", Kind: "k", Timing: pb.Timing(r.Timing), StartedFrame: r.StartedFrame, WaitingFor: r.WaitingFor}
		r.Children, want.Children = g.taskReportsPair(depth - 1)
		ours, theirs = append(ours, r), append(theirs, want)
	}
	return ours, theirs
}

var testEncoder = Encoder{World: "w", Config: WorldConfig{Seed: 4}, Codecs: []Codec{ChunkCodec{}, AssetCodec{}}}

func (g generator) reportPair() (*kernel.Report, *pb.Report) {
	r := &kernel.Report{OwnerCount: 1, LiveTasks: 2, PooledTasks: 3, Truncated: true, Owners: []kernel.OwnerReport{{ID: 4, Name: "o", LiveTasks: 5}}}
	want := &pb.Report{
		WorkerTime: &durationpb.Duration{},
		World:      "w", Config: testEncoder.Config.Proto(), OwnerCount: 1, LiveTasks: 2, PooledTasks: 3, Truncated: true,
		Owners: []*pb.OwnerReport{{OwnerId: 4, ClientName: "o", WorkerTime: &durationpb.Duration{}, LiveTasks: 5}},
	}
	r.Now, want.Now = g.nowPair()
	r.Variables, want.Variables = g.variablesPair()
	r.Owners[0].Tasks, want.Owners[0].Tasks = g.taskReportsPair(2)
	return r, want
}

func (g generator) completionPair(depth int) (*kernel.Completion, *pb.Completion) {
	c := &kernel.Completion{ID: g.number(), Name: g.text(), Outcome: kernel.Outcome(g.IntN(4)), Reason: kernel.Reason(g.IntN(27)), Message: g.text(), Revision: g.number()}
	want := &pb.Completion{Id: c.ID, Name: c.Name, Outcome: pb.Outcome(c.Outcome), Reason: pb.Reason(c.Reason), Message: c.Message, Revision: c.Revision}
	c.Value, want.Value = g.valuePair()
	if g.IntN(2) == 0 {
		c.Index, c.HasIndex = uint32(g.number()), true
		want.Index = &c.Index
	}
	if g.IntN(8) == 0 {
		c.Detail, want.Report = g.reportPair()
	}
	for range g.IntN(depth + 1) {
		result, wantResult := g.completionPair(depth - 1)
		c.Results, want.Results = append(c.Results, *result), append(want.Results, wantResult)
	}
	return c, want
}

func (g generator) eventPair() (kernel.Event, *pb.TaskEvent) {
	event := kernel.Event{Frame: g.number(), Timing: kernel.Timing(g.IntN(17))}
	want := &pb.TaskEvent{Frame: event.Frame, Timing: pb.Timing(event.Timing)}
	switch id := g.number(); g.IntN(6) {
	case 0:
		c, wantC := g.completionPair(2)
		event.Body, want.Kind = c, &pb.TaskEvent_Completion{Completion: wantC}
	case 1:
		p := &kernel.Progress{ID: id, Done: g.number(), Total: g.number(), Generation: g.number()}
		event.Body, want.Kind = p, &pb.TaskEvent_Progress{Progress: &pb.Progress{Id: id, Done: p.Done, Total: p.Total, Generation: p.Generation}}
	case 2:
		variables, wantVariables := g.variablesPair()
		c := &kernel.Changes{ID: id, Variables: variables, More: g.IntN(2) == 0}
		event.Body, want.Kind = c, &pb.TaskEvent_Changes{Changes: &pb.Changes{Id: id, Variables: wantVariables, More: c.More}}
	case 3:
		c, wantC := g.incomingCallPair(id)
		event.Body, want.Kind = c, &pb.TaskEvent_Call{Call: wantC}
	case 4:
		s, wantS := g.signalsPair(id)
		event.Body, want.Kind = s, &pb.TaskEvent_Signals{Signals: wantS}
	default:
		at := chunks.Pos{X: int32(g.number()), Y: -int32(g.number()), Z: int32(g.number())}
		c := &chunks.Chunk{ID: id, Position: at, Indices: []byte(g.text())}
		for range 1 + g.IntN(80) {
			c.Palette = append(c.Palette, uint32(g.number()))
		}
		c.Generation, c.Revision = g.number(), g.number()
		c.Merged, c.Dropped, c.More, c.Continued = g.IntN(2) == 0, g.IntN(2) == 0, g.IntN(2) == 0, g.IntN(2) == 0
		chunk := &pb.Chunk{
			Id: id, Generation: c.Generation, Position: &pb.Int3{X: at.X, Y: at.Y, Z: at.Z}, Merged: c.Merged, Revision: c.Revision,
			Cubes: &pb.Cubes{Palette: c.Palette, Indices: c.Indices}, Dropped: c.Dropped, More: c.More, Continued: c.Continued,
		}
		if g.IntN(3) == 0 {
			c.Palette, c.Indices, chunk.Cubes = nil, nil, nil
		}
		if c.HasMesh = g.IntN(2) == 0; c.HasMesh {
			c.Mesh = []byte(g.text())
			chunk.Mesh = append([]byte{}, c.Mesh...)
		}
		event.Body, want.Kind = c, &pb.TaskEvent_Chunk{Chunk: chunk}
	}
	return event, want
}

// checkResponse holds a random response to the library's: the same message, at the same size.
func checkResponse(t *testing.T, seed uint64) *pb.SessionResponse {
	g := newGenerator(seed)
	want := &pb.SessionResponse{Sequence: g.number()}
	var b []byte
	if g.IntN(4) == 0 {
		want.Welcome = &pb.Welcome{World: g.text(), Limits: map[string]uint64{"a": g.number()}}
		b, _ = AppendWelcome(b, want.GetWelcome())
	}
	for range g.IntN(5) {
		event, wantEvent := g.eventPair()
		want.Events = append(want.Events, wantEvent)
		var bulk bool
		if b, bulk, _ = testEncoder.AppendEvent(b, event); bulk != (wantEvent.GetChunk() != nil) {
			t.Fatalf("seed %d: bulk is %v for a %T", seed, bulk, event.Body)
		}
	}
	var now kernel.Now
	now, want.Now = g.nowPair()
	b = FinishResponse(b, want.GetSequence(), now)

	got := &pb.SessionResponse{}
	if err := proto.Unmarshal(b, got); err != nil || !proto.Equal(got, want) || len(b) != proto.Size(want) {
		t.Fatalf("seed %d: got {%.2000v} in %d bytes with %v,\nwant {%.2000v} in %d", seed, got, len(b), err, want, proto.Size(want))
	}
	return got
}

func TestResponsesAreEncodedAsTheLibraryEncodesThem(t *testing.T) {
	for seed := range uint64(2000) {
		if _, err := protojson.Marshal(checkResponse(t, seed).GetNow()); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

func FuzzEncoder(f *testing.F) {
	f.Add(uint64(0))
	f.Fuzz(func(t *testing.T, seed uint64) { checkResponse(t, seed) })
}

func TestACompletionIsEncodedWithoutAllocating(t *testing.T) {
	b, event := make([]byte, 0, 1024), kernel.Event{Frame: 9, Body: &kernel.Completion{ID: 1, Name: "n", Value: kernel.Number(1)}}
	if allocations := testing.AllocsPerRun(10, func() { b, _, _ = testEncoder.AppendEvent(b[:0], event) }); allocations > 0 {
		t.Errorf("it took %v allocations", allocations)
	}
}

func TestEveryFieldNumberHasTheLibrarysTag(t *testing.T) {
	for number := 1; number <= 255; number++ {
		want := protowire.AppendTag(nil, protowire.Number(number), protowire.BytesType)
		opened, _ := open(nil, byte(number))
		if got := appendTag(nil, byte(number), protowire.BytesType); !bytes.Equal(got, want) || !bytes.Equal(opened, append(want, 0)) {
			t.Fatalf("field %d has the tag %x and opens with %x, want %x", number, got, opened, want)
		}
	}
}

type strangeDetail struct{}

func (strangeDetail) SizeBytes() int { return 0 }

func TestWhatNoCodecKnowsIsAnErrorAndAddsNothing(t *testing.T) {
	for want, body := range map[string]any{
		"event of type string":              "strange",
		"result of type wire.strangeDetail": &kernel.Completion{Results: []kernel.Completion{{Detail: strangeDetail{}}}},
		"UTF-8":                             &kernel.Completion{Detail: &kernel.Report{Owners: []kernel.OwnerReport{{Name: "\xff"}}}},
	} {
		b, _, err := testEncoder.AppendEvent([]byte("before"), kernel.Event{Frame: 1, Body: body})
		if string(b) != "before" || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %q and %v, want an error with %q", b, err, want)
		}
	}
}
