//go:build !race

package costs_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"
	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// A callCase is a small request that costs as much as the limits allow. Many callers send it at
// once, read nothing, and hang up. See [trial.expand] for what its texts may hold.
type callCase struct {
	request string
	callers int
	// setUp, if set, is given an owner in the attacked world.
	setUp func(*trial, *owner)
	// undo removes what the calls were meant to leave behind.
	undo func(*trial)
	// endsWith is a status, other than OK or a refusal for a limit, that the calls may end with.
	endsWith      codes.Code
	changesChunks int
}

const inWorld = `world: "` + attackedWorld + `" `

func submits(request string) func(*trial, *owner) {
	return func(_ *trial, o *owner) { o.startAll(request) }
}

// callCases has at least one case for each method of the contract.
var callCases = map[string][]callCase{
	// A session that reads nothing may hold half a MiB however short memory is, so there are few enough for the limit.
	"Session": {
		{request: `hello {` + inWorld + `} tasks {id: 1 ` + widestView + `}`, callers: 40},
		{request: `hello {create {frame_rate: 1000 linger {nanos: 1}}} tasks {id: 1 ` + widestLoad + `}`, callers: 40},
		{request: `hello {` + inWorld + `} tasks {id: 1 load_asset {path: "` + largeFile + `"}}`, callers: 40},
		{request: `hello {` + inWorld + `} tasks {repeat {every {nanos: 1} task {id: 1 get: "v"}}}`, callers: 40, setUp: submits(largeVariable)},
	},
	"Run": {
		{request: inWorld + `task {` + widestLoad + `}`, callers: 100},
		{request: inWorld + `task {` + largestEdit + `}`, callers: 100, changesChunks: 16384},
		{request: inWorld + `task {sequence {` + strings.Repeat(`tasks {id: ${id} get: "v"}`, 15) + `}}`, callers: 40, setUp: submits(largeVariable)},
	},
	"CreateWorld": {{request: `world: "made${id}" config {frame_rate: 1000 fixed_rate: 1000}`, callers: 100, undo: deleteMadeWorlds}},
	"ListWorlds": {{callers: 100, setUp: func(t *trial, _ *owner) {
		for i := range 100 {
			t.create(fmt.Sprint("made", i), &pb.WorldConfig{Manual: true})
		}
	}}},
	"InspectWorld":    {{request: inWorld, callers: 100, setUp: submits(manyVariables + manyTasks)}},
	"DeleteWorld":     {{request: `world: "made"`, callers: 100, endsWith: codes.NotFound, setUp: makeBusyWorld}},
	"UpdateWorld":     {{request: inWorld + `players {presence_prefix: "online${id}/"` + strings.Repeat(` read: "r${id}/{player}/"`, 64) + `}`, callers: 100}},
	"DisconnectOwner": {{request: `world: "made" owner_id: 1`, callers: 100, endsWith: codes.NotFound, setUp: makeBusyWorld}},
	"BackupWorld": {{request: inWorld, callers: 100, setUp: func(t *trial, o *owner) {
		o.finish(`load_scene {path: "`+sceneFile+`"}`, t.config.GetManual())
	}}},
	"ImportScene": {{request: inWorld + `data: "${scene}"`, callers: 40, changesChunks: sceneChunks}},
	"TraceWorld": {{request: inWorld + `duration {seconds: 300}`, callers: 100, endsWith: codes.FailedPrecondition,
		setUp: submits(strings.Repeat(`tasks {forget: true repeat {task {name: "n${id}" next_frame {}}}}`, 200))}},
}

func makeBusyWorld(t *trial, _ *owner) {
	t.create("made", &pb.WorldConfig{Manual: t.config.GetManual()})
	t.join("made", false).startAll(manyVariables + manyTasks)
}

func deleteMadeWorlds(t *trial) {
	for _, world := range t.reports() {
		if strings.HasPrefix(world.GetWorld(), "made") {
			_, err := t.worlds.DeleteWorld(t.ctx, &pb.DeleteWorldRequest{World: world.GetWorld()})
			t.must(err)
		}
	}
}

// callBytes is what one open call may take uncharged, at both of its ends: goroutines, buffers and
// a flow-control window.
const callBytes = 192 << 10

func (c callCase) try(t *testing.T, method protoreflect.MethodDescriptor, manual bool) {
	trial := startTrial(t, &pb.WorldConfig{Manual: manual, Persistent: true})
	if c.setUp != nil {
		c.setUp(trial, trial.join(attackedWorld, false))
	}
	conn := trial.dial()
	calling, hangUp := context.WithCancel(trial.ctx)
	defer hangUp()
	keepNoCopy := grpc.MaxRetryRPCBufferSize(0) // The client's memory would be taken for the server's.
	call := func() grpc.ClientStream {
		request := dynamicpb.NewMessage(method.Input())
		trial.parse(c.request, request)
		path := fmt.Sprintf("/%s/%s", method.Parent().FullName(), method.Name())
		stream, err := conn.NewStream(calling, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, path, keepNoCopy)
		trial.must(err)
		_ = stream.SendMsg(request) // A refusal may come first, and RecvMsg has it.
		trial.must(stream.CloseSend())
		return stream
	}

	firstAnswer := make(chan error, 1)
	l := load{
		sizeBytes: c.callers * min(len(trial.expand(c.request)), 1<<10), fixedBytes: c.callers * callBytes,
		holdsLoop: manual, changesChunks: c.changesChunks,
	}
	l.start = func() {
		first := call()
		go func() { firstAnswer <- first.RecvMsg(&emptypb.Empty{}) }()
		for range c.callers - 1 {
			call()
		}
	}
	l.stop = func() {
		hangUp()
		if c.undo != nil {
			c.undo(trial)
		}
	}
	trial.check(l)
	err := <-firstAnswer
	switch status.Code(err) {
	case codes.OK, codes.Canceled, codes.ResourceExhausted, c.endsWith:
	default:
		if !errors.Is(err, io.EOF) {
			t.Errorf("the case is malformed, so it shows nothing: %v", err)
		}
	}
}
