package server

import (
	"log/slog"
	"net/http"
	"net/http/pprof"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/frametide/frametide/server/internal/inspector"
	"github.com/frametide/frametide/server/internal/session"
)

func (s *Server) newHTTPServer(host session.Host) *http.Server {
	guard := &s.security
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", guard.forStaticTokens(promhttp.HandlerFor(s.env.Metrics.Registry, promhttp.HandlerOpts{})))
	routes.Handle("/debug/pprof/", guard.forAdmins(profiles()))
	routes.HandleFunc("GET /healthz", s.serveHealth)
	routes.Handle("GET /v1/session", s.sockets)
	inspector.Mount(routes, host, guard.forAdmins)
	return &http.Server{
		Handler:        guard.checkHost(routes),
		BaseContext:    markLoopback,
		MaxHeaderBytes: mostHeaderBytes,
		ReadTimeout:    10 * time.Second,
		IdleTimeout:    2 * time.Minute,
		ErrorLog:       slog.NewLogLogger(s.env.Logger.Handler(), slog.LevelWarn),
	}
}

// profiles leaves out the command line, which may hold a database's password.
func profiles() http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /debug/pprof/", pprof.Index)
	routes.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	routes.HandleFunc("GET /debug/pprof/trace", pprof.Trace)
	return routes
}
