package inspector

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/frametide/frametide/kernel"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/recent"
	"github.com/frametide/frametide/server/internal/wire"
	"github.com/frametide/frametide/server/internal/world"
)

// sightOf returns a world whose nth owner, from 1, has tasksOf(n) tasks.
func sightOf(t testing.TB, owners int, tasksOf func(n int) int) world.Sight {
	k, err := kernel.New(kernel.Config{})
	if err != nil {
		t.Fatal(err)
	}
	for n := 1; n <= owners; n++ {
		owner := k.Join(kernel.OwnerConfig{Name: fmt.Sprint("Player-", n)})
		owner.Submit(kernel.Set(fmt.Sprint("v", n), kernel.Number(1)))
		for range tasksOf(n) {
			owner.Submit(kernel.Delay(time.Hour))
		}
	}
	return world.Sight{
		Kernel: k, Frames: recent.NewFrames(), Failures: &recent.Failures{},
		Summary: func() *pb.Report { return &pb.Report{} },
		UsageOf: func(uint64) wire.OwnerUsage { return wire.OwnerUsage{} },
	}
}

func askingForAll(owners int) *worldRequest {
	r := &worldRequest{ownerQuery: ownerQuery{Rows: map[uint64]int{}}}
	for id := range uint64(owners) {
		r.Rows[id+1] = 1 << 40
	}
	return r
}

func TestAStateIsBoundedAndHidesNoBusyOwner(t *testing.T) {
	sight := sightOf(t, 200, func(n int) int { return 600 * (n % 4 / 3) })
	state, rows := stateOf(sight, askingForAll(200)), 0
	for i, o := range state.Owners {
		if rows += len(o.Tasks); o.ID != uint64(3+4*i) || len(o.Tasks) < defaultRows/mostOwners || !o.AtLimit {
			t.Errorf("place %d has owner %d, with %d tasks", i, o.ID, len(o.Tasks))
		}
	}
	if len(state.Owners) != mostOwners || state.MatchingOwners != 200 || rows != defaultRows+extraRows || len(state.Variables) != mostVariables || !state.MoreVariables {
		t.Errorf("got %d of %d owners, %d rows and %d variables", len(state.Owners), state.MatchingOwners, rows, len(state.Variables))
	}
	for filter, want := range map[string]int{"pLAYER-19": 11, "#19": 1, "200": 1, "Owner 19": 1, "owner #19": 1, "nobody": 0} {
		if got := stateOf(sight, &worldRequest{ownerQuery: ownerQuery{OwnerFilter: filter}}); len(got.Owners) != want {
			t.Errorf("%q matches %d owners, want %d", filter, len(got.Owners), want)
		}
	}
}

func TestAnOwnerWithFewTasksIsFoundByWhatItUses(t *testing.T) {
	sight := sightOf(t, 200, func(n int) int { return n / 100 })
	uses := map[uint64]wire.OwnerUsage{7: {HeldBytes: 1 << 30, WaitingFor: "paused"}, 9: {WorkerTime: time.Minute}}
	sight.UsageOf = func(id uint64) wire.OwnerUsage { return uses[id] }
	for rankBy, want := range map[string]owner{
		"tasks":      {ID: 100},
		"memory":     {ID: 7, WaitingFor: "paused", usage: usage{HeldBytes: 1 << 30}},
		"workerTime": {ID: 9, usage: usage{WorkerSeconds: 60}},
	} {
		var r worldRequest
		err := json.Unmarshal(fmt.Appendf(nil, `{"rankBy": %q}`, rankBy), &r)
		got := stateOf(sight, &r).Owners[0]
		if err != nil || got.ID != want.ID || got.usage != want.usage || got.WaitingFor != want.WaitingFor {
			t.Errorf("by %s the first is %+v, %v; want %+v", rankBy, got, err, want)
		}
	}
	if json.Unmarshal([]byte(`{"rankBy": "age"}`), &worldRequest{}) == nil {
		t.Error("an unknown ranking was accepted")
	}
}

func TestMethodsAreBoundedAndNameTheNewestServe(t *testing.T) {
	sight := sightOf(t, 3, func(int) int { return 0 })
	owners := sight.Kernel.Owners()
	owners[0].Submit(kernel.Serve("dig").WithID(1))
	owners[2].Submit(kernel.Call("dig", kernel.Value{}))
	owners[1].Submit(kernel.Serve("dig").WithID(1))
	state := stateOf(sight, &worldRequest{ownerQuery: ownerQuery{OwnerFilter: "#3"}})
	if call := state.Owners[0].Tasks[0]; call.Callee != 1 || call.CalleeName != "Player-1" {
		t.Errorf("the call is %+v", call)
	}
	if len(state.Methods) != 1 || state.Methods[0] != (method{"dig", 2, "Player-2"}) || state.MoreMethods {
		t.Errorf("the methods are %+v", state.methodList)
	}
	for i := range mostMethods {
		owners[2].Submit(kernel.Serve(fmt.Sprint(i)).WithID(uint64(i + 1)))
	}
	if list := methodsOf(sight.Kernel); len(list.Methods) != mostMethods || !list.MoreMethods {
		t.Errorf("got %d methods, and more: %t", len(list.Methods), list.MoreMethods)
	}
}

// BenchmarkLook is how long the page's refresh holds the loop of a world with a million tasks and
// 50 owners. The baseline is the same world with a thousand.
func BenchmarkLook(b *testing.B) {
	const rounds = 1000
	few, many := sightOf(b, mostOwners, func(int) int { return 20 }), sightOf(b, mostOwners, func(int) int { return 20_000 })
	microseconds := func(sight world.Sight, r *worldRequest) float64 {
		began := time.Now()
		for range rounds {
			stateOf(sight, r)
		}
		return time.Since(began).Seconds() * 1e6 / rounds
	}
	for b.Loop() {
		baseline, usual := microseconds(few, &worldRequest{}), microseconds(many, &worldRequest{})
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(usual, "µs/look")
		b.ReportMetric(usual/baseline, "times-baseline")
		b.ReportMetric(microseconds(many, askingForAll(mostOwners)), "µs/largest-look")
	}
}

func TestSettingsAreBounded(t *testing.T) {
	config := &pb.WorldConfig{Players: &pb.PlayerRules{Allowed: make([]string, 1000)}, Materials: make([]*pb.Material, 4095)}
	got := settingsOf(&pb.Report{Config: config})
	if len(got.Rules.Allowed) != 100 || got.Rules.MoreAllowed != 900 || len(got.Materials) != 256 || got.MoreMaterials != 3839 {
		t.Errorf("got %d ids and %d more, and %d materials and %d more", len(got.Rules.Allowed), got.Rules.MoreAllowed, len(got.Materials), got.MoreMaterials)
	}
}
