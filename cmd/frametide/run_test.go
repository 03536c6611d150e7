//go:build unix

package main

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	ft "github.com/frametide/frametide/clients/go"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// terminal runs commands against one server, as main does.
type terminal struct {
	*testing.T
	address, stdin string
}

// sharedText is an output that a command and its child may write at once, as they may a file.
type sharedText struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *sharedText) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (t terminal) run(args ...string) (exit int, stdout, stderr string) {
	var out, errs sharedText
	command := newRootCommand()
	command.SetArgs(args)
	command.SetIn(strings.NewReader(t.stdin))
	command.SetOut(&out)
	command.SetErr(&errs)
	if err := command.ExecuteContext(patiently(t.T)); err != nil {
		exit = report(&errs, err)
	}
	return exit, out.text.String(), errs.text.String()
}

// prints compares all but the padding of columns.
func (t terminal) prints(want string, args ...string) {
	t.Helper()
	exit, stdout, stderr := t.run(append(args, "--addr", t.address)...)
	if exit != 0 || strings.Join(strings.Fields(stdout), " ") != strings.Join(strings.Fields(want), " ") {
		t.Errorf("%q exited with %d and printed\n%s%swant\n%s", args, exit, stdout, stderr, want)
	}
}

func (t terminal) fails(wantExit int, saying string, args ...string) {
	t.Helper()
	if exit, _, stderr := t.run(append(args, "--addr", t.address)...); exit != wantExit || !strings.Contains(stderr, saying) {
		t.Errorf("%q exited with %d and %q, want %d and %q", args, exit, stderr, wantExit, saying)
	}
}

func TestRunTakesAnArgumentAFileOrStandardInput(t *testing.T) {
	t.Parallel()
	const task, want = "\ufeffwhen_any:\r\n- delay: 1m30s\r\n- {id: 1, promise}\r\n", `
		frame 5400 update #1 cancelled (lost race): another task ended first
		frame 5400 update #2 succeeded index=0`
	term := terminal{T: t, address: startServe(t, nil, "--data=").grpc}
	path := filepath.Join(t.TempDir(), "my: task")
	check(t, os.WriteFile(path, []byte(task), 0o600))
	term.prints(want, "run", "--manual", task)
	term.prints(want, "run", "--manual", path)
	term.prints(`{"frame":"1","timing":"TIMING_UPDATE","completion":{"id":"1","outcome":"OUTCOME_SUCCEEDED"}}`, "run", "--manual", "--json", "next_frame")
	term.fails(1, "none.yaml: no such file", "run", "none.yaml")
	term.fails(1, "put -- before it", "run", "- next_frame")
	term.fails(1, "put the task in quotes", "run", "delay:", "1s")
	term.stdin = task
	term.prints(want, "run", "--manual", "-")
	term.prints(want, "run", "--manual")
}

func TestRunPrintsCallsAndSignals(t *testing.T) {
	t.Parallel()
	term := terminal{T: t, address: startServe(t, nil, "--data=").grpc}
	term.prints(`
		frame 0 - #2 call 1 from owner 1 (admin) value={"x":1,"y":[2]}
		frame 1 last_post_late_update #3 signal chat/a from owner 1 (admin) value="hi"
		frame 2 update #2 cancelled (lost race): another task ended first
		frame 2 update #3 cancelled (lost race): another task ended first
		frame 2 update #1 succeeded index=4`, "run", "--manual", `
when_any:
  - {id: 2, serve: dig}
  - {id: 3, listen: chat/}
  - call: {method: dig, value: {y: [2], x: 1}}
  - sequence: [transaction: [emit: {topic: chat/a, value: hi}], delay: 1h]
  - delay_frames: 2`)
	term.fails(2, "line 3: task #1 failed (invalid): transaction.tasks[1]", "run", "transaction:\n- check: a\n- delay: 1s")
	term.fails(2, `failed (unavailable): call.method: nobody serves "dig"`, "run", "call: dig")
	term.fails(2, "failed (unavailable) index=1: down", "run", "--manual", "when_any: [inject: {kind: call, delay_frames: 30, fail: down}, call: dig]")
}

