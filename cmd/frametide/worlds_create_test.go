//go:build unix

package main

import "testing"

func TestAWorldIsCreatedFromAnother(t *testing.T) {
	t.Parallel()
	term := terminal{T: t, address: startServe(t, nil, "--data=").grpc}
	term.prints(`created world "base": manual at 30 Hz, flat terrain, seed 7`, "worlds", "create", "base", "--manual", "--terrain=flat", "--seed=7", "--frame-rate=30")
	term.prints("", "run", "--world=base", "[{forget: true, set: {variable: bag, value: [pick]}}, {forget: true, step: 3}]")
	term.prints(`created world "copy": lockstep at 30 Hz, flat terrain, seed 7, turns by name, patience 250ms`, "worlds", "create", "copy", "--from=base", "--lockstep")
	term.prints("frame 3 - #1 succeeded", "run", "--world=copy", "check: {variable: bag, equal_to: [pick]}")
	term.fails(1, `there is no world named "none"`, "worlds", "create", "other", "--from=none")
	term.fails(1, "--from needs a world's name", "worlds", "create", "other", "--from=")
}
