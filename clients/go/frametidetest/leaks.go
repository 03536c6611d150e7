package frametidetest

import (
	"errors"
	"fmt"
	"strings"

	frametide "github.com/frametide/frametide/clients/go"
)

// maxListed bounds the tasks listed side by side, to keep a report readable.
const maxListed = 20

// worldOwner is the owner id of spawned tasks.
const worldOwner = 0

func (w *World) checkLeaks() {
	w.t.Helper()
	for _, s := range w.sessions {
		// Losing a session cancels its tasks, and the evidence with them.
		if err := s.Err(); errors.Is(err, frametide.ErrDisconnected) {
			w.t.Errorf("frametidetest: cannot check for leaked tasks: %v", err)
			return
		}
	}
	switch running, err := w.running(w.helpers()...); {
	case err != nil:
		w.t.Errorf("frametidetest: cannot check for leaked tasks: %v", err)
	case running != "":
		w.t.Errorf("frametidetest: the test leaked tasks; await or cancel them\n%s", running)
	}
}

// helpers returns the owners whose tasks are not leaks: the world itself, the referee, and bots, which the kit stops.
func (w *World) helpers() []uint64 {
	ownerIDs := []uint64{worldOwner}
	if w.referee != nil {
		ownerIDs = append(ownerIDs, w.referee.Info().OwnerID)
	}
	for _, b := range w.bots {
		ownerIDs = append(ownerIDs, b.ownerID)
	}
	return ownerIDs
}

// running describes the world's running tasks but for those of some owners, or
// returns "" if it has none.
func (w *World) running(omitted ...uint64) (string, error) {
	open, err := w.settle()
	if err != nil || len(open) == 0 {
		return "", err
	}
	report, err := w.admin.InspectWorld(w.ctx, w.name)
	if err != nil {
		return "", err
	}
	for _, ownerID := range omitted {
		omitOwner(report, ownerID)
	}
	if report.LiveTasks == 0 {
		return "", nil
	}
	return describeReport(report), nil
}

func omitOwner(report *frametide.Report, ownerID uint64) {
	for i, owner := range report.Owners {
		if owner.OwnerID == ownerID {
			report.LiveTasks -= owner.LiveTasks
			report.Owners[i].LiveTasks = 0
		}
	}
}

func describeReport(report *frametide.Report) string {
	var b strings.Builder
	fmt.Fprintf(&b, "still running after frame %d:", report.Time.Frame)
	for _, owner := range report.Owners {
		if owner.LiveTasks > 0 {
			if owner.OwnerID == worldOwner {
				b.WriteString("\n  spawned")
			} else {
				fmt.Fprintf(&b, "\n  session %q", owner.ClientName)
			}
			if owner.WaitingFor != "" {
				fmt.Fprintf(&b, " (put off: %s)", owner.WaitingFor)
			}
			describe(&b, owner.Tasks, 0)
		}
	}
	if report.Truncated {
		fmt.Fprintf(&b, "\n  (%d tasks in all)", report.LiveTasks)
	}
	return b.String()
}

func describe(b *strings.Builder, tasks []frametide.TaskReport, depth int) {
	indent := "\n    " + strings.Repeat("  ", depth)
	for i, task := range tasks {
		if i == maxListed {
			fmt.Fprintf(b, "%sand %d more", indent, len(tasks)-i)
			return
		}
		b.WriteString(indent + task.Kind)
		if task.Name != "" {
			fmt.Fprintf(b, " %q", task.Name)
		}
		if depth == 0 && task.Scope != "" {
			fmt.Fprintf(b, " in scope %q", task.Scope)
		}
		fmt.Fprintf(b, ", started in frame %d, waits for %s", task.StartedFrame, task.WaitingFor)
		describe(b, task.Children, depth+1)
	}
}

// shorten makes a test's name fit the server's limit on names.
func shorten(name string) string {
	return strings.ToValidUTF8(name[:min(len(name), 128)], "")
}
