// Package registry has a server's worlds by name. It makes, opens, finds and deletes them, and counts
// their sessions. Whether other servers share the names is up to its [Placement].
package registry

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/world"
)

// DefaultWorld always exists: if it is deleted, its next user gets a new one.
const DefaultWorld = "default"

// Registry is a server's worlds. Any goroutine may call it.
type Registry struct {
	env       *world.Environment
	catalog   *Catalog
	placement Placement
	table     *table
	names     *nameLocks
	places    places
	refusals  refusals
	loops     sync.WaitGroup
	// replaying has an element while a recording is played for a new world.
	replaying chan struct{}

	storeSize storedSize
	// measurements is the context of asking the store for sizes, which a shutdown does not wait for.
	measurements    context.Context
	endMeasurements context.CancelFunc

	mu sync.Mutex
	// unsaved has the errors of the worlds that a shutdown could not save.
	unsaved error
}

// New starts the worlds that the placement wants from the beginning. The caller must call Close.
func New(env *world.Environment, catalog *Catalog, placement Placement) (*Registry, error) {
	r := &Registry{env: env, catalog: catalog, placement: placement, table: newTable(), names: newNameLocks(), places: places{seats: map[place]int{}}}
	r.replaying = make(chan struct{}, 1)
	r.measurements, r.endMeasurements = context.WithCancel(context.Background())
	if err := placement.Start(r); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// Close ends every session and waits for every world to stop. It fails if one of those could not
// save its edits.
func (r *Registry) Close() error {
	r.endMeasurements()
	r.names.close()
	// Now, so that a world that is slow to open holds up no other, and again for that one.
	r.table.retireAll(ending.ShuttingDown())
	r.names.wait()
	r.table.retireAll(ending.ShuttingDown())
	r.loops.Wait()
	return r.unsaved
}

// Closing is closed when Close is called.
func (r *Registry) Closing() <-chan struct{} { return r.names.closing }

func (r *Registry) isClosing() bool {
	select {
	case <-r.Closing():
		return true
	default:
		return false
	}
}

// Check fails while this server may run no world.
func (r *Registry) Check() error { return r.placement.Check() }

// Catalog has the worlds that are saved.
func (r *Registry) Catalog() *Catalog { return r.catalog }

// Counts returns how many worlds and sessions there are.
func (r *Registry) Counts() (worlds, sessions int) { return r.table.counts() }

// Running returns the world of a name if it runs here, and otherwise nil. It starts none.
func (r *Registry) Running(name string) *world.World {
	w, _ := r.table.get(name)
	return w
}

// All returns the worlds that run here, in no order.
func (r *Registry) All() []*world.World { return r.table.list() }

// Stalled names the real-time worlds whose loops make no progress.
func (r *Registry) Stalled() (names []string) {
	for _, w := range r.All() {
		if w.Stalled() {
			names = append(names, w.Name())
		}
	}
	slices.Sort(names)
	return names
}

// Stop tells a world to stop, and reports whether it was running.
func (r *Registry) Stop(w *world.World, cause error) bool { return r.table.retire(w, cause) }

// StopAll stops every world, and waits until each has.
func (r *Registry) StopAll(cause error) {
	for _, w := range r.table.retireAll(cause) {
		<-w.Stopped()
	}
}

// Describe adds to a report where its world runs, and its size in the store.
func (r *Registry) Describe(report *pb.Report, err error) (*pb.Report, error) {
	if err == nil {
		r.describe(report, time.Now().Add(sizeWait))
	}
	return report, err
}

// List reports on every world, by name, without their owners.
func (r *Registry) List(ctx context.Context) (*pb.ListWorldsResponse, error) {
	list, err := r.placement.List(ctx, r.listOwn)
	if err != nil {
		return nil, err
	}
	r.refusals.addTo(list)
	slices.SortFunc(list.Worlds, func(a, b *pb.Report) int { return strings.Compare(a.GetWorld(), b.GetWorld()) })
	trimMaterials(list.GetWorlds())
	return list, nil
}

// trimMaterials keeps a list of worlds within the 4 MiB that a gRPC client takes by default, which a
// dozen worlds' materials could fill.
func trimMaterials(reports []*pb.Report) {
	roomBytes := 2 << 20
	for _, report := range reports {
		sizeBytes := proto.Size(&pb.WorldConfig{Materials: report.GetConfig().GetMaterials()})
		if sizeBytes > roomBytes {
			report.Config.Materials, report.Truncated = nil, true
		} else {
			roomBytes -= sizeBytes
		}
	}
}

func (r *Registry) listOwn(ctx context.Context) (reports []*pb.Report, _ error) {
	for _, w := range r.All() {
		report, err := w.Summary(ctx)
		switch {
		case err == nil:
			reports = append(reports, report)
		case ctx.Err() != nil:
			return nil, err
		} // Otherwise the world has gone since it was listed.
	}
	deadline := time.Now().Add(sizeWait)
	for _, report := range reports {
		r.describe(report, deadline)
	}
	return reports, nil
}

// run is the goroutine of one world.
func (r *Registry) run(w *world.World, claim Claim) {
	err := w.Run(func(cause error) { r.table.retire(w, cause) })
	if err != nil && r.isClosing() {
		r.mu.Lock()
		r.unsaved = errors.Join(r.unsaved, err)
		r.mu.Unlock()
	}
	r.table.forget(w)
	r.WhileUnused(w.Name(), claim.Release)
}

// WhileUnused calls f with a name locked, unless a world of that name is running or stopping, or the
// registry is closing.
func (r *Registry) WhileUnused(name string, f func()) {
	unlock, err := r.names.lock(context.Background(), name)
	if err != nil {
		return
	}
	defer unlock()
	if running, stopping := r.table.get(name); running == nil && stopping == nil {
		f()
	}
}