func TestRunExitsWith0OnlyIfEveryTaskSucceeded(t *testing.T) {
	t.Parallel()
	term := terminal{T: t, address: startServe(t, nil, "--data=").grpc}
	term.prints("", "run", "{forget: true, delay: 1ms}")
	term.fails(2, `line 2: task #2 failed (raised): delay: \x1b[2J\n`, "run", " - next_frame\n - fail: \"delay: \\e[2J\\n\"")
	term.fails(2, "failed (raised)", "run", "{forget: true, fail: x}")
	term.fails(2, "task #1 cancelled (requested)", "run", "[{id: 1, promise}, cancel: 1]")
	term.fails(2, "line 3: task #1 failed (invalid): sequence.tasks[1].delay", "run", "sequence:\n- next_frame\n- delay: -1s")
	term.fails(2, "still running after an hour", "run", "--manual", "promise")
	term.fails(1, "line 1: a task has no field", "run", "dealy: 1s")
	term.fails(1, "make it with 'frametide worlds create'", "run", "--world", "none", "next_frame")
	term.fails(1, "max-request-bytes", "run", "fail: "+strings.Repeat("x", 1<<20))

	term.address = "unix:" + filepath.Join(t.TempDir(), "none")
	for _, args := range [][]string{{"run", "next_frame"}, {"worlds"}, {"inspect"}, {"step"}} {
		term.fails(1, "start one with 'frametide serve'", args...)
	}
	term.prints(`{"hello":{"world":"w","clientName":"n"},"tasks":[{"id":"1","delay":"0.050s"}]}`,
		"run", "--dry-run", "--world", "w", "--client-name", "n", "delay: 50ms")
}

func TestInterruptingARunCancelsItsTasks(t *testing.T) {
	t.Parallel()
	server := startServe(t, nil, "--data=")
	command := process(t, "frametide", nil, "run", "--addr", server.grpc, "[hold: {variable: here, value: true}, done]")
	var stderr bytes.Buffer
	command.Stderr = &stderr
	stdout, err := command.StdoutPipe()
	check(t, err)
	check(t, command.Start())
	// An event is printed as it comes, and not when the run ends.
	_, err = bufio.NewReader(stdout).ReadString('\n')
	check(t, err)
	check(t, command.Process.Signal(syscall.SIGINT))
	if err := command.Wait(); !diedBy(command, syscall.SIGINT) || stderr.String() != "frametide: interrupted\n" {
		t.Errorf("got %v and %q", err, &stderr)
	}
	_, err = server.join(t, "default").Run(patiently(t), ft.WaitWhile(ft.Var("here")))
	check(t, err)
}

func TestAWorldIsCreatedSteppedInspectedAndDeleted(t *testing.T) {
	server := startServe(t, nil)
	term := terminal{T: t, address: server.grpc}
	term.prints(`created world "arena": manual at 30 Hz, flat terrain, seed 7, persistent`,
		"worlds", "create", "arena", "--manual", "--persistent", "--frame-rate=30", "--terrain=FLAT", "--seed=7", "--max-delta=100ms")
	term.fails(1, "exists already", "worlds", "create", "arena")
	term.fails(1, "did you mean flat?", "worlds", "create", "other", "--terrain=flatt")
	term.fails(1, "did you mean delete?", "worlds", "delte", "arena")

	t.Setenv("FRAMETIDE_WORLD", "arena")
	session := server.join(t, "arena", ft.WithClientName("ada"))
	session.Start(t.Context(), ft.WhenAll(ft.Sequence(ft.Delay(time.Hour)), ft.Hold("here", "a\x1b")).Named("round").InScope("level"))
	check(t, session.Sync(patiently(t)))
	term.prints("frame 1, time 33ms", "step")
	term.prints("frame 30, time 1s", "step", "29")
	term.prints("frame 2730, time 1m31s", "step", "1m30s")
	term.prints("frame 2731, time 1m31.1s (1m33s unscaled)", "step", "--delta=2s")
	term.fails(1, "runs in real time", "step", "--world=default")
	term.fails(1, "max-step-frames", "step", "999999999999")
	term.fails(1, "named with --world", "step", "arena")
	_, tree, _ := term.run("inspect", "--addr", server.grpc)
	for _, want := range []string{"\nowner 1 \"ada\": 4 tasks, ", `B held, 0s of worker time
└─ when_all #1 "round" in scope "level", since frame 0, waits for 2 of its 2 tasks
   ├─ sequence, since frame 0, waits for task 1 of 1
   │  └─ delay, since frame 0, waits for 3508.9s of scaled time
   └─ hold, since frame 0, waits for a cancel; it holds "here"
`, "\nvariables\n└─ here = \"a\\x1b\"\n"} {
		if !strings.Contains(tree, want) {
			t.Errorf("got\n%swant%s", tree, want)
		}
	}
	if _, list, _ := term.run("worlds", "list", "--addr", server.grpc); !strings.Contains(strings.Join(strings.Fields(list), " "), "TASKS HELD CACHE WORKER-TIME STORED RULES arena manual 30 flat true 2731 ") {
		t.Errorf("the list is\n%s", list)
	}

	t.Setenv("FRAMETIDE_ERASE", "true")
	term.fails(1, "give --erase", "worlds", "delete", "arena")
	term.fails(1, "the world's name", "worlds", "delete", "--erase", "")
	term.prints(`deleted world "arena"`, "worlds", "delete", "--erase", "arena")
	term.fails(1, `no world named "arena"`, "inspect", "arena")
}

