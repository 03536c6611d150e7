//go:build unix

package main

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/frametide/frametide/internal/cutproxy"
)

func TestRunAndAnswerResumeAndThenLeave(t *testing.T) {
	t.Parallel()
	server := startServe(t, nil, "--data=")
	proxy, err := cutproxy.Listen(server.grpc, cutproxy.Faults{Seed: 1, MinBytes: 3000, MaxBytes: 6000, OnlyDown: true})
	check(t, err)
	defer proxy.Close()
	direct, cut := terminal{T: t, address: server.grpc}, terminal{T: t, address: proxy.Addr()}

	// Each call's line is its own reply, with the same value.
	ctx, interrupt := context.WithCancel(patiently(t))
	defer interrupt()
	answered := make(chan error)
	referee := newRootCommand()
	referee.SetArgs([]string{"answer", "--addr", proxy.Addr(), "--grace=4m", "--hold=ready", "echo", "--", "cat"})
	referee.SetErr(io.Discard)
	go func() { answered <- referee.ExecuteContext(ctx) }()

	tasks, want := "sequence:\n- wait_until: ready\n", ""
	for id := 2; id < 22; id++ {
		value := fmt.Sprint(strings.Repeat("v", 500), id)
		tasks += fmt.Sprintf("- {id: %d, call: {method: echo, value: %s}}\n", id, value)
		want += fmt.Sprintf("#%d succeeded value=%q\n", id, value)
	}
	exit, stdout, stderr := cut.run("run", "--addr", cut.address, "--grace=4m", tasks)
	var got strings.Builder
	for line := range strings.Lines(stdout) {
		if _, event, _ := strings.Cut(line, "#"); !strings.HasPrefix(event, "1 ") {
			got.WriteString("#" + event)
		}
	}
	if exit != 0 || got.String() != want || proxy.Stats().Cuts < 4 {
		t.Errorf("after %d cuts, run exited with %d and printed\n%s%s", proxy.Stats().Cuts, exit, stdout, stderr)
	}
	if !strings.HasPrefix(stderr, "note: the connection is lost; trying to resume for up to 4m0s\nnote: resumed\n") {
		t.Errorf("run noted %q", stderr)
	}

	proxy.SetFaults(cutproxy.Faults{})
	proxy.Cut()
	direct.prints("", "run", "{forget: true, call: {method: echo}}")
	interrupt()
	<-answered
	direct.fails(2, "failed (condition)", "run", "check: ready")
}
