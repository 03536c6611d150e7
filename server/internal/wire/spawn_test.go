package wire

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/frametide/frametide/kernel"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

func TestASpawnsSourceDecodesToItsTask(t *testing.T) {
	d := newDecoder(t)
	for _, sample := range samples {
		source := encode(parseSpec(t, sample))
		got := d.general(encode(parseSpec(t, `spawn {task {`+sample+`}}`)))
		if want := kernel.Spawn(d.Spawned(source), kernel.SpawnOptions{Source: source}); !reflect.DeepEqual(got, want) {
			t.Errorf("a spawn of {%s} is %+v, want %+v", sample, got, want)
		}
	}
}

func TestTheCopiesOfANestedSpawnCountAgainstItsRequest(t *testing.T) {
	d := newDecoder(t)
	d.Limits.RequestMessages = 1000
	nested := func(depth int) error {
		spec := &pb.TaskSpec{Kind: &pb.TaskSpec_Fail{Fail: strings.Repeat("x", 100*bytesPerMessage)}}
		for range depth {
			spec = &pb.TaskSpec{Kind: &pb.TaskSpec_Spawn{Spawn: &pb.Spawn{Task: spec}}}
		}
		_, err := d.AppendTasks(nil, encode(&pb.SessionRequest{Tasks: []*pb.TaskSpec{spec}}))
		return err
	}
	if shallow, deep := nested(9), nested(10); shallow != nil || !errors.Is(deep, ErrTooManyMessages) {
		t.Errorf("9 levels give %v, and 10 give %v", shallow, deep)
	}
}
