package wire

import (
	"errors"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/assets"
	"github.com/frametide/frametide/kernel/chunks"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/limits"
)

func newDecoder(t testing.TB) *Decoder {
	engine, err := chunks.NewEngine(chunks.EngineConfig{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { engine.Close() })
	driver, err := engine.NewDriver(chunks.Config{Manual: true})
	if err != nil {
		t.Fatal(err)
	}
	return &Decoder{Limits: limits.Default(), Codecs: []Codec{ChunkCodec{Driver: driver}, AssetCodec{assets.NewDriver(assets.Config{Manual: true})}}}
}

// checkDirect holds the direct decoder to the general path, and reports whether it took
// the task at all.
func checkDirect(t *testing.T, d *Decoder, encoded []byte) bool {
	t.Helper()
	d.messages = 0
	want, wantMessages := d.general(encoded), d.messages
	var got kernel.Task
	if d.messages = 1; !d.common(&got, encoded, 1) || d.overCount() {
		return false
	}
	if !reflect.DeepEqual(got, want) || d.messages != wantMessages {
		t.Fatalf("%x\ndecodes directly as %+v in %d messages,\nbut otherwise as %+v in %d", encoded, got, d.messages, want, wantMessages)
	}
	return true
}

func TestTheDirectDecoderAgreesWithTheGeneralPath(t *testing.T) {
	const rounds = 10_000
	d, g, direct := newDecoder(t), newGenerator(1), 0
	for range rounds {
		if checkDirect(t, d, g.task()) {
			direct++
		}
	}
	if direct < rounds/5 || direct > rounds*4/5 {
		t.Errorf("%d of %d tasks were decoded directly, so one path is hardly tested", direct, rounds)
	}
}

func FuzzDirectDecoder(f *testing.F) {
	d, g := newDecoder(f), newGenerator(2)
	for range 50 {
		if task := g.task(); len(task) < 1000 {
			f.Add(task)
		}
	}
	f.Fuzz(func(t *testing.T, encoded []byte) { checkDirect(t, d, encoded) })
}

// checkRequest holds the reading of any bytes to the library's, as far as that accepts them.
func checkRequest(t *testing.T, d *Decoder, encoded []byte) {
	t.Helper()
	header, headerErr := ReadHeader(encoded)
	hello, ack := header.Hello, header.Ack
	tasks, tasksErr := d.AppendTasks(nil, encoded)
	run, runErr := ReadRun(encoded)

	if want := new(pb.SessionRequest); proto.Unmarshal(encoded, want) == nil && !errors.Is(tasksErr, ErrTooManyMessages) {
		if headerErr != nil || tasksErr != nil || !proto.Equal(hello, want.GetHello()) || ack != want.GetAck() || len(tasks) != len(want.GetTasks()) {
			t.Fatalf("%x reads as {%v}, ack %d and %d tasks with %v and %v, want {%v}", encoded, hello, ack, len(tasks), headerErr, tasksErr, want)
		}
	}
	if want := new(pb.RunRequest); proto.Unmarshal(encoded, want) == nil {
		var got pb.SessionRequest
		if err := errors.Join(runErr, proto.Unmarshal(run.Request, &got)); err != nil || got.GetHello().GetWorld() != want.GetWorld() ||
			run.ID != want.GetTask().GetId() || run.Forget != want.GetTask().GetForget() ||
			want.GetTask() != nil && !proto.Equal(got.GetTasks()[0], want.GetTask()) {
			t.Fatalf("%x reads as the run %+v with %v, want {%v}", encoded, run, err, want)
		}
	}

	// Whatever the tasks are, the events that they cause must be fit to send.
	world, err := kernel.New(kernel.Config{Drivers: []kernel.Driver{d.Codecs[0].(ChunkCodec).Driver}})
	if err != nil {
		t.Fatal(err)
	}
	var response []byte
	owner := world.Join(kernel.OwnerConfig{OnEvent: func(event kernel.Event) {
		if response, _, err = testEncoder.AppendEvent(response, event); err != nil {
			t.Fatal(err)
		}
	}})
	for _, task := range tasks {
		owner.Submit(task)
	}
	world.Close()
	if err := proto.Unmarshal(response, new(pb.SessionResponse)); err != nil {
		t.Fatalf("%x causes the response %x: %v", encoded, response, err)
	}
}

func (g generator) request() []byte {
	request := &pb.SessionRequest{Ack: g.number()}
	if g.IntN(2) == 0 {
		request.Hello = &pb.Hello{}
		g.fill(request.GetHello().ProtoReflect(), 0)
	}
	b := encode(request)
	for range g.IntN(4) {
		b = appendBytes(b, requestTasks, g.task())
	}
	return b
}

func TestRequestsReadAsTheLibraryReadsThem(t *testing.T) {
	d, g := newDecoder(t), newGenerator(3)
	for range 1000 {
		checkRequest(t, d, append(g.request(), g.request()...))
	}
}

func FuzzRequest(f *testing.F) {
	d, g := newDecoder(f), newGenerator(4)
	for range 80 {
		if request := g.request(); len(request) < 1000 {
			f.Add(request)
		}
	}
	f.Fuzz(func(t *testing.T, encoded []byte) { checkRequest(t, d, encoded) })
}

func TestTooManyMessagesAreRefusedBeforeTheyAreBuilt(t *testing.T) {
	const taskFallback = 23
	d := newDecoder(t)
	// Each level is under the limit alone.
	siblings := []byte(strings.Repeat("\x0a\x00", 60_000))
	for _, kind := range []protowire.Number{taskWhenAll, taskFallback} {
		var task []byte
		for range 8 {
			group := slices.Concat(appendBytes(nil, 1, task), siblings)
			task = protowire.AppendBytes(protowire.AppendTag(nil, kind, protowire.BytesType), group)
		}
		request := appendBytes(nil, requestTasks, task)

		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := d.AppendTasks(nil, request)
		runtime.ReadMemStats(&after)
		most := uint64(d.Limits.RequestMessages) * uint64(reflect.TypeFor[kernel.Task]().Size())
		if used := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, ErrTooManyMessages) || used > most {
			t.Errorf("field %d: got %v after allocating %d bytes, where the limit allows %d", kind, err, used, most)
		}
	}
}

func TestDelaysAreDecodedWithoutAllocating(t *testing.T) {
	d := newDecoder(t)
	request := encode(&pb.SessionRequest{Tasks: slices.Repeat([]*pb.TaskSpec{parseSpec(t, `id: 7 clock: CLOCK_REAL delay {seconds: 1 nanos: 5}`)}, 500)})
	tasks := make([]kernel.Task, 0, 500)
	if allocations := testing.AllocsPerRun(10, func() { tasks, _ = d.AppendTasks(tasks[:0], request) }); allocations > 0 || len(tasks) != 500 {
		t.Errorf("%d tasks took %v allocations", len(tasks), allocations)
	}
}

func TestATransferIsDecodedDirectly(t *testing.T) {
	var spec pb.TaskSpec
	err := prototext.Unmarshal([]byte(`transaction {
		tasks {check {variable: "a" at_least: 1}} tasks {check {variable: "a" at_most: 0}} tasks {check {variable: "b"}}
		tasks {add {variable: "a" amount: -1}} tasks {add {variable: "b"}} tasks {set {variable: "c" value {text: "d"}}} tasks {set {variable: "c"}}}`), &spec)
	encoded, _ := proto.Marshal(&spec)
	if err != nil || !checkDirect(t, newDecoder(t), encoded) {
		t.Errorf("it took the general path, or %v", err)
	}
}
