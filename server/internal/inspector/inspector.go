// Package inspector serves the page that shows a server's worlds live, and the data and
// controls behind it. Those are private to the page; programs use WorldService.
package inspector

import (
	"embed"
	"net/http"
	"path"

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
		"tasks": longCall(s.tasks), "variables": longCall(s.variables),
		"time-scale": call(s.setTimeScale), "step": longCall(s.step), "seek": longCall(s.seek), "disconnect": call(s.disconnect),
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

// target names a world and, unless Run is empty, the very run of it that the page shows. Owners' ids
// and tasks' serials start again in each run.
type target struct {
	World string `json:"world"`
	Run   string `json:"run"`
}

func (s service) find(t target) (*world.World, error) {
	w := s.host.Worlds.Running(t.World)
	switch {
	case t.Run != "" && (w == nil || w.RunID() != t.Run):
		return nil, ending.UnknownWorld.Errorf("the world %.64q that this page showed has gone; it was closed, or the server was restarted", t.World)
	case w == nil:
		return nil, ending.UnknownWorld.Errorf("no world named %.64q is running on this server", t.World)
	}
	return w, nil
}
