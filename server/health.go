package server

import (
	"context"
	"fmt"
	"net/http"
	"time"

	healthpb "google.golang.org/grpc/health/grpc_health_v1"
)

// everySecond calls f until ctx ends.
func everySecond(ctx context.Context, f func()) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			f()
		}
	}
}

// followLoops makes health NOT_SERVING for as long as stalled names a world, until ctx ends. A
// process that answers but runs no frames is of no use to its clients. Nor is a cluster's server
// that has lost its lease, or one whose store is failing.
func (s *Server) followLoops(ctx context.Context, stalled func() []string) {
	healthy, serving := true, true
	everySecond(ctx, func() {
		switch worlds := stalled(); {
		case healthy && len(worlds) > 0:
			s.env.Logger.Error("not serving, since worlds run no frames", "count", len(worlds), "world", worlds[0])
			healthy = false
		case !healthy && len(worlds) == 0:
			s.env.Logger.Info("every world runs frames again")
			healthy = true
		}
		if now := healthy && !s.storeFailing.Load() && s.backend.registry.Check() == nil; now != serving {
			serving = now
			s.setHealth(ctx, serving)
		}
	})
}

// followStore sets storeFailing while check fails, until ctx ends. It has a goroutine of its own, since a
// check may wait for the store.
func (s *Server) followStore(ctx context.Context, check func(context.Context) error) {
	const tolerated = 1 // as when a database restarts
	failures := 0
	everySecond(ctx, func() {
		err := check(ctx)
		if failures++; err == nil {
			failures = 0
		}
		failing := failures > tolerated
		wasFailing := s.storeFailing.Swap(failing)
		if failing && !wasFailing && ctx.Err() == nil {
			s.env.Logger.Error("not serving, since the store can take no commit", "error", err)
		} else if wasFailing && !failing {
			s.env.Logger.Info("the store takes commits again")
		}
	})
}

// setHealth covers every service. It does nothing once a shutdown has begun.
func (s *Server) setHealth(ctx context.Context, serving bool) {
	status := healthpb.HealthCheckResponse_NOT_SERVING
	if serving {
		status = healthpb.HealthCheckResponse_SERVING
	}
	services, _ := s.health.List(ctx, &healthpb.HealthListRequest{}) // It fails only past 100 of them.
	for service := range services.GetStatuses() {
		s.health.SetServingStatus(service, status)
	}
}

// serveHealth names no world, since it needs no token.
func (s *Server) serveHealth(w http.ResponseWriter, r *http.Request) {
	health, err := s.health.Check(r.Context(), &healthpb.HealthCheckRequest{})
	if err != nil || health.GetStatus() != healthpb.HealthCheckResponse_SERVING {
		http.Error(w, "not serving", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}
