package cutproxy

import (
	"bytes"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

const (
	pieceBytes = 32 << 10
	// delayedPieces bounds what a direction holds for the sake of its latency.
	delayedPieces = 256
)

// link is a client's connection, and the one to the server that goes with it.
type link struct {
	proxy          *Proxy
	client, server net.Conn
	// silent says that its cut at a random byte swallows instead of closing.
	silent     bool
	swallowing atomic.Bool
	closing    sync.Once
	closed     chan struct{}
}

// piece is bytes on their way.
type piece struct {
	data []byte
	due  time.Time
	// cuts says that the link is cut once these have arrived.
	cuts bool
	// done, unless it is nil, is closed once they have.
	done chan struct{}
}

func (l *link) close() {
	l.closing.Do(func() {
		close(l.closed)
		_, _ = l.client.Close(), l.server.Close() // Either may be broken already.
	})
}

// run returns when both directions have ended.
func (l *link) run(upBudget, downBudget int) {
	var both sync.WaitGroup
	stats := &l.proxy.stats
	both.Go(func() { l.carry(l.client, l.server, upBudget, &stats.BytesUp) })
	both.Go(func() { l.carry(l.server, l.client, downBudget, &stats.BytesDown) })
	both.Wait()
}

// carry forwards one direction. The proxy's lock guards count.
func (l *link) carry(from, to net.Conn, budget int, count *int) {
	pieces, delivered := make(chan piece, delayedPieces), make(chan struct{})
	go func() {
		defer close(delivered)
		for p := range pieces {
			l.deliver(p, to)
		}
	}()
	buffer := make([]byte, pieceBytes)
	for err := error(nil); err == nil; {
		var n int
		n, err = from.Read(buffer)
		p, delayed := piece{data: buffer[:n]}, false
		l.proxy.locked(func() {
			faults := l.proxy.faults
			if p.cuts = budget >= 0 && n > budget && faults.MaxBytes > 0; p.cuts {
				p.data = p.data[:budget]
				l.proxy.stats.Cuts++
			}
			*count += len(p.data)
			p.due, delayed = time.Now().Add(faults.Latency), faults.Latency > 0
		})
		budget -= n
		if delayed {
			p.data = bytes.Clone(p.data)
			pieces <- p
		} else { // The proxy then holds nothing, so the writer soon feels a reader that stops.
			p.done = make(chan struct{})
			pieces <- p
			<-p.done
		}
	}
	close(pieces)
	<-delivered
	if !l.swallowing.Load() {
		l.close()
	}
}

func (l *link) deliver(p piece, to net.Conn) {
	if wait := time.Until(p.due); wait > 0 {
		select {
		case <-time.After(wait):
		case <-l.closed:
		}
	}
	if len(p.data) > 0 && !l.swallowing.Load() {
		_, _ = to.Write(p.data) // The other direction's read fails too, and closes the link.
	}
	switch {
	case p.cuts && l.silent:
		l.swallowing.Store(true)
	case p.cuts:
		l.close()
	}
	if p.done != nil {
		close(p.done)
	}
}
