package trace

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/frametide/frametide/internal/usage"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks"
)

func TestJobsThatOverlapGetThreadsOfTheirOwn(t *testing.T) {
	r := NewRecorder("w", 1<<20)
	at := func(n int) time.Time { return r.began.Add(time.Duration(n) * time.Microsecond) }
	// They come as they end.
	r.Job(chunks.WorkerJob{Kind: "load", Began: at(2), Loaded: at(2), Ended: at(4)})
	r.Job(chunks.WorkerJob{Kind: "plan", Began: at(5), Loaded: at(5), Ended: at(6)})
	r.Job(chunks.WorkerJob{Kind: "mesh", Began: at(1), Loaded: at(3), Ended: at(9)})
	var out bytes.Buffer
	summary, err := r.Write(&out)
	var file struct{ TraceEvents []entry }
	if err != nil || summary.Jobs != 3 || json.Unmarshal(out.Bytes(), &file) != nil {
		t.Fatalf("got %+v, %v and %s", summary, err, &out)
	}
	var got []string
	for _, e := range file.TraceEvents {
		if e.Phase == "X" {
			got = append(got, fmt.Sprint(e.Name, " on ", e.Thread, " at ", e.Time, " for ", *e.Duration))
		}
	}
	want := "mesh on 2 at 1 for 8, read or generate on 2 at 1 for 2, load on 3 at 2 for 2, plan on 3 at 5 for 1"
	if strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

func TestACallNamesItsMethodAndTheOwnerThatItWentTo(t *testing.T) {
	world, err := kernel.New(kernel.Config{})
	if err != nil {
		t.Fatal(err)
	}
	// A lockstep participant has such an id.
	referee, player := world.Join(kernel.OwnerConfig{Name: "referee", ID: 1 << 32}), world.Join(kernel.OwnerConfig{})
	referee.Submit(kernel.Serve("dig").WithID(1))
	player.Submit(kernel.Call("dig", kernel.Value{}).WithName("earlier"))
	r := NewRecorder("w", 1<<20)
	r.ListRunning(world)
	world.SetTrace(r.Hooks(world, true))
	player.Submit(kernel.Call("dig", kernel.Value{}))
	player.Submit(kernel.Listen("chat/").WithID(1))
	referee.Submit(kernel.Reply(2, kernel.Value{}))
	var out bytes.Buffer
	_, err = r.Write(&out)
	var file struct {
		TraceEvents []struct {
			Ph, Name string
			Pid      int32
			Args     struct{ Method, Topic, Outcome, Callee string }
		}
	}
	if err = errors.Join(err, json.Unmarshal(out.Bytes(), &file)); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, e := range file.TraceEvents {
		got = append(got, fmt.Sprintf("%s %s %q", e.Ph, e.Name, e.Args))
	}
	for _, want := range []string{
		`b serve dig {"dig" "" "" ""}`, `b listen chat/ {"" "chat/" "" ""}`,
		`e call dig {"" "" "succeeded" "owner 4294967296: referee"}`, `e earlier {"" "" "still running" "owner 4294967296: referee"}`,
	} {
		if !slices.Contains(got, want) {
			t.Errorf("%s is not in\n%s", want, strings.Join(got, "\n"))
		}
	}
}

func TestACrowdOfTasksStaysWithinWhatAViewerCanOpen(t *testing.T) {
	world, err := kernel.New(kernel.Config{})
	if err != nil {
		t.Fatal(err)
	}
	owner, r := world.Join(kernel.OwnerConfig{}), NewRecorder("w", 8<<20)
	crowd := func() {
		for range mostOverlapping + 10 {
			owner.Submit(kernel.NextFrame())
		}
	}
	crowd()
	world.SetTrace(r.Hooks(world, true))
	for range 2 {
		crowd()
		world.RunFrame(1)
	}
	for i := range mostNamedTracks + 500 {
		owner.Submit(kernel.Done(kernel.Value{}).WithName(fmt.Sprint(i)))
	}
	var out bytes.Buffer
	summary, err := r.Write(&out)
	if err != nil || summary.OmittedTasks != 30 || summary.Tasks != 3*mostOverlapping+mostNamedTracks+500 {
		t.Errorf("got %+v, %v", summary, err)
	}
	if byKind := bytes.Count(out.Bytes(), []byte(`"ph":"e","cat":"task","name":"done"`)); byKind != 501 {
		t.Errorf("%d tasks are on the track of their kind", byKind)
	}
}

func TestARecordingKeepsToItsSize(t *testing.T) {
	const limitBytes = 4 << 20
	for _, nameBytes := range []int{0, 256} {
		world, err := kernel.New(kernel.Config{})
		if err != nil {
			t.Fatal(err)
		}
		owner, before := world.Join(kernel.OwnerConfig{}), usage.HeapBytes()
		r := NewRecorder("w", limitBytes)
		world.SetTrace(r.Hooks(world, true))
		for range 50_000 {
			owner.Submit(kernel.Done(kernel.Value{}).WithName(strings.Repeat("x", nameBytes)))
		}
		if held := int(usage.HeapBytes()) - int(before); held > limitBytes*5/4 {
			t.Errorf("it holds %d bytes, with a limit of %d", held, limitBytes)
		}
		select {
		case <-r.Full():
		default:
			t.Error("it does not say that it is full")
		}
		if summary, err := r.Write(io.Discard); err != nil || summary.Tasks < 5000 {
			t.Errorf("got %+v, %v", summary, err)
		}
	}
}
