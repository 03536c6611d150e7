//go:build linux

package benchmarks_test

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// startColyseus runs the room in Colyseus with its own client, and returns a count of the players' updates.
func startColyseus(b *testing.B, players int) (server *process, updates func() int64) {
	const dir = "colyseus"
	if _, err := os.Stat(dir + "/node_modules"); err != nil {
		b.Skip("Colyseus is not installed; see docs/performance.md")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(b, err)
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	check(b, listener.Close())
	system, _ := startNode(b, dir, "server.js", port)
	awaitListener(b, listener.Addr().String())

	_, lines := startNode(b, dir, "players.js", port, fmt.Sprint(players))
	if !lines.Scan() {
		b.Fatal("the players did not join")
	}
	var count atomic.Int64
	go func() {
		for lines.Scan() {
			if sum, err := strconv.ParseInt(lines.Text(), 10, 64); err == nil {
				count.Store(sum)
			}
		}
	}()
	s := &served{process: &process{b: b}, system: system}
	s.used = s.askSystem
	return s.process, count.Load
}

func startNode(b *testing.B, dir string, arguments ...string) (*os.Process, *bufio.Scanner) {
	command := exec.Command("node", arguments...)
	command.Dir, command.Stderr = dir, os.Stderr
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	out, err := command.StdoutPipe()
	check(b, err)
	check(b, command.Start())
	b.Cleanup(func() {
		check(b, command.Process.Kill())
		_ = command.Wait() // It was killed.
	})
	return command.Process, bufio.NewScanner(out)
}

func awaitListener(b *testing.B, address string) {
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			check(b, conn.Close())
			return
		}
		if time.Now().After(deadline) {
			b.Fatal(err)
		}
	}
}
