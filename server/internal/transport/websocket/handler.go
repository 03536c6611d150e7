// Package websocket carries sessions over WebSockets, in protobuf or JSON. docs/websocket.md has the protocol.
package websocket

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc/status"

	"github.com/frametide/frametide/server/internal/access"
	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/logs"
	"github.com/frametide/frametide/server/internal/session"
	"github.com/frametide/frametide/server/internal/transport"
)

// The subprotocols of a WebSocket.
const (
	protoSubprotocol = "frametide.v1.proto"
	jsonSubprotocol  = "frametide.v1.json"
	// bearerSubprotocol is followed by a token, since a browser can set no other header.
	bearerSubprotocol = "frametide.bearer."
)

// Handler serves sessions.
type Handler struct {
	Host session.Host
	Gate *access.Gate
	// AllowsOrigin says which origins, besides the server's own, may open one.
	AllowsOrigin func(origin string) bool
	// Cutoff ends when a shutdown stops waiting for clients.
	Cutoff context.Context

	sockets openSockets
}

// Close refuses new WebSockets, and waits for those that are open, which an http.Server forgets.
func (h *Handler) Close() { h.sockets.closeAndWait() }

// ServeHTTP runs a session. Once the handshake is good it refuses only on the WebSocket,
// because a browser hides an HTTP status from its page.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if origin := r.Header.Get("Origin"); !h.allowsOrigin(origin, r.Host) {
		h.Host.Env.Logger.Info("refused a WebSocket from another origin; allow it with --allow-origin", "origin", fmt.Sprintf("%.100s", origin), logs.PeerKey, r.RemoteAddr)
		http.Error(w, fmt.Sprintf("pages from %.100q may not open a session; allow that with --allow-origin", origin), http.StatusForbidden)
		return
	}
	offered := offeredSubprotocols(r)
	chosen := slices.IndexFunc(offered, func(name string) bool { return name == protoSubprotocol || name == jsonSubprotocol })
	if chosen < 0 {
		http.Error(w, "open a WebSocket with the subprotocol "+protoSubprotocol+" or "+jsonSubprotocol, http.StatusBadRequest)
		return
	}
	if added := h.sockets.add(); !added {
		http.Error(w, ending.MessageOf(ending.ShuttingDown()), http.StatusServiceUnavailable)
		return
	}
	defer h.sockets.done()
	s, err := accept(w, r, offered[chosen], h.Host)
	if err != nil {
		return // The client has been told.
	}
	defer context.AfterFunc(h.Cutoff, func() { s.link.cut(errDisconnected) })()

	ctx, began, caller := session.WithIdentity(s.link.ctx), time.Now(), h.identify(r, offered)
	release, err := h.Gate.TakeSlot(caller)
	if err == nil {
		defer release()
		err = h.serve(ctx, caller, s)
	}
	code := status.Code(err)
	fields := append(session.LogFields(ctx), "ended", s.link.loss.HowEnded(err), logs.PeerKey, r.RemoteAddr, "code", code.String(), "duration", time.Since(began))
	if err != nil {
		fields = append(fields, "error", ending.MessageOf(err))
	}
	h.Host.Env.Logger.Log(ctx, transport.LogLevel(code), "finished WebSocket", fields...)
	s.finish(err)
}

func (h *Handler) serve(ctx context.Context, caller access.Caller, s *socket) error {
	ctx, err := caller.ActAs(ctx, access.Player)
	if err != nil {
		return err
	}
	if err := h.Gate.AwaitRate(ctx, caller.Address); err != nil {
		return err
	}
	err = h.Host.Serve(ctx, s)
	if err != nil && s.link.ctx.Err() != nil {
		return context.Cause(s.link.ctx)
	}
	return err
}

// allowsOrigin admits a client that is no browser, a page of this server, and those listed.
func (h *Handler) allowsOrigin(origin, host string) bool {
	u, err := url.Parse(origin)
	return origin == "" || err == nil && u.Host != "" && strings.EqualFold(u.Host, host) || h.AllowsOrigin(strings.ToLower(origin))
}

func offeredSubprotocols(r *http.Request) []string {
	return strings.FieldsFunc(strings.Join(r.Header.Values("Sec-WebSocket-Protocol"), ","), func(c rune) bool {
		return c == ',' || c == ' ' || c == '\t'
	})
}

// identify takes the token from a subprotocol, or else from the Authorization header.
func (h *Handler) identify(r *http.Request, offered []string) access.Caller {
	for _, name := range offered {
		if text, ok := strings.CutPrefix(name, bearerSubprotocol); ok {
			token, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(text, "="))
			if err != nil {
				return access.Caller{Address: access.AddressOf(r.RemoteAddr), Refusal: ending.Unauthenticated.Errorf(
					"the token after %q must be in unpadded base64url", bearerSubprotocol)}
			}
			return h.Gate.Caller(r.RemoteAddr, string(token))
		}
	}
	return h.Gate.Caller(r.RemoteAddr, access.BearerToken(r))
}

type openSockets struct {
	mu     sync.Mutex
	closed bool
	open   sync.WaitGroup
}

func (o *openSockets) add() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.closed {
		o.open.Add(1)
	}
	return !o.closed
}

func (o *openSockets) done() { o.open.Done() }

func (o *openSockets) closeAndWait() {
	o.mu.Lock()
	o.closed = true
	o.mu.Unlock()
	o.open.Wait()
}
