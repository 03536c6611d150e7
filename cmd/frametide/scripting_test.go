//go:build unix

package main

import (
	"bufio"
	"io"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// diedBy reports how a command that has been waited for ended. It inherits an ignored SIGINT from the test.
func diedBy(command *exec.Cmd, sig syscall.Signal) bool {
	status := command.ProcessState.Sys().(syscall.WaitStatus)
	if sig == syscall.SIGINT && ignoresInterrupt {
		return status.ExitStatus() == 130
	}
	return status.Signaled() && status.Signal() == sig
}

func TestRunPrintsOnlyValuesAndStopsAtItsLimits(t *testing.T) {
	t.Parallel()
	term := terminal{T: t, address: startServe(t, nil, "--data=").grpc}
	const values = `[done: 1000000, done: "👩‍🚀 \e", get: none, when_all: [done: true, done: {a: [1]}], next_frame, done: !!binary aGk=]`
	const signals = "[listen: a, sequence: [emit: {topic: a, value: 1}, emit: {topic: a, value: 2}, emit: a]]"
	for want, args := range map[string][]string{
		"1000000\n👩‍🚀 \\x1b\n\ntrue\n{\"a\":[1]}\naGk=\n":               {"--value", values},
		"1000000\n\"👩‍🚀 \\u001b\"\nnull\ntrue\n{\"a\":[1]}\n\"aGk=\"\n": {"--value", "--json", values},
		"7\n":    {"--value", "--manual", "{id: 18446744073709551615, sequence: [next_frame, done: 7]}"},
		"1\n2\n": {"--value", "--max-events=2", "--timeout=1h", signals},
	} {
		if exit, stdout, stderr := term.run(append([]string{"run", "--addr", term.address}, args...)...); exit != 0 || stdout != want {
			t.Errorf("%q exited with %d and printed %q, %q; want %q", args, exit, stdout, stderr, want)
		}
	}
	term.prints("frame 0 - #2 succeeded index=2 frame 1 last_post_late_update #1 signal a from owner 1 (admin) value=1",
		"run", "--manual", "--max-events=2", signals)
	term.fails(2, "failed (raised)", "run", "--max-events=1", "[fail: x, promise]")
	term.fails(1, "give at least 1", "run", "--max-events=0", "done")
	term.fails(124, "gave up after 20ms", "run", "--timeout=20ms", "promise")
	term.fails(124, "gave up after 20ms", "run", "--timeout=20ms", "--grace=1m", "promise")
	term.fails(124, "gave up after 20ms", "answer", "--addr", term.address, "--timeout=20ms", "m", "--", "sh", "-c", "cat")
	term.fails(1, "give a positive duration", "worlds", "list", "--timeout=0")
}

func TestRunStartsEachLineAsItArrives(t *testing.T) {
	t.Parallel()
	term := terminal{T: t, address: startServe(t, nil, "--data=", "--max-request-bytes=4096").grpc}
	command := process(t, "frametide", nil, "run", "--addr", term.address, "--lines")
	stdin, err := command.StdinPipe()
	check(t, err)
	stdout, err := command.StdoutPipe()
	check(t, err)
	command.Stderr = command.Stdout
	check(t, command.Start())
	output := bufio.NewReader(stdout)
	for _, c := range []struct{ lines, want string }{
		{"listen: a\n\n# a note\r\n{id: 1, done: 5}\n", "#1 succeeded value=5"},
		{"dealy: 1s\n", `line 5: a task has no field "dealy"`},
		{"fail: " + strings.Repeat("x", 5000) + "\n", "line 6: it is too large"},
		{"{forget: true, emit: a}\n", "#0 signal a"},
		{"{id: 1, done: 6}\n", "#1 succeeded value=6"},
		{"done\n", `#0 "line 9" succeeded`},
	} {
		_, err = io.WriteString(stdin, c.lines)
		check(t, err)
		if got, err := output.ReadString('\n'); !strings.Contains(got, c.want) {
			t.Fatalf("%.40q gave %q, %v; want %q", c.lines, got, err, c.want)
		}
	}
	check(t, command.Process.Signal(syscall.SIGTERM))
	if err := command.Wait(); !diedBy(command, syscall.SIGTERM) {
		t.Errorf("it ended with %v", err)
	}

	term.stdin = "sequence: [delay: 1m, done: late]\ndone: early"
	term.prints("early late", "run", "--lines", "--manual", "--value")
	term.stdin = "done\nfail: x\n"
	term.fails(2, `line 2: task #0 "line 2" failed (raised): x`, "run", "--lines", "--grace=1m")
	term.stdin = "sequence:\n  - check: paid\n\n  - set: {variable: door, value: open}\n- set: {variable: door, value: open}\n"
	term.fails(1, "lines that could not be run: 4", "run", "--lines")
	term.fails(2, "it has no value", "run", "check: door")
	term.stdin = "nonsense\ndone\n"
	term.fails(1, "lines that could not be run: 1", "run", "--lines")
}

func TestFlagsAndNamesThatMayBeMisreadAreWarnedOf(t *testing.T) {
	t.Parallel()
	term := terminal{T: t, address: "unix:" + t.TempDir() + "/none"}
	for want, args := range map[string][]string{
		`warning: --world: "“a”" has curly quotes`:            {"run", "--world=“a”", "done"},
		"so --world is not used":                              {"run", "--manual", "--world=a", "done"},
		`warning: --world: "" is empty`:                       {"step", "--world="},
		`warning: --world: "--json" looks like a flag`:        {"inspect", "--world", "--json"},
		`warning: create: "a\u00a0" has a no-break space`:     {"worlds", "create", "a\u00a0"},
		`warning: answer: "dig/*" is read as one name`:        {"answer", "dig/*"},
		`warning: --participants: " b" begins or ends`:        {"step", "--participants=a, b"},
		`warning: create: "false" is read as a name`:          {"worlds", "create", "--persistent", "false"},
		`warning: --saved: "bag/ score" is read as one`:       {"worlds", "create", "a", "--saved=bag/ score"},
		`warning: --player: "ann,bob" is read as one id`:      {"disconnect", "--player=ann,bob"},
		`warning: answer: "dig,build" is read as one`:         {"answer", "dig,build"},
		"warning: --owner: 010 is read as octal, and so is 8": {"disconnect", "--owner=010"},
		`warning: line 1: variable: "a >= 1" is read as`:      {"run", `{"check": "a >= 1"}`},
	} {
		term.fails(1, want, args...)
	}
	if _, _, stderr := term.run("replay", "--variable=*", "--variable=pos/*", "none.ftrec"); !strings.HasPrefix(stderr, `warning: --variable: "pos/*" is not a pattern`) {
		t.Errorf("replay printed %q", stderr)
	}
}
