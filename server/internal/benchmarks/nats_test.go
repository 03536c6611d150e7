//go:build linux

package benchmarks_test

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"os/exec"
	"regexp"
	"strconv"
	"sync"
	"syscall"
	"testing"
)

var natsListening = regexp.MustCompile(`Listening for client connections on (\S+)`)

// natsBroker is a baseline: nats-server with its default settings.
type natsBroker struct{ *process }

func startNATS(b *testing.B) broker {
	path, err := exec.LookPath("nats-server")
	if err != nil {
		b.Skip("nats-server is not on PATH; Debian's package of that name puts it in /usr/sbin")
	}
	command := exec.Command(path, "--addr", "127.0.0.1", "--port", "-1")
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	log, err := command.StderrPipe()
	check(b, err)
	check(b, command.Start())
	b.Cleanup(func() {
		check(b, command.Process.Kill())
		_ = command.Wait() // It reports the kill.
	})
	s := &served{process: &process{b: b}, system: command.Process}
	s.used = s.askSystem
	for lines := bufio.NewScanner(log); s.address == ""; {
		if !lines.Scan() {
			b.Fatal("nats-server did not start")
		}
		if match := natsListening.FindStringSubmatch(lines.Text()); match != nil {
			s.address = match[1]
		}
	}
	go io.Copy(io.Discard, log) //nolint:errcheck // It ends with the server.
	return natsBroker{s.process}
}

func (n natsBroker) referee() {
	type request struct{ replyTo, payload string }
	requests := make(chan request, 1024)
	c := n.subscribe("m", func(replyTo, payload []byte) { requests <- request{string(replyTo), string(payload)} })
	go func() {
		for r := range requests {
			c.publish(r.replyTo, r.payload)
		}
	}()
}

func (n natsBroker) caller(number int) func() bool {
	inbox, replies := "inbox."+strconv.Itoa(number), make(chan string, 1)
	c := n.subscribe(inbox, func(_, payload []byte) { replies <- string(payload) })
	return func() bool {
		c.publish("m "+inbox, payload)
		return <-replies == payload
	}
}

func (n natsBroker) chatter(heard func(count int)) (emit func()) {
	c := n.subscribe("t", func(_, _ []byte) { heard(1) })
	return func() { c.publish("t", payload) }
}

// natsConn speaks NATS's text protocol. Like NATS's own Go client, and like grpc-go, it has one
// goroutine that reads, and one that writes whatever has gathered.
type natsConn struct {
	mu      sync.Mutex
	out     *bufio.Writer
	pending chan struct{}
}

// subscribe returns a new connection, once the server has its subscription.
func (n natsBroker) subscribe(subject string, deliver func(replyTo, payload []byte)) *natsConn {
	conn, err := net.Dial("tcp", n.address)
	check(n.b, err)
	n.b.Cleanup(func() { conn.Close() })
	c, subscribed := &natsConn{out: bufio.NewWriterSize(conn, 32<<10), pending: make(chan struct{}, 1)}, make(chan struct{})
	go c.read(bufio.NewReaderSize(conn, 32<<10), subscribed, deliver)
	go func() {
		for err := error(nil); err == nil; {
			<-c.pending
			c.mu.Lock()
			err = c.out.Flush()
			c.mu.Unlock()
		}
	}()
	c.write(`CONNECT {"verbose":false}`+"\r\nSUB ", subject, " 1\r\nPING\r\n")
	<-subscribed
	return c
}

// publish takes a subject, which a blank and a subject for the reply may follow.
func (c *natsConn) publish(subjects, payload string) {
	c.write("PUB ", subjects, " ", strconv.Itoa(len(payload)), "\r\n", payload, "\r\n")
}

func (c *natsConn) write(parts ...string) {
	c.mu.Lock()
	for _, part := range parts {
		_, _ = c.out.WriteString(part) // Flush reports it.
	}
	c.mu.Unlock()
	select {
	case c.pending <- struct{}{}:
	default:
	}
}

func (c *natsConn) read(in *bufio.Reader, subscribed chan<- struct{}, deliver func(replyTo, payload []byte)) {
	var replyTo []byte
	for inMessage := false; ; {
		line, err := in.ReadSlice('\n') // No payload here has a line break.
		switch {
		case err != nil:
			return
		case inMessage:
			deliver(replyTo, line[:len(line)-2])
			inMessage = false
		case bytes.HasPrefix(line, []byte("MSG ")):
			// MSG SUBJECT 1 [REPLY] SIZE
			_, rest, _ := bytes.Cut(line[len("MSG "):], []byte(" 1 "))
			replyTo = append(replyTo[:0], rest[:max(bytes.IndexByte(rest, ' '), 0)]...)
			inMessage = true
		case bytes.HasPrefix(line, []byte("PING")):
			c.write("PONG\r\n")
		case bytes.HasPrefix(line, []byte("PONG")):
			close(subscribed)
		}
	}
}
