//go:build linux

package servicetest

import (
	"io"
	"net"
	"sync"
	"testing"
)

// Relay is an address that can be pointed at one server after another, like a name in DNS.
type Relay struct {
	Address string

	mu      sync.Mutex
	target  string
	clients []net.Conn
}

// StartRelay returns one that leads to an address until the test ends.
func StartRelay(t testing.TB, target string) *Relay {
	t.Helper()
	listener, err := net.Listen("tcp", Host+":0")
	Must(t, err)
	r := &Relay{Address: listener.Addr().String(), target: target}
	t.Cleanup(func() {
		Must(t, listener.Close())
		r.Drop()
	})
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go r.serve(client)
		}
	}()
	return r
}

// Point changes where new connections go.
func (r *Relay) Point(target string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.target = target
}

// Drop closes every connection.
func (r *Relay) Drop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, client := range r.clients {
		_ = client.Close() // It may have ended.
	}
	r.clients = nil
}

func (r *Relay) serve(client net.Conn) {
	defer client.Close()
	r.mu.Lock()
	r.clients = append(r.clients, client)
	server, err := net.Dial("tcp", r.target)
	r.mu.Unlock()
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, client) // Any failure ends the connection.
	}()
	_, _ = io.Copy(client, server)
}
