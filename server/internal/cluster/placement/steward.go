package placement

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/server/internal/cluster"
	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/registry"
	"github.com/frametide/frametide/server/internal/world"
)

// steward is the cluster.Host of a registry: it keeps the running worlds in step with the claims.
type steward struct {
	worlds *registry.Registry
	logger *slog.Logger
	// unusedSince has the claims that had no world when they were last looked at.
	unusedSince map[string]time.Time
}

// claimGrace is how long a claim waits for the client that was sent here to create its world.
const claimGrace = 5 * time.Second

func (s *steward) Sessions() int {
	_, sessions := s.worlds.Counts()
	return sessions
}

func (s *steward) Evict(cause error) { s.worlds.StopAll(clusterError(cause)) }

func (s *steward) Fenced(name string) {
	if w := s.worlds.Running(name); w != nil {
		s.giveUp(w, "the database no longer takes this server's edits")
	}
}

func (s *steward) giveUp(w *world.World, why string) {
	wasRunning := s.worlds.Stop(w, ending.Cluster.Errorf("world %q was stopped, since %s; join it again", w.Name(), why))
	if wasRunning {
		s.logger.Warn("stopping a world", "world", w.Name(), "cause", why)
	}
}

// Tend opens the worlds that other servers have placed here, stops those whose claim has gone, and
// releases the claims that nobody came for.
func (s *steward) Tend(ctx context.Context, term *cluster.Term) error {
	// Before the claims are read, or a world that has just started would seem to have none.
	unclaimed := map[string]*world.World{}
	for _, w := range s.worlds.All() {
		unclaimed[w.Name()] = w
	}
	claims, err := term.Claims(ctx, term.Self())
	if err != nil {
		return err
	}
	unused := map[string]time.Time{}
	for _, name := range claims {
		if unclaimed[name] == nil {
			unused[name] = time.Now()
		}
		delete(unclaimed, name)
	}
	for _, w := range unclaimed {
		s.giveUp(w, "etcd no longer has this server's claim to it")
	}
	for name := range unused {
		since, seen := s.unusedSince[name]
		if seen {
			unused[name] = since
		}
		if seen && time.Since(since) > claimGrace {
			s.worlds.WhileUnused(name, claim{term, name}.Release)
			continue
		}
		_, err := s.worlds.Find(ctx, name)
		if !seen && (ending.StorageFailed.Is(err) || ending.StorageDamaged.Is(err)) {
			s.logger.Error("a world that was placed here cannot be opened", "world", name, "error", ending.MessageOf(err))
		}
	}
	s.unusedSince = unused
	return nil
}

// Inherit places the persistent worlds of a server that has gone.
func (s *steward) Inherit(ctx context.Context, server string) error {
	names, err := s.worlds.Catalog().Store.LastOpenedBy(ctx, server)
	return cmp.Or(s.place(ctx, names), err)
}

// Revive places the worlds that have saved spawns and no server.
func (s *steward) Revive(ctx context.Context, term *cluster.Term) error {
	names, err := s.worlds.Catalog().Store.WithState(ctx, kernel.SpawnKeyPrefix)
	if err != nil || len(names) == 0 {
		return err
	}
	claimed, err := term.Claimed(ctx)
	if err != nil {
		return err
	}
	return s.place(ctx, slices.DeleteFunc(names, func(name string) bool {
		_, found := slices.BinarySearch(claimed, name)
		return found
	}))
}

func (s *steward) place(ctx context.Context, names []string) error {
	for _, name := range names {
		// Tend opens each. One that finds no room is placed when it is next wanted.
		err := s.worlds.Assign(ctx, name)
		if ending.Cluster.Is(err) || ending.StorageFailed.Is(err) {
			return err
		}
	}
	return nil
}
