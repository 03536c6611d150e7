// Package inspector serves the page that shows a server's worlds live, and the data and
// controls behind it. Those are private to the page; programs use WorldService.
package inspector

import (
	"context"
	"embed"
	"encoding/json"
	"mime"
	"net/http"
	"path"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/rpc"
	"github.com/frametide/frametide/server/internal/session"
	"github.com/frametide/frametide/server/internal/world"
)

//go:embed page
var page embed.FS

// The types are fixed here, because a machine's own table may be wrong about them.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8", ".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml",
}

// policy lets the page load only its own files. Trusted types make the browser refuse to
// parse any string as HTML, so that no slip in a script can turn a client's text into markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

const (
	mostRequestBytes = 128 << 10
	// callTimeout is for a manual world that cannot answer, because it waits for a client to read.
	callTimeout = 10 * time.Second
)

type service struct {
	host  session.Host
	admin *rpc.Worlds
}

// Mount serves the page at /, to anyone, and its calls to those that forAdmins lets through.
func Mount(routes *http.ServeMux, host session.Host, forAdmins func(http.Handler) http.Handler) {
	routes.Handle("GET /{$}", guarded(http.HandlerFunc(serveFile)))
	routes.Handle("GET /inspector/{file}", guarded(http.HandlerFunc(serveFile)))
	// Every call is a POST, even one that only reads, so that this check covers it.
	sameOrigin := http.NewCrossOriginProtection()
	s := service{host, rpc.NewWorlds(host)}
	for name, handler := range map[string]http.Handler{
		"worlds": call(s.worlds), "world": call(s.world), "map": call(s.chunkMap), "settings": call(s.settings),
		"time-scale": call(s.setTimeScale), "step": call(s.step), "disconnect": call(s.disconnect),
	} {
		routes.Handle("POST /inspector/api/"+name, guarded(sameOrigin.Handler(forAdmins(handler))))
	}
}

func guarded(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

func serveFile(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("file")
	if name == "" {
		name = "index.html"
	}
	content, err := page.ReadFile("page/" + name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", contentTypes[path.Ext(name)])
	_, _ = w.Write(content) // It fails only if the browser has gone.
}

// call makes a handler of a function from JSON to JSON. Its errors are plain text.
func call[Request, Response any](f func(context.Context, Request) (Response, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// No other origin can send this type without asking first, whatever its browser's age.
		if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
			http.Error(w, "the request's Content-Type must be application/json", http.StatusUnsupportedMediaType)
			return
		}
		var request Request
		decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, mostRequestBytes))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&request); err != nil {
			http.Error(w, "the request cannot be read: "+err.Error(), http.StatusBadRequest)
			return
		}
		ctx, cancel := context.WithTimeout(r.Context(), callTimeout)
		defer cancel()
		response, err := f(ctx, request)
		if err != nil {
			fail(w, status.Convert(err))
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(response) // It fails only if the browser has gone.
	})
}

func fail(w http.ResponseWriter, s *status.Status) {
	code, message := http.StatusServiceUnavailable, s.Message()
	switch s.Code() {
	case codes.InvalidArgument:
		code = http.StatusBadRequest
	case codes.Unauthenticated:
		code = http.StatusUnauthorized
	case codes.NotFound:
		code = http.StatusNotFound
	case codes.FailedPrecondition, codes.ResourceExhausted:
		code = http.StatusConflict
	case codes.DeadlineExceeded:
		message = "a world did not answer in " + callTimeout.String() + "; a manual one may be in a long step, or waiting for a client to read"
	}
	http.Error(w, message, code)
}

func (s service) find(name string) (*world.World, error) {
	w := s.host.Worlds.Running(name)
	if w == nil {
		return nil, ending.UnknownWorld.Errorf("no world named %.64q is running on this server", name)
	}
	return w, nil
}
