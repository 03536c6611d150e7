package registry

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/ending"
)

// refusals has the saved worlds that could not be opened at the start, until they are opened or erased.
type refusals struct {
	mu     sync.Mutex
	causes map[string]error
}

func (r *refusals) add(name string, cause error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.causes == nil {
		r.causes = map[string]error{}
	}
	r.causes[name] = cause
}

func (r *refusals) forget(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.causes, name)
}

// addTo lists each world without figures, and with a warning.
func (r *refusals) addTo(list *pb.ListWorldsResponse) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(r.causes)) {
		warning := fmt.Sprintf("world %q is refused: %s", name, ending.MessageOf(r.causes[name]))
		list.Worlds = append(list.Worlds, &pb.Report{World: strings.ToValidUTF8(name, "?"), Config: &pb.WorldConfig{Persistent: true}})
		list.Warnings = append(list.Warnings, strings.ToValidUTF8(warning, "?"))
	}
}

// Refused counts the saved worlds that could not be opened at the start, and still have not been.
func (r *Registry) Refused() int {
	r.refusals.mu.Lock()
	defer r.refusals.mu.Unlock()
	return len(r.refusals.causes)
}

// openSaved opens every saved world and the default one. A saved world that the store cannot supply is
// refused, so that it does not keep the others from running.
func (r *Registry) openSaved(ctx context.Context) error {
	names, err := r.catalog.names(ctx)
	if err != nil {
		return err
	}
	for _, name := range names {
		_, err := r.Find(ctx, name)
		if ending.StorageDamaged.Is(err) || ending.StorageFailed.Is(err) {
			r.env.Logger.Error("a saved world is refused", "world", name, "error", ending.MessageOf(err))
			r.refusals.add(name, err)
		} else if err != nil {
			return err
		}
	}
	if !slices.Contains(names, DefaultWorld) {
		_, err = r.Find(ctx, DefaultWorld)
	}
	return err
}
