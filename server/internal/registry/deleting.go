package registry

import (
	"context"

	"github.com/frametide/frametide/server/internal/ending"
)

// Delete ends a world's sessions and removes it. A persistent one needs erase.
func (r *Registry) Delete(ctx context.Context, name string, erase bool) error {
	return r.withWorld(ctx, name, Nowhere, func(local localWorld) error {
		w := local.running
		saved := local.saved != nil || w != nil && w.Config().Persistent
		switch {
		case w == nil && !saved:
			return errNoWorld(name)
		case saved && !erase:
			return ending.WrongState.Errorf("world %q is persistent; set erase to delete it and its saved chunks", name)
		}
		if w != nil {
			r.table.retire(w, ending.WorldDeleted.Errorf("world %q was deleted", name))
			<-w.Stopped()
		}
		if !saved {
			return nil
		}
		err := r.catalog.erase(name)
		if err == nil {
			r.refusals.forget(name)
		}
		return err
	})
}

// CheckSaved says why there is no persistent world of a name. It neither starts nor claims the world,
// so that one which cannot run can still be copied, and by any server.
func (r *Registry) CheckSaved(ctx context.Context, name string) error {
	unlock, err := r.names.lock(ctx, name)
	if err != nil {
		return err
	}
	defer unlock()
	if saved, err := r.catalog.lookUp(ctx, name); err != nil || saved != nil {
		return err
	}
	if w, err := r.locate(ctx, name); w != nil || ending.WorldElsewhere.Is(err) {
		return ending.WrongState.Errorf("world %q is not persistent, so it has nothing saved to back up", name)
	} else if err != nil {
		return err
	}
	return errNoWorld(name)
}

func errNoWorld(name string) error {
	return ending.UnknownWorld.Errorf("there is no world named %.64q", name)
}
