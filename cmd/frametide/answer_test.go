//go:build unix

package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// answering is a `frametide answer` whose script is the test, and a session that calls it.
type answering struct {
	*testing.T
	*exec.Cmd
	calls, notes *bufio.Reader
	replies      io.WriteCloser
	caller       pb.KernelService_SessionClient
	completions  []*pb.Completion
}

func startAnswer(t *testing.T, args ...string) *answering {
	server := startServe(t, nil, "--data=")
	a := &answering{T: t, Cmd: process(t, "frametide", []string{"FRAMETIDE_ADDR=" + server.grpc}, append([]string{"answer"}, args...)...)}
	stdout, err := a.StdoutPipe()
	check(t, err)
	stderr, err := a.StderrPipe()
	check(t, err)
	a.replies, err = a.StdinPipe()
	check(t, err)
	a.calls, a.notes = bufio.NewReader(stdout), bufio.NewReader(stderr)
	check(t, a.Start())
	a.reads(a.notes, "serving ")
	a.caller, _ = server.session(t, "")
	return a
}

func (a *answering) reads(from *bufio.Reader, want string) {
	a.Helper()
	line, err := from.ReadString('\n')
	if !strings.Contains(line, want) {
		a.Fatalf("read %.300q, %v; want %q", line, err, want)
	}
}

func (a *answering) submits(tasks string) {
	var request pb.SessionRequest
	check(a.T, prototext.Unmarshal([]byte(tasks), &request))
	check(a.T, a.caller.Send(&request))
}

func (a *answering) writes(line string) {
	_, err := io.WriteString(a.replies, line+"\n")
	check(a.T, err)
}

// hears checks the caller's next completion, in protobuf's text format with no spaces.
func (a *answering) hears(want string) {
	a.Helper()
	for len(a.completions) == 0 {
		response, err := a.caller.Recv()
		check(a.T, err)
		for _, event := range response.GetEvents() {
			a.completions = append(a.completions, event.GetCompletion())
		}
	}
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	got := squeeze(a.completions[0].String())
	a.completions = a.completions[1:]
	if !strings.Contains(got, squeeze(want)) {
		a.Fatalf("the caller got %.300s, want %s", got, want)
	}
}

func (a *answering) exits(want int, saying string) {
	a.Helper()
	notes, _ := io.ReadAll(a.notes)
	_ = a.Wait() // The status is checked below.
	if got := a.ProcessState.ExitCode(); got != want || strings.TrimSpace(string(notes)) != saying {
		a.Errorf("it exited with %d and %q, want %d and %q", got, notes, want, saying)
	}
}

func TestAScriptGetsAndGivesPlainValues(t *testing.T) {
	t.Parallel()
	a := startAnswer(t, "other", "echo")
	for i, c := range []struct{ value, line, back string }{
		{``, ``, `outcome: OUTCOME_SUCCEEDED`},
		{`flag: false`, `"value":false,`, `value: {flag: false}`},
		{`number: 0`, `"value":0,`, `value: {number: 0}`},
		{`text: "<5>\n\u009b"`, `"value":"<5>\n\u009b",`, `value: {text: "<5>\n\u009b"}`},
		{`data: "hi"`, `"data":"aGk=",`, `value: {data: "hi"}`},
		{`data: ""`, `"data":"",`, `value: {data: ""}`},
		{`json: '{"text": "a"}'`, `"value":{"text":"a"},`, `json: "{\"text\":\"a\"}"`},
		{`json: '[{"b": 1.0,\n"a": 9007199254740993}]'`, `"value":[{"b":1.0,"a":9007199254740993}],`, `json: "[{\"a\":9007199254740993,\"b\":1}]"`},
	} {
		a.submits(fmt.Sprintf(`tasks {call {method: "echo" value {%s}}}`, c.value))
		line := fmt.Sprintf(`{"call":%d,"method":"echo",%s"sender":{"ownerId":2,"admin":true}}`, i+1, c.line)
		a.reads(a.calls, line)
		a.writes(line)
		a.hears(c.back)
	}
	check(t, a.replies.Close())
	a.exits(0, "")
}

