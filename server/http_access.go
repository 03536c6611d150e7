package server

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/frametide/frametide/internal/credential"
	"github.com/frametide/frametide/server/internal/access"
	"github.com/frametide/frametide/server/internal/ending"
)

// forAdmins guards a handler with an admin's token, sent as "Authorization: Bearer TOKEN". The
// request's context ends if the token is revoked.
func (s *security) forAdmins(next http.Handler) http.Handler { return s.forRole(access.Admin, next) }

// forStaticTokens admits only tokens that the operator has handed out. Anyone who signs up for a game has a signed one.
func (s *security) forStaticTokens(next http.Handler) http.Handler {
	return s.forRole(access.Player, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if access.PlayerOf(r.Context()) != "" {
			refuse(w, ending.Denied.Errorf("this needs a token from a token file, and the one sent is a signed player's"))
			return
		}
		next.ServeHTTP(w, r)
	}))
}

func (s *security) forRole(least access.Role, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, err := s.gate.Caller(r.RemoteAddr, access.BearerToken(r)).ActAs(r.Context(), least)
		if err != nil {
			refuse(w, err)
			return
		}
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

// refuse answers an HTTP request with an ending.
func refuse(w http.ResponseWriter, err error) {
	code := http.StatusForbidden
	switch status.Code(err) {
	case codes.Unauthenticated:
		w.Header().Set("WWW-Authenticate", `Bearer realm="frametide"`)
		code = http.StatusUnauthorized
	case codes.ResourceExhausted:
		code = http.StatusTooManyRequests
	case codes.Unavailable:
		code = http.StatusServiceUnavailable
	}
	http.Error(w, status.Convert(err).Message(), code)
}

type onLoopbackKey struct{}

// markLoopback is the base context of a listener's requests.
func markLoopback(listener net.Listener) context.Context {
	address, ok := listener.Addr().(*net.TCPAddr)
	return context.WithValue(context.Background(), onLoopbackKey{}, ok && address.IP.IsLoopback())
}

// checkHost keeps out a web page whose own name has been made to resolve to 127.0.0.1, which a
// browser would let read the answers.
func (s *security) checkHost(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := hostName(r.Host)
		if r.Context().Value(onLoopbackKey{}) == true && name != "" && !credential.IsLoopback(name) && !s.hosts.has(name) {
			http.Error(w, fmt.Sprintf("this server listens on loopback, and is not known as %.100q; allow that with --allow-host", name), http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func hostName(hostPort string) string {
	return strings.ToLower(strings.TrimSuffix((&url.URL{Host: hostPort}).Hostname(), "."))
}

// allowed is a list of hosts or origins, where * is any.
type allowed []string

func (a allowed) has(name string) bool { return slices.Contains(a, name) || slices.Contains(a, "*") }

func parseHosts(hosts []string) (names allowed, err error) {
	for _, host := range hosts {
		name := hostName(strings.TrimSpace(host))
		if name == "" || name != "*" && strings.ContainsAny(host, "/*") {
			return nil, fmt.Errorf("--allow-host is %q; it must be a name such as game.example.com, or *", host)
		}
		names = append(names, name)
	}
	return names, nil
}

// parseOrigins puts origins in the form that a browser sends.
func parseOrigins(origins []string) (parsed allowed, err error) {
	for _, origin := range origins {
		origin = strings.ToLower(strings.TrimSuffix(strings.TrimSpace(origin), "/"))
		if origin != "*" && origin != "null" {
			u, err := url.Parse(origin)
			if err != nil || u.Host == "" || origin != u.Scheme+"://"+u.Host || strings.Contains(origin, "*") {
				return nil, fmt.Errorf("--allow-origin is %q; it must be SCHEME://HOST[:PORT], such as http://localhost:5173, or *", origin)
			}
			origin = strings.TrimSuffix(origin, map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
		}
		parsed = append(parsed, origin)
	}
	return parsed, nil
}
