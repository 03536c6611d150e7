package kernel_test

import (
	"fmt"
	"maps"
	"testing"

	"github.com/frametide/frametide/kernel"
)

// The players join twenty to a frame, between one another's writes.
func TestACrowdThatWatchesItselfFitsInAFramesBudget(t *testing.T) {
	const players, joinsPerFrame, serversBudget = 400, 20, 32_768
	w, err := kernel.New(kernel.Config{FrameRate: 20})
	if err != nil {
		t.Fatal(err)
	}
	w.SetFrameBudget(serversBudget)
	var (
		owners []*kernel.Owner
		copies []map[string]kernel.Value
		truth  = map[string]kernel.Value{}
	)
	join := func() {
		copied := map[string]kernel.Value{}
		o := w.Join(kernel.OwnerConfig{OnEvent: func(e kernel.Event) {
			for _, v := range e.Body.(*kernel.Changes).Variables {
				copied[v.Name] = v.Value
			}
		}})
		o.Submit(kernel.Watch("pos/").WithID(1))
		owners, copies = append(owners, o), append(copies, copied)
	}
	for frame := range players/joinsPerFrame + 3 {
		for i := range players {
			if i%(players/joinsPerFrame) == 0 && len(owners) < players {
				join()
			}
			if i < len(owners) {
				name, position := fmt.Sprint("pos/", i), kernel.Text(fmt.Sprintf("%012d", frame))
				owners[i].Submit(kernel.Set(name, position).Forget())
				truth[name] = position
			}
		}
		w.RunFrame(1)
		if paused := w.Load().PausedOwners; paused > 0 {
			t.Fatalf("in frame %d, %d of %d owners are paused", frame, paused, len(owners))
		}
		for i, copied := range copies {
			if !maps.Equal(copied, truth) {
				t.Fatalf("after frame %d, player %d is not up to date", frame, i)
			}
		}
	}
}