func TestABadReplyIsReportedAndHarmsNoOtherCall(t *testing.T) {
	t.Parallel()
	a := startAnswer(t, "m")
	a.submits(`tasks {id: 100 call {method: "m"}}`)
	a.reads(a.calls, `{"call":1,`)
	a.writes("\ufeffdebugging\r\n\r\n[1]\n{\"value\":1}\n{\"call\":99}")
	for _, note := range []string{"line 1: it is not JSON", "line 3: it is not an object", `line 4: it needs "call"`, "line 5: there is no unanswered call 99"} {
		a.reads(a.notes, note)
	}
	call := 1
	for rest, problem := range map[string]string{
		`"value":open}`:          "it is not JSON",
		`"vaule":1}`:             "a reply has no field",
		`"value":1,"error":"a"}`: "give only one of",
		`"value":1,"value":2}`:   "twice",
		`"value":{"a":1,"a":2}}`: "is given twice",
		`"value":1e999}`:         "is not a finite number",
		`"error":{}}`:            "takes a message",
		`"data":"!"}`:            "takes base64",
		"\"value\":\"caf\xe9\"}": "it is not UTF-8",
		`"value":"` + strings.Repeat("x", 70_000) + `"}`:    "max-value-bytes",
		`"value":"` + strings.Repeat("x", 1_500_000) + `"}`: "max-request-bytes",
		`"value":"` + strings.Repeat("x", 5_000_000) + `"}`: "it is over 2 MiB",
	} {
		call++
		a.submits(`tasks {call {method: "m"}}`)
		a.reads(a.calls, fmt.Sprintf(`{"call":%d,`, call))
		a.writes(fmt.Sprintf(`{"call":%d,%s`, call, rest))
		a.reads(a.notes, problem)
		a.hears(problem)
	}
	a.writes(`{"call": "1", "value": null, "error": "` + strings.Repeat("é", 50_000) + `"}`)
	a.hears(`id: 100 outcome: OUTCOME_FAILED reason: REASON_RAISED message: "éé`)
	a.submits(`tasks {call {method: "m"}}`)
	a.reads(a.calls, `"method":"m"`)
	check(t, a.replies.Close())
	a.hears("REASON_UNAVAILABLE")
	a.exits(2, "frametide: the replies have ended (bad replies: 16, unanswered calls: 1)")
}

func TestAScriptHearsOfCancelledCallsOnlyIfItAsks(t *testing.T) {
	t.Parallel()
	for _, asks := range []bool{false, true} {
		a := startAnswer(t, "m", fmt.Sprint("--cancellations=", asks))
		a.submits(`tasks {id: 1 call {method: "m"}}`)
		a.reads(a.calls, `{"call":1,`)
		a.submits(`tasks {forget: true cancel {id: 1}} tasks {id: 2 call {method: "m"}}`)
		a.hears("OUTCOME_CANCELLED")
		if asks {
			a.reads(a.calls, `{"call":1,"method":"m","cancelled":true}`)
		}
		a.reads(a.calls, `{"call":2,`)
		a.writes(`{"call":1,"value":"late"}` + "\n" + `{"call":2.0}`)
		check(t, a.replies.Close())
		a.hears("id: 2 outcome: OUTCOME_SUCCEEDED")
		a.exits(0, "")
	}
}

func TestACommandAnswersManyLargeCallsAndEndsWithTheSession(t *testing.T) {
	t.Parallel()
	ended := filepath.Join(t.TempDir(), "ended")
	a := startAnswer(t, "--hold", "ready", "echo", "--", "sh", "-c", `cat; touch "$0"`, ended)
	a.submits(`tasks {check {variable: "ready"}}`)
	a.hears("OUTCOME_SUCCEEDED")
	// These are far more than the pipes hold.
	const calls = 100
	a.submits(strings.Repeat(`tasks {call {method: "echo" value {text: "`+strings.Repeat("x", 8000)+`"}}}`, calls))
	for range calls {
		a.hears(`OUTCOME_SUCCEEDED value: {text: "xxx`)
	}
	check(t, a.Process.Signal(syscall.SIGTERM))
	a.exits(-1, "frametide: interrupted") // It dies by the signal.
	_, err := os.Stat(ended)
	check(t, err)
}

func TestAnswerSaysWhyItCannotServe(t *testing.T) {
	t.Parallel()
	admins, players := filepath.Join(t.TempDir(), "admins"), filepath.Join(t.TempDir(), "players")
	check(t, os.WriteFile(admins, bytes.Repeat([]byte("a"), 32), 0o600))
	check(t, os.WriteFile(players, bytes.Repeat([]byte("p"), 32), 0o600))
	server := startServe(t, nil, "--data=", "--admin-token-file", admins, "--player-token-file", players)
	for want, args := range map[string][]string{
		"takes the names of methods": {"--", "cat"},
		"and a command":              {"m", "--"},
		"executable file not found":  {"m", "--", "no-such-program"},
		"sh: exit status 3":          {"m", "--", "sh", "-c", "exit 3"},
		"there is no world named":    {"m", "--world=none", "--", "cat"},
		"only an admin may serve":    {"m", "--token-file", players, "--", "cat"},
	} {
		command := process(t, "frametide", []string{"FRAMETIDE_ADDR=" + server.grpc, "FRAMETIDE_TOKEN_FILE=" + admins}, append([]string{"answer"}, args...)...)
		output, _ := command.CombinedOutput()
		if command.ProcessState.ExitCode() != 1 || !strings.Contains(string(output), want) {
			t.Errorf("%q gave %d and %q, want %q", args, command.ProcessState.ExitCode(), output, want)
		}
	}
}
