package main

import (
	"strings"
	"testing"
)

func TestBench(t *testing.T) {
	t.Setenv(roleVariable, "frametide")                     // A game starts this binary as its server,
	t.Setenv("FRAMETIDE_ADMIN_TOKEN_FILE", "not-for-bench") // which takes only limits from the environment.
	t.Setenv("FRAMETIDE_MAX_RADIUS", "2")
	for _, c := range []struct{ flags, want string }{
		{"--clients 2 --batch 10 --pending 30 --tasks 50 --delay 1ms", "ended    100 delays"},
		{"--batch 0", "must each be more than 0"},
		{"--tasks 1 --delay -1s", "delay: is -1s; it must not be negative"},
		{"soak --sessions 8 --worlds 3 --duration 600ms --lifetime 150ms --pause 10ms", "left over  nothing"},
		{"game --players 3 --worlds 2 --duration 200ms --far-radius 0 --persistent", "errors    0"},
		{"game --players 2 --duration 0 --transport websocket --view=false --json", `"joins":{"count":2,`},
		{"game --players 1 --duration 0 --radius 3", "max-radius"},
		{"game --players 2 --worlds 3", "--worlds is 3; it must be from 1 to 2"},
		{"game --speed NaN", "--speed is NaN"},
		{"game --transport udp", "must be grpc or websocket"},
		{"game --transport websocket --addr 127.0.0.1:0", "needs --http"},
		{"soak --worlds 0", "must each be more than 0"},
		{"soak --addr 127.0.0.1:0", "give both --addr and --http"},
	} {
		var out strings.Builder
		root := newRootCommand()
		root.SetOut(&out)
		root.SetArgs(strings.Fields("bench " + c.flags))
		if err := root.ExecuteContext(t.Context()); err != nil {
			out.WriteString(err.Error())
		}
		if !strings.Contains(out.String(), c.want) {
			t.Errorf("bench %s printed %q, want %q in it", c.flags, out.String(), c.want)
		}
	}
}
