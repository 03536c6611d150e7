// Package cutproxy is a TCP proxy for tests, which loses connections as a bad network does: it cuts them
// at seeded random bytes, swallows their traffic in silence, and delays it. Its command lets tests in
// other languages use it.
package cutproxy

import (
	"math/rand/v2"
	"net"
	"sync"
	"time"
)

// Faults is what a proxy does to its connections. Its zero value does nothing to them.
type Faults struct {
	// Seed decides where each connection is cut, by the order in which they came.
	Seed uint64
	// Each direction of a connection cuts it after MinBytes to MaxBytes bytes, unless MaxBytes is 0. So
	// the busier direction mostly does, or the one that OnlyUp or OnlyDown names. Up is to the server.
	MinBytes, MaxBytes int
	OnlyUp, OnlyDown   bool
	// Silent is the share of those cuts, from 0 to 1, that close nothing and swallow what follows.
	Silent float64
	// Latency delays each direction, so a round trip takes twice as long.
	Latency time.Duration
}

// Proxy forwards connections to one server. Any goroutine may call it.
type Proxy struct {
	listener net.Listener
	running  sync.WaitGroup

	mu       sync.Mutex
	dial     func() (net.Conn, error)
	faults   Faults
	refusing bool
	closed   bool
	links    map[*link]struct{}
	stats    Stats
}

// Stats counts what a proxy has done.
type Stats struct {
	Connections, Cuts  int
	BytesUp, BytesDown int
}

// Listen starts a proxy to a TCP address, on a free port of loopback. The caller must close it.
func Listen(target string, faults Faults) (*Proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	return Serve(listener, dialer(target), faults), nil
}

func dialer(target string) func() (net.Conn, error) {
	return func() (net.Conn, error) { return net.DialTimeout("tcp", target, 10*time.Second) }
}

// Serve starts a proxy on any listener, such as one in memory. The caller must close it.
func Serve(listener net.Listener, dial func() (net.Conn, error), faults Faults) *Proxy {
	p := &Proxy{listener: listener, dial: dial, faults: faults, links: map[*link]struct{}{}}
	p.running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.running.Go(func() { p.forward(client) })
		}
	})
	return p
}

// Addr is the HOST:PORT for clients.
func (p *Proxy) Addr() string { return p.listener.Addr().String() }

func (p *Proxy) locked(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f()
}

// Stats returns the counts so far.
func (p *Proxy) Stats() (stats Stats) {
	p.locked(func() { stats = p.stats })
	return stats
}

// SetFaults replaces the faults. Open connections take the new latency, and are spared if MaxBytes is 0.
func (p *Proxy) SetFaults(faults Faults) { p.locked(func() { p.faults = faults }) }

// SetTarget sends later connections to another TCP address.
func (p *Proxy) SetTarget(target string) { p.locked(func() { p.dial = dialer(target) }) }

// Refuse says whether new connections are closed at once, as in an outage.
func (p *Proxy) Refuse(refusing bool) { p.locked(func() { p.refusing = refusing }) }

// Cut closes the open connections, at both ends.
func (p *Proxy) Cut() { p.eachLink((*link).close) }

// Swallow makes the open connections deliver nothing more, not even a close.
func (p *Proxy) Swallow() { p.eachLink(func(l *link) { l.swallowing.Store(true) }) }

func (p *Proxy) eachLink(cut func(*link)) {
	p.locked(func() {
		for l := range p.links {
			p.stats.Cuts++
			cut(l)
		}
	})
}

// Close ends the proxy and its connections, and waits for them.
func (p *Proxy) Close() {
	_ = p.listener.Close() // It may be closed already.
	p.locked(func() { p.closed = true })
	p.Cut()
	p.running.Wait()
}

func (p *Proxy) forward(client net.Conn) {
	defer client.Close()
	p.mu.Lock()
	dial, faults, refusing := p.dial, p.faults, p.refusing
	if !refusing {
		p.stats.Connections++
	}
	random := rand.New(rand.NewPCG(faults.Seed, uint64(p.stats.Connections)))
	p.mu.Unlock()
	if refusing {
		return
	}
	server, err := dial()
	if err != nil {
		return
	}
	l := &link{proxy: p, client: client, server: server, silent: random.Float64() < faults.Silent, closed: make(chan struct{})}
	defer l.close()
	p.locked(func() {
		p.links[l] = struct{}{}
		if p.closed {
			l.close()
		}
	})
	defer p.locked(func() { delete(p.links, l) })
	l.run(faults.budget(random, faults.OnlyDown), faults.budget(random, faults.OnlyUp))
}

// budget returns how many bytes a direction carries before its cut, or -1 for no cut.
func (f Faults) budget(random *rand.Rand, spared bool) int {
	if f.MaxBytes == 0 || spared {
		return -1
	}
	return f.MinBytes + random.IntN(max(f.MaxBytes-f.MinBytes, 0)+1)
}
