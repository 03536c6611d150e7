package trace

import (
	"cmp"
	"strconv"
	"strings"
	"time"
)

// Tasks overlap freely, so they are async spans, which viewers give a track for each owner and
// name. Perfetto's time to open a file grows with the square of the spans that overlap on one
// track, and nobody could read more than these anyway.
const (
	mostOverlapping = 256
	mostNamedTracks = 2000
)

type trackKey struct {
	owner uint64
	// under is the name of the nearest task above that has one.
	under, name string
}

type track struct {
	name string
	// running counts the open spans that started in the recording, and earlier all those that
	// started before it, which overlap at its beginning.
	running, earlier int
}

type openTask struct {
	start *event
	under string
	track *track // nil if it is left out
}

// taskArgs has the id as text, since a JSON number cannot hold every one.
type taskArgs struct {
	Kind         string `json:"kind"`
	Name         string `json:"name,omitempty"`
	Method       string `json:"method,omitempty"`
	Topic        string `json:"topic,omitempty"`
	ID           uint64 `json:"id,omitempty,string"`
	Scope        string `json:"scope,omitempty"`
	Serial       uint64 `json:"serial"`
	Parent       uint64 `json:"parent,omitempty"`
	StartedFrame uint64 `json:"started_frame"`
	Earlier      bool   `json:"started_before_trace,omitempty"`
}

type endArgs struct {
	Outcome string `json:"outcome"`
	Reason  string `json:"reason,omitempty"`
	// Callee is the name of the process of the owner that a call went to.
	Callee string `json:"callee,omitempty"`
}

// trackOf goes by a task's kind alone once there are too many tracks.
func (w *writer) trackOf(e *event, under string) *track {
	key := trackKey{e.owner, under, cmp.Or(e.name, strings.TrimSuffix(e.what+" "+e.subject, " "))}
	if w.tracks[key] == nil && len(w.tracks) >= mostNamedTracks {
		key = trackKey{owner: e.owner, name: e.what}
	}
	if w.tracks[key] == nil {
		name := key.name
		if key.under != "" {
			name = key.under + " / " + name
		}
		w.tracks[key] = &track{name: name}
	}
	return w.tracks[key]
}

func (w *writer) beginTask(e *event) {
	t := openTask{start: e}
	if parent, known := w.open[e.parent]; known {
		t.under = cmp.Or(parent.start.name, parent.under)
	}
	track, earlier := w.trackOf(e, t.under), e.kind != taskStarted
	overlapping := &track.running
	if earlier {
		overlapping = &track.earlier
	}
	if *overlapping == mostOverlapping {
		w.summary.OmittedTasks++
	} else {
		*overlapping++
		t.track = track
		w.summary.Tasks++
		w.add(w.taskEntry(t, "b", e.began, argsOfTask(e, earlier)))
	}
	w.open[e.serial] = t
}

func argsOfTask(e *event, earlier bool) taskArgs {
	args := taskArgs{Kind: e.what, Name: e.name, ID: e.id, Scope: e.scope, Serial: e.serial, Parent: e.parent, StartedFrame: e.frame, Earlier: earlier}
	if e.what == "listen" {
		args.Topic = e.subject
	} else {
		args.Method = e.subject
	}
	return args
}

func (w *writer) endTask(serial uint64, at time.Duration, end endArgs) {
	if t := w.open[serial]; t.track != nil {
		w.add(w.taskEntry(t, "e", at, end))
		if t.start.kind == taskStarted {
			t.track.running--
		}
	}
	delete(w.open, serial)
}

func (w *writer) taskEntry(t openTask, phase string, at time.Duration, args any) entry {
	return entry{
		Phase: phase, Category: "task", Name: t.track.name, Process: w.processes[t.start.owner], Time: microseconds(at),
		ID: spanID{"0x" + strconv.FormatUint(t.start.serial, 16)}, Args: args,
	}
}
