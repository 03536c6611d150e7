// Package benchmarks_test measures the server over real gRPC on loopback, beside its
// baselines. Each server is a process of its own, so that its CPU time and memory are told
// apart from its clients'.
package benchmarks_test

import (
	"bufio"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/frametide/frametide/internal/usage"
	"github.com/frametide/frametide/server"
)

// roleVariable makes the test binary act as one of servers.
const roleVariable = "FRAMETIDE_BENCHMARK_SERVER"

var servers = map[string]func(net.Listener) error{
	"frametide": func(listener net.Listener) error {
		s, err := server.New(server.Config{DataDir: "data", AssetDir: "."})
		if err != nil {
			return err
		}
		return s.Serve(listener, nil)
	},
	"timers": serveTimers,
	"echo":   serveEcho,
	"bare":   serveBare,
}

func TestMain(m *testing.M) {
	serve := servers[os.Getenv(roleVariable)]
	if serve == nil {
		m.Run()
		return
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	go func() { log.Fatal(serve(listener)) }()
	fmt.Println(listener.Addr())
	// Each line asks what has been used. The end of the input ends the process.
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		cpu, peakBytes := usage.Process()
		fmt.Println(int64(cpu), peakBytes)
	}
}

type process struct {
	b       *testing.B
	address string
	dir     string
	// used returns the CPU time so far, and the peak of resident memory.
	used func() (cpu time.Duration, peakMiB float64)
}

func start(b *testing.B, role string) *process {
	self, err := os.Executable()
	check(b, err)
	command := exec.Command(self)
	command.Dir = b.TempDir()
	command.Env, command.Stderr = append(os.Environ(), roleVariable+"="+role), os.Stderr
	in, err := command.StdinPipe()
	check(b, err)
	out, err := command.StdoutPipe()
	check(b, err)
	check(b, command.Start())
	b.Cleanup(func() {
		check(b, in.Close())
		check(b, command.Wait())
	})
	p, answers := &process{b: b, dir: command.Dir}, bufio.NewReader(out)
	_, err = fmt.Fscanln(answers, &p.address)
	check(b, err)
	p.used = func() (cpu time.Duration, peakMiB float64) {
		_, err := fmt.Fprintln(in)
		check(b, err)
		var peakBytes float64
		_, err = fmt.Fscanln(answers, &cpu, &peakBytes)
		check(b, err)
		return cpu, peakBytes / (1 << 20)
	}
	return p
}

func (p *process) dial() (*grpc.ClientConn, error) {
	return grpc.NewClient(p.address, grpc.WithTransportCredentials(insecure.NewCredentials()))
}

// cpuOf returns the CPU time that the process used while f ran.
func (p *process) cpuOf(f func()) time.Duration {
	before, _ := p.used()
	f()
	after, _ := p.used()
	return after - before
}

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