func TestCompletionOffersWorldsThatAreSafeToType(t *testing.T) {
	tokens := filepath.Join(t.TempDir(), "tokens")
	check(t, os.WriteFile(tokens, []byte(strings.Repeat("t", 32)), 0o600))
	term := terminal{T: t, address: startServe(t, nil, "--data=", "--admin-token-file", tokens).grpc}
	term.fails(1, "give --token-file", "run", "next_frame")
	for _, name := range []string{"arena", "a$(b)", "a\x1b", "lobby"} {
		term.prints(fmt.Sprintf("created world %q: real-time at 60 Hz, hills terrain", name), "worlds", "create", name, "--token-file", tokens)
	}
	t.Setenv("FRAMETIDE_ADDR", term.address)
	for _, words := range []string{"step --token-file F --world a", "export --token-file F --world a", "worlds delete --token-file F a", "inspect --token-file F a"} {
		args := strings.Fields("__complete " + words)
		args[slices.Index(args, "F")] = tokens
		if _, offered, _ := term.run(args...); offered != "arena\n:4\n" {
			t.Errorf("%q offers %q", words, offered)
		}
	}
}

// redirector sends every session and trace elsewhere, after a first response if it is late.
type redirector struct {
	pb.UnimplementedKernelServiceServer
	pb.UnimplementedInspectorServiceServer
	to    string
	late  bool
	calls atomic.Int32
}

func (r *redirector) Session(stream pb.KernelService_SessionServer) error {
	return r.redirect(stream, &pb.SessionResponse{Welcome: &pb.Welcome{}})
}

func (r *redirector) TraceWorld(stream pb.InspectorService_TraceWorldServer) error {
	return r.redirect(stream, &pb.TraceWorldResponse{Kind: &pb.TraceWorldResponse_Began{}})
}

func (r *redirector) redirect(stream grpc.ServerStream, first any) error {
	r.calls.Add(1)
	if r.late {
		err := stream.SendMsg(first)
		if err != nil {
			return err
		}
	}
	refusal, err := status.New(codes.Unavailable, "go\n\x1belsewhere").WithDetails(
		&errdetails.ErrorInfo{Domain: "frametide", Reason: "WORLD_ELSEWHERE", Metadata: map[string]string{"address": r.to}})
	if err != nil {
		return err
	}
	return refusal.Err()
}

func TestARedirectIsFollowedOnlyBeforeACallHasBegun(t *testing.T) {
	t.Parallel()
	target := startServe(t, nil, "--data=").grpc
	serve := func(r *redirector) terminal {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		check(t, err)
		r.to = cmp.Or(r.to, listener.Addr().String())
		server := grpc.NewServer()
		pb.RegisterKernelServiceServer(server, r)
		pb.RegisterInspectorServiceServer(server, r)
		go func() { _ = server.Serve(listener) }() // A failure would show in the commands.
		t.Cleanup(server.Stop)
		return terminal{T: t, address: listener.Addr().String()}
	}
	serve(&redirector{to: target}).prints("frame 1 update #1 succeeded", "run", "--manual", "next_frame")
	trace := []string{"trace", "--duration=1ms", filepath.Join(t.TempDir(), "trace.json")}
	exit, _, stderr := terminal{T: t}.run(append(trace, "--addr", serve(&redirector{to: target}).address)...)
	if exit != 0 {
		t.Errorf("the trace gave %d: %s", exit, stderr)
	}
	for _, args := range [][]string{{"run", "next_frame"}, trace} {
		for r, calls := range map[*redirector]int32{{}: 5, {to: target, late: true}: 1, {to: "no port"}: 1} {
			serve(r).fails(1, `go\n\x1belsewhere`, args...)
			if r.calls.Load() != calls {
				t.Errorf("%s asked for a redirect to %q %d times, want %d", args[0], r.to, r.calls.Load(), calls)
			}
		}
	}
}
