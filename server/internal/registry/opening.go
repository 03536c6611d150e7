package registry

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"github.com/frametide/frametide/internal/store"
	"github.com/frametide/frametide/kernel"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/capacity"
	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/wire"
	"github.com/frametide/frametide/server/internal/world"
)

// localWorld is the running world of one name, or else its saved config. It is valid while that name
// is locked.
type localWorld struct {
	name    string
	running *world.World
	// The rest is looked up only for a world that is not running. Without a claim there is no world.
	claim Claim
	saved *savedWorld
}

// withWorld locks a name and calls do, unless the world is another server's. If there is no world of
// that name, ifMissing says where one would go.
func (r *Registry) withWorld(ctx context.Context, name string, ifMissing Destination, do func(localWorld) error) error {
	unlock, err := r.names.lock(ctx, name)
	if err != nil {
		return err
	}
	defer unlock()
	running, stopping := r.table.get(name)
	local := localWorld{name: name, running: running}
	if running != nil {
		return do(local)
	}
	if stopping != nil {
		select {
		case <-stopping.Stopped(): // It has saved what its successor will read.
		case <-ctx.Done():
			return ending.OfContext(ctx)
		}
	}
	local.claim, err = r.placement.Claim(ctx, name, func() (Destination, error) { return r.destination(ctx, name, ifMissing) })
	if err == nil && local.claim != nil {
		// Only now: until the claim was made, another server could have created or erased the world.
		local.saved, err = r.catalog.lookUp(ctx, name)
	}
	if err != nil {
		return err
	}
	return do(local)
}

func (r *Registry) destination(ctx context.Context, name string, ifMissing Destination) (Destination, error) {
	if name == DefaultWorld {
		return AnyServerOrThis, nil
	}
	saved, err := r.catalog.lookUp(ctx, name)
	if saved != nil && ifMissing == Nowhere {
		return AnyServer, nil
	}
	return ifMissing, err
}

// Assign has some server claim a world, if there is one of that name. It opens none.
func (r *Registry) Assign(ctx context.Context, name string) error {
	return r.withWorld(ctx, name, Nowhere, func(localWorld) error { return nil })
}

// locate returns a world if it is running here, and fails if it is another server's. It takes no
// lock, so the calls for a world elsewhere do not queue.
func (r *Registry) locate(ctx context.Context, name string) (*world.World, error) {
	w, err := r.Running(name), r.placement.Check()
	switch {
	case w != nil && err == nil:
		return w, nil
	case r.isClosing():
		return nil, ending.ShuttingDown()
	case err != nil:
		return nil, err
	}
	return nil, r.placement.Locate(ctx, name)
}

// Locate fails if the world of a name, where empty means the default one, is another server's. It opens none.
func (r *Registry) Locate(ctx context.Context, name string) error {
	_, err := r.locate(ctx, cmp.Or(name, DefaultWorld))
	return err
}

// Find returns the world of a name, where empty means the default one. It opens one that is saved.
func (r *Registry) Find(ctx context.Context, name string) (*world.World, error) {
	name = cmp.Or(name, DefaultWorld)
	w, err := r.locate(ctx, name)
	if w != nil || err != nil {
		return w, err
	}
	err = r.withWorld(ctx, name, Nowhere, func(local localWorld) (err error) {
		w, err = r.open(local)
		return err
	})
	if w == nil && err == nil {
		err = ending.UnknownWorld.Errorf("there is no world named %.64q; make one with hello.create or CreateWorld", name)
	}
	return w, err
}

// open returns a world, starting it if it should be running, or nil.
func (r *Registry) open(local localWorld) (*world.World, error) {
	switch {
	case local.running != nil:
		return local.running, nil
	case local.saved != nil && local.saved.unreadable != nil:
		return nil, local.saved.unreadable
	case local.saved != nil:
		return r.start(local, local.saved.config, nil, true)
	case local.name != DefaultWorld:
		return nil, nil
	}
	config, err := wire.ParseWorldConfig(&pb.WorldConfig{Persistent: r.catalog.SavesDefault})
	if err != nil {
		return nil, err
	}
	return r.add(local, config, nil, true, capacity.Admin)
}

// NewName returns a name for a world that was given none.
func NewName() string { return "world-" + strings.ToLower(rand.Text()[:16]) }

// CheckName refuses a name that is too long.
func (r *Registry) CheckName(field, name string) error {
	if limit := r.env.Limits.Kernel.NameBytes; len(name) > limit {
		return ending.BadRequest.Errorf("%s has %d bytes; the limit is %d (max-name-bytes)", field, len(name), limit)
	}
	return nil
}

// add makes a new world, saving it first if it is persistent.
func (r *Registry) add(local localWorld, config wire.WorldConfig, from *world.Snapshot, permanent bool, creator capacity.Player) (*world.World, error) {
	others, done := r.table.reserve()
	defer done()
	_, err := r.env.Generators.Find(config.Generator)
	switch limit, hasQuota := kernel.SharedLimit(r.env.Limits.Worlds), creator != capacity.Admin; {
	case err != nil:
		err = ending.BadRequest.Errorf("world config: %v", err)
	case others >= limit.For(hasQuota) && local.name != DefaultWorld:
		err = ending.OverLimit.Errorf("%s", limit.Refusal("the server has too many worlds", "max-worlds", hasQuota))
	case config.Persistent:
		err = r.catalog.create(local.name, config) // The store confirms the claim itself.
	default:
		err = local.claim.Confirm()
	}
	if err != nil {
		return nil, err
	}
	w, err := r.start(local, config, from, permanent)
	if err != nil && from != nil && config.Persistent {
		_ = r.catalog.erase(local.name) // It would open empty. The first error says more than this one would.
	}
	return w, err
}

func (r *Registry) start(local localWorld, config wire.WorldConfig, from *world.Snapshot, permanent bool) (*world.World, error) {
	w, err := world.New(r.env, local.name, config, from)
	if ending.WorldFailed.Is(err) {
		return nil, err
	}
	if errors.Is(err, store.ErrDamaged) || errors.Is(err, kernel.ErrDamaged) {
		return nil, ending.StorageDamaged.Errorf("opening world %q: %v", local.name, err)
	} else if err != nil {
		return nil, ending.StorageFailed.Errorf("opening world %q: %v", local.name, err)
	}
	err = r.launch(local, w, permanent)
	if err != nil {
		return nil, err
	}
	return w, nil
}

func (r *Registry) launch(local localWorld, w *world.World, permanent bool) error {
	r.refusals.forget(local.name)
	r.table.add(w, permanent)
	r.loops.Go(func() { r.run(w, local.claim) })
	// After add, so that the end of the claim either shows here or finds the world.
	if err := local.claim.Err(); err != nil {
		r.table.retire(w, err)
		return w.Err()
	}
	return nil
}
