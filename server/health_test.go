package server

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	healthpb "google.golang.org/grpc/health/grpc_health_v1"
)

func TestHealthFollowsTheLoopsUntilAShutdown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, err := New(Config{})
		if err != nil {
			t.Fatal(err)
		}
		var stalled atomic.Value
		go s.followLoops(t.Context(), func() []string { return stalled.Load().([]string) })
		want := func(worlds []string, serving bool) {
			t.Helper()
			stalled.Store(worlds)
			time.Sleep(time.Second)
			synctest.Wait()
			page := httptest.NewRecorder()
			if s.serveHealth(page, httptest.NewRequest(http.MethodGet, "/healthz", nil)); (page.Code == http.StatusOK) != serving {
				t.Errorf("with %q stalled /healthz is %d", worlds, page.Code)
			}
			all, _ := s.health.List(t.Context(), &healthpb.HealthListRequest{})
			for service, health := range all.GetStatuses() {
				if (health.GetStatus() == healthpb.HealthCheckResponse_SERVING) != serving {
					t.Errorf("with %q stalled %q is %v", worlds, service, health)
				}
			}
		}
		want(nil, true)
		want([]string{"arena"}, false)
		want(nil, true)
		want([]string{"arena"}, false)
		if err := s.Shutdown(t.Context()); err != nil {
			t.Error(err)
		}
		want(nil, false)
	})
}
