//go:build unix

package main

import (
	"cmp"
	"path/filepath"
	"strings"
	"testing"
)

func TestAFrameOfARecordingIsSavedAndStartsAWorld(t *testing.T) {
	t.Parallel()
	path := recordDuel(t)
	cli, cut := terminal{T: t, address: startServe(t, nil, "--data=").grpc}, filepath.Join(t.TempDir(), "before.ftrec")
	for _, step := range []struct {
		args string
		exit int
		want string
	}{
		{"replay FILE --until 59 --variable hp", 0, "frames 0 to 59"},
		{"replay FILE --until 59 --save CUT", 0, ""},
		{"replay CUT", 0, `frames 59 to 59 of world "duel" match`},
		{"worlds create before --from-recording CUT --manual --addr ADDR", 0, "before"},
		{"run --world before --addr ADDR get:hp", 0, "value=10"},
		{"worlds create after --from-recording FILE --frame 60 --manual --addr ADDR", 0, "after"},
		{"run --world after --addr ADDR get:hp", 0, "value=0"},
		{"worlds create never --from-recording FILE --frame 91 --addr ADDR", 1, "ends in frame 90, before frame 91"},
		{"worlds create never --frame 30 --addr ADDR", 1, "--frame-rate"},
		{"replay FILE --save FILE", 1, "the recording itself"},
		{"replay FILE --serve --owner trap", 1, "--owner is for printing"},
		{"replay FILE --serve --until 91 --listen 127.0.0.1:0 --http 127.0.0.1:0", 1, "has frames 0 to 90, and not frame 91"},
		{"replay FILE --http 127.0.0.1:0", 1, "are for --serve"},
	} {
		args := strings.Fields(step.args)
		for i, arg := range args {
			args[i] = cmp.Or(map[string]string{"FILE": path, "CUT": cut, "ADDR": cli.address, "get:hp": "get: hp"}[arg], arg)
		}
		if exit, stdout, stderr := cli.run(args...); exit != step.exit || !strings.Contains(stdout+stderr, step.want) {
			t.Errorf("%s exited with %d and printed\n%s%s", step.args, exit, stdout, stderr)
		}
	}
}
