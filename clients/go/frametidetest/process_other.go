//go:build !linux

package frametidetest

import "os/exec"

// tieToTest does nothing here. A bot that outlives the test's process loses its in-process server,
// which ends its session.
func tieToTest(*exec.Cmd) {}
