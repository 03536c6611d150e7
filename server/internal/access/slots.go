package access

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"syscall"
	"time"
)

// Slots counts what addresses hold open. Its zero value has no room.
type Slots struct {
	// Total does not bind loopback, so that a flood cannot fail the machine's own health check.
	PerAddress, Total int

	mu    sync.Mutex
	held  map[Address]int
	total int
}

// Take takes a slot, if there is one.
func (s *Slots) Take(address Address) bool { return s.take(address, 0) }

// take is Take for a caller that may pass Total by a reserve.
func (s *Slots) take(address Address, reserve int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held[address] >= s.PerAddress || s.total >= s.Total+reserve && !address.ip.IsLoopback() {
		return false
	}
	if s.held == nil {
		s.held = map[Address]int{}
	}
	s.held[address]++
	s.total++
	return true
}

// Release undoes a Take.
func (s *Slots) Release(address Address) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.total--
	if s.held[address]--; s.held[address] == 0 {
		delete(s.held, address)
	}
}

// LimitListener returns a listener that has at most so many TCP connections open, and half of
// them from one address. It closes any others. It logs that, and a lack of file descriptors, at most
// once a second.
func LimitListener(listener net.Listener, most int, logger *slog.Logger) net.Listener {
	return &limitedListener{
		Listener: listener, logger: logger, open: map[*net.TCPConn]Address{},
		slots: Slots{PerAddress: (most + 1) / 2, Total: most},
	}
}

// limitedListener does not wrap its connections, since grpc-go tunes only a *net.TCPConn. So it
// does not hear of their closing, and looks for closed ones when it runs out of slots.
type limitedListener struct {
	net.Listener
	logger        *slog.Logger
	slots         Slots
	open          map[*net.TCPConn]Address
	nextSweep     time.Time
	nextComplaint time.Time
}

func (l *limitedListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) {
			l.complain(slog.LevelError, "cannot accept connections for lack of file descriptors; raise the process's limit on open files", "error", err)
		}
		tcp, ok := conn.(*net.TCPConn)
		if !ok {
			return conn, err
		}
		address := AddressOf(conn.RemoteAddr().String())
		if l.slots.Take(address) || l.sweep() && l.slots.Take(address) {
			l.open[tcp] = address
			return conn, nil
		}
		l.complain(slog.LevelWarn, "refusing connections past max-connections, of which one address may have half", "peer.address", conn.RemoteAddr().String())
		_ = conn.Close()
	}
}

func (l *limitedListener) complain(level slog.Level, message string, fields ...any) {
	if now := time.Now(); now.After(l.nextComplaint) {
		l.nextComplaint = now.Add(time.Second)
		l.logger.Log(context.Background(), level, message, fields...)
	}
}

// sweep frees the slots of closed connections, unless it did so a moment ago: a flood must not
// buy a long scan with each connection.
func (l *limitedListener) sweep() bool {
	now := time.Now()
	if now.Before(l.nextSweep) {
		return false
	}
	l.nextSweep = now.Add(time.Duration(len(l.open)) * time.Microsecond)
	for conn, address := range l.open {
		if raw, err := conn.SyscallConn(); err != nil || raw.Control(func(uintptr) {}) != nil {
			delete(l.open, conn)
			l.slots.Release(address)
		}
	}
	return true
}
