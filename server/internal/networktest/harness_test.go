//go:build linux

// Package networktest_test runs sessions behind nginx, and through real packet loss. Its tests take real
// time and need root, so they run only with -network, and in a network namespace of their own.
package networktest_test

import (
	"context"
	"errors"
	"flag"
	"log"
	"net"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

var network = flag.Bool("network", false, "run the tests that need nginx, iptables and root")

const insideVariable = "FRAMETIDE_TEST_NAMESPACE"

func TestMain(m *testing.M) {
	flag.Parse()
	switch {
	case !*network:
	case os.Getenv(insideVariable) == "":
		again := exec.Command("/proc/self/exe", os.Args[1:]...)
		again.Env, again.Stdout, again.Stderr = append(os.Environ(), insideVariable+"=1"), os.Stdout, os.Stderr
		again.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
		if err := again.Run(); err != nil {
			log.Fatalf("in a new network namespace: %v", err)
		}
		return
	default:
		// The tests change the firewall, which must never be the machine's.
		if loopback, err := net.InterfaceByName("lo"); err != nil || loopback.Flags&net.FlagUp != 0 {
			log.Fatalf("%s is set, but this is no new network namespace", insideVariable)
		}
		if output, err := exec.Command("ip", "link", "set", "lo", "up").CombinedOutput(); err != nil {
			log.Fatalf("ip: %v: %s", err, output)
		}
	}
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	return listener
}

// host is a server on loopback.
type host struct {
	*testing.T
	grpc, http string
	// admin reaches it by a port of its own, which no fault touches.
	admin pb.WorldServiceClient
}

// startHost also makes the test parallel, or skips it.
func startHost(t *testing.T, config server.Config) *host {
	if !*network {
		t.Skip("it needs -network; .ci/run proxy runs it")
	}
	t.Parallel()
	s, err := server.New(config)
	must(t, err)
	grpcListener, httpListener, adminListener := listen(t), listen(t), listen(t)
	served := make(chan error, 2)
	go func() { served <- s.Serve(grpcListener, httpListener) }()
	go func() { served <- s.Serve(adminListener, nil) }()
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 100*time.Millisecond)
		defer cancel()
		must(t, errors.Join(s.Shutdown(ctx), <-served, <-served))
	})
	conn, err := grpc.NewClient(adminListener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	return &host{T: t, grpc: grpcListener.Addr().String(), http: httpListener.Addr().String(), admin: pb.NewWorldServiceClient(conn)}
}

func (h *host) report() *pb.Report {
	response, err := h.admin.InspectWorld(h.Context(), &pb.InspectWorldRequest{})
	must(h.T, err)
	return response.GetReport()
}

// until fails the test unless something comes to hold within a time.
func (h *host) until(within time.Duration, what string, holds func() bool) {
	h.Helper()
	for deadline := time.Now().Add(within); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			h.Fatalf("after %v, still waiting until %s", within, what)
		}
	}
}

// dropPackets loses every packet to and from the host's two ports, until restore is called.
func (h *host) dropPackets() (restore func()) {
	_, grpcPort, _ := net.SplitHostPort(h.grpc)
	_, httpPort, _ := net.SplitHostPort(h.http)
	change := func(action string) {
		rule := []string{"--wait", action, "INPUT", "-p", "tcp", "-m", "multiport", "--ports", grpcPort + "," + httpPort, "-j", "DROP"}
		if output, err := exec.Command("iptables", rule...).CombinedOutput(); err != nil {
			h.Fatalf("iptables: %v: %s", err, output)
		}
	}
	change("--append")
	return func() { change("--delete") }
}
