//go:build unix

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	ft "github.com/frametide/frametide/clients/go"
)

func TestAnInterruptedTraceIsKept(t *testing.T) {
	t.Parallel()
	server, path := startServe(t, nil), filepath.Join(t.TempDir(), "my trace.json")
	command := process(t, "frametide", nil, "trace", "--addr", server.grpc, "--duration", "300", path)
	var stdout bytes.Buffer
	command.Stdout = &stdout
	stderr, err := command.StderrPipe()
	check(t, err)
	check(t, command.Start())
	if line, err := bufio.NewReader(stderr).ReadString('\n'); !strings.HasPrefix(line, `tracing world "default" for 5m0s`) {
		t.Fatalf("got %q, %v", line, err)
	}
	_, err = server.join(t, "default").Run(patiently(t), ft.NextFrame())
	check(t, err)
	check(t, command.Process.Signal(os.Interrupt))
	_, err = io.Copy(io.Discard, stderr)
	check(t, err)
	check(t, command.Wait())
	file, err := os.ReadFile(path)
	if err != nil || !json.Valid(file) || !bytes.Contains(file, []byte(`"name":"next_frame"`)) || !strings.Contains(stdout.String(), "tasks: 1,") {
		t.Errorf("it printed %q, and left %s, %v", &stdout, file, err)
	}
}

func TestTraceWritesToStandardOutputAndNamesMistakes(t *testing.T) {
	t.Parallel()
	term, folder := terminal{T: t, address: startServe(t, nil).grpc}, t.TempDir()
	if exit, stdout, stderr := term.run("trace", "--duration", "1ms", "--addr", term.address, "-"); exit != 0 || !json.Valid([]byte(stdout)) {
		t.Errorf("got %d, %q and %q", exit, stdout, stderr)
	}
	path := filepath.Join(folder, "old.json")
	check(t, os.WriteFile(path, []byte("old"), 0o666))
	term.fails(1, `no world named "typo"`, "trace", "--world", "typo", path)
	term.fails(1, "at most 5m", "trace", "--duration", "1h", path)
	term.fails(1, "such as 500ms", "trace", "--duration", "-1", path)
	term.fails(1, "cannot write in the folder", "trace", filepath.Join(folder, "missing", "trace.json"))
	term.fails(1, "takes one argument", "trace")
	if kept, err := os.ReadFile(path); string(kept) != "old" {
		t.Errorf("the old file has %q, %v", kept, err)
	}
	wantEntries(t, folder, "old.json")
}
