package frametidetest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	frametide "github.com/frametide/frametide/clients/go"
)

const (
	// maxStall is how long the test's goroutine may wait for a task while nobody steps.
	maxStall = 30 * time.Second
	// maxVariables bounds the variables that a failed test lists.
	maxVariables = 100
)

// stalled fails a test that would otherwise hang. Closing the sessions ends its wait.
func (w *World) stalled() {
	w.t.Helper()
	state := ""
	report, err := w.admin.InspectWorld(w.ctx, w.name)
	if err == nil {
		state = describeReport(report)
	}
	w.t.Errorf("frametidetest: the test has waited %v for a task while nobody steps; use World.Run, Await or Play\n%s", maxStall, state)
	w.closeSessions()
}

// checkTurns fails the test if a participant has made its outcome a matter of timing.
func (w *World) checkTurns() {
	w.t.Helper()
	if w.Session == nil || !w.isLockstep() || w.allowOutOfTurn {
		return
	}
	// A world that has gone has no report, and checkLeaks says if it was lost.
	report, err := w.admin.InspectWorld(w.ctx, w.name)
	if err == nil && len(report.OutOfTurn) > 0 {
		w.t.Errorf("frametidetest: %q sent requests out of turn, so their frames vary from run to run. "+
			"Wait with Delay and not a wall-clock timer, put slow work in Session.Busy, or pass AllowOutOfTurn", report.OutOfTurn)
	}
}

// logIfFailed shows the frame, what each task waits for, and the variables.
func (w *World) logIfFailed() {
	w.t.Helper()
	if !w.t.Failed() {
		return
	}
	open, err := w.settle()
	if err != nil || len(open) == 0 {
		return
	}
	result, err := open[0].Run(w.ctx, frametide.InspectVariables(""))
	if err != nil {
		return
	}
	report := result.Report
	state := fmt.Sprintf("no task is running after frame %d", report.Time.Frame)
	if report.LiveTasks > 0 {
		state = describeReport(report)
	}
	w.t.Logf("frametidetest: %s\n%s", state, describeVariables(report.Variables))
}

func describeVariables(variables map[string]frametide.Value) string {
	if len(variables) == 0 {
		return "no variables"
	}
	var b strings.Builder
	b.WriteString("variables:")
	for i, name := range slices.Sorted(maps.Keys(variables)) {
		if i == maxVariables {
			fmt.Fprintf(&b, "\n  and %d more", len(variables)-i)
			break
		}
		fmt.Fprintf(&b, "\n  %q = %.200s", name, variables[name].String())
	}
	return b.String()
}
