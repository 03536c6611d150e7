//go:build !race

// Package costs_test holds every kind of task and every call to one rule: what a request costs is
// bounded, is charged to its owner, and is given back. It uses only the server's public API, and
// has a process to itself because it measures the heap and the CPU time. The race detector would
// distort both.
package costs_test

import (
	"flag"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

var (
	seed     = flag.Uint64("costs.seed", 1, "seed of the trials' choices")
	burstCPU = flag.Duration("costs.cpu", 150*time.Millisecond, "CPU time for which a load may keep the server busy before it is measured")
)

// choices depends only on the seed and the test's name, so that -run replays one trial.
func choices(t *testing.T) *rand.Rand {
	name := fnv.New64a()
	name.Write([]byte(t.Name()))
	return rand.New(rand.NewPCG(*seed, name.Sum64()))
}

func TestEveryKindOfTask(t *testing.T) {
	kinds := (&pb.TaskSpec{}).ProtoReflect().Descriptor().Oneofs().ByName("kind").Fields()
	for i := range kinds.Len() {
		kind := string(kinds.Get(i).Name())
		t.Run(kind, func(t *testing.T) {
			if len(taskCases[kind]) == 0 {
				wantUnsupported(t, kinds.Get(i))
			}
			for n, c := range taskCases[kind] {
				if !strings.HasPrefix(strings.TrimPrefix(c.task, "id: ${id} "), kind) {
					t.Fatalf("its case %d is of another kind", n+1)
				}
				for _, s := range c.scenarios(choices(t)) {
					t.Run(fmt.Sprint(n+1, ",", s), func(t *testing.T) { c.try(t, s) })
				}
			}
		})
	}
}

// wantUnsupported lets a kind go without a case only while the server does not carry it out.
func wantUnsupported(t *testing.T, kind protoreflect.FieldDescriptor) {
	task := &pb.TaskSpec{}
	task.ProtoReflect().Set(kind, task.ProtoReflect().NewField(kind))
	trial := startTrial(t, &pb.WorldConfig{})
	_, err := pb.NewKernelServiceClient(trial.dial()).Run(trial.ctx, &pb.RunRequest{Task: task})
	if err == nil || !strings.Contains(err.Error(), "does not support this kind") {
		t.Fatal("it has no case in taskCases")
	}
}

func TestEveryCall(t *testing.T) {
	contract := pb.File_frametide_v1_kernel_proto.Package()
	protoregistry.GlobalFiles.RangeFilesByPackage(contract, func(file protoreflect.FileDescriptor) bool {
		for i := range file.Services().Len() {
			service := file.Services().Get(i)
			if string(service.FullName()) == pb.TerrainService_ServiceDesc.ServiceName {
				continue // The server is its client.
			}
			methods := service.Methods()
			for j := range methods.Len() {
				t.Run(string(methods.Get(j).Name()), func(t *testing.T) { tryMethod(t, methods.Get(j)) })
			}
		}
		return true
	})
}

func tryMethod(t *testing.T, method protoreflect.MethodDescriptor) {
	cases := callCases[string(method.Name())]
	if len(cases) == 0 {
		t.Fatal("it has no case in callCases")
	}
	for n, c := range cases {
		for _, manual := range []bool{false, true} {
			t.Run(fmt.Sprint(n+1, ",", pacing(manual)), func(t *testing.T) { c.try(t, method, manual) })
		}
	}
}

func pacing(manual bool) string {
	if manual {
		return "manual"
	}
	return "real-time"
}
