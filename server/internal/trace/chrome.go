package trace

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"time"
)

// The format has only processes and threads. The world is one process, whose threads are its
// loop and its workers, and each owner is another.
const (
	worldProcess = 1
	loopThread   = 1
	firstWorker  = 2
)

// processOf returns the process of an owner, which is the nth in the order of ids. Viewers take only
// 32 bits, and a lockstep participant's id is larger.
func processOf(owner uint64, nth int) uint64 {
	const firstLarge = 1 << 30
	if owner >= firstLarge-worldProcess {
		return firstLarge + uint64(nth)
	}
	return worldProcess + owner
}

// entry is an element of traceEvents. Its times are in microseconds.
type entry struct {
	Phase    string   `json:"ph"`
	Category string   `json:"cat,omitempty"`
	Name     string   `json:"name"`
	Process  uint64   `json:"pid"`
	Thread   uint64   `json:"tid"`
	Time     float64  `json:"ts"`
	Duration *float64 `json:"dur,omitempty"`
	Scope    string   `json:"s,omitempty"`
	ID       spanID   `json:"id2,omitzero"`
	Args     any      `json:"args,omitempty"`
}

// spanID pairs a begin with its end. Only a local one puts them under their process.
type spanID struct {
	Local string `json:"local"`
}

type args map[string]any

func microseconds(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

// Summary says what a file holds.
type Summary struct {
	Length              time.Duration
	Frames, Tasks, Jobs uint64
	// OmittedTasks counts those that their tracks had no room for.
	OmittedTasks uint64
}

type writer struct {
	out     *bufio.Writer
	encoder *json.Encoder
	err     error
	started bool
	summary Summary
	open    map[uint64]openTask // by serial
	tracks  map[trackKey]*track
	// These are by the owner's id.
	ownerNames map[uint64]string
	processes  map[uint64]uint64
}

// Write stops the recording, and writes it.
func (r *Recorder) Write(to io.Writer) (Summary, error) {
	r.Stop()
	w := writer{out: bufio.NewWriterSize(to, 64<<10), summary: Summary{Length: r.length}, open: map[uint64]openTask{}, tracks: map[trackKey]*track{}}
	w.ownerNames, w.processes = r.owners, map[uint64]uint64{}
	w.encoder = json.NewEncoder(w.out)
	w.encoder.SetEscapeHTML(false)
	w.text(`{"displayTimeUnit":"ms","traceEvents":[` + "\n")
	w.nameProcess(worldProcess, "world "+r.world)
	w.nameThread(loopThread, "loop")
	for nth, id := range slices.Sorted(maps.Keys(r.owners)) {
		w.processes[id] = processOf(id, nth)
		w.nameProcess(w.processes[id], w.ownerLabel(id))
	}
	var jobs []*event
	for _, page := range r.pages {
		for i := 0; i < len(page) && w.err == nil; i++ {
			if e := &page[i]; e.kind == jobRan {
				jobs = append(jobs, e)
			} else {
				w.event(e)
			}
		}
	}
	for _, serial := range slices.Backward(slices.Sorted(maps.Keys(w.open))) {
		w.endTask(serial, r.length, endArgs{Outcome: "still running", Callee: w.ownerLabel(w.open[serial].start.count)})
	}
	w.jobs(jobs)
	w.text("]}\n")
	return w.summary, cmp.Or(w.err, w.out.Flush())
}

// ownerLabel is empty for 0, which is no owner.
func (w *writer) ownerLabel(id uint64) string {
	switch name := w.ownerNames[id]; {
	case id == 0:
		return ""
	case name == "":
		return fmt.Sprint("owner ", id)
	default:
		return fmt.Sprint("owner ", id, ": ", name)
	}
}

func (w *writer) text(text string) {
	if w.err == nil {
		_, w.err = w.out.WriteString(text)
	}
}

func (w *writer) add(e entry) {
	if w.started {
		w.text(",")
	}
	if w.started = true; w.err == nil {
		w.err = w.encoder.Encode(e)
	}
}

func (w *writer) nameProcess(process uint64, name string) {
	w.add(entry{Phase: "M", Name: "process_name", Process: process, Args: args{"name": name}})
	w.add(entry{Phase: "M", Name: "process_sort_index", Process: process, Args: args{"sort_index": process}})
}

func (w *writer) nameThread(thread uint64, name string) {
	w.add(entry{Phase: "M", Name: "thread_name", Process: worldProcess, Thread: thread, Args: args{"name": name}})
}

func (w *writer) slice(thread uint64, category, name string, began, ended time.Duration, args any) {
	w.add(entry{
		Phase: "X", Category: category, Name: name, Process: worldProcess, Thread: thread,
		Time: microseconds(began), Duration: new(microseconds(ended - began)), Args: args,
	})
}

func (w *writer) event(e *event) {
	switch e.kind {
	case frameRan:
		w.summary.Frames++
		w.slice(loopThread, "frame", "frame", e.began, e.ended, args{"frame": e.frame})
		w.add(entry{Phase: "C", Name: "unfinished", Process: worldProcess, Time: microseconds(e.ended), Args: args{"tasks": e.count}})
	case partRan:
		w.slice(loopThread, "timing", e.what, e.began, e.ended, nil)
	case requestsRan:
		w.slice(loopThread, "requests", "requests", e.began, e.ended, args{"owner": e.owner})
	case taskFailed:
		w.add(entry{
			Phase: "i", Scope: "p", Category: "failure", Name: e.reason.String(), Process: w.processes[e.owner], Time: microseconds(e.began),
			Args: args{"id": strconv.FormatUint(e.id, 10), "name": e.name, "message": e.what},
		})
	case taskEnded:
		if _, begun := w.open[e.serial]; !begun {
			w.beginTask(e)
		}
		end := endArgs{Outcome: e.outcome.String(), Callee: w.ownerLabel(e.count)}
		if e.reason != 0 {
			end.Reason = e.reason.String()
		}
		w.endTask(e.serial, e.ended, end)
	default:
		w.beginTask(e)
	}
}

// jobs puts each job on the first thread that is free. Worlds share the workers, so which one
// really ran it says nothing.
func (w *writer) jobs(jobs []*event) {
	slices.SortStableFunc(jobs, func(a, b *event) int { return cmp.Compare(a.began, b.began) })
	var busyUntil []time.Duration
	for _, j := range jobs {
		lane := slices.IndexFunc(busyUntil, func(until time.Duration) bool { return until <= j.began })
		if lane < 0 {
			lane, busyUntil = len(busyUntil), append(busyUntil, 0)
			w.nameThread(firstWorker+uint64(lane), fmt.Sprint("worker ", lane+1))
		}
		busyUntil[lane] = j.ended
		thread := firstWorker + uint64(lane)
		w.slice(thread, "job", j.what, j.began, j.ended, args{"chunks": j.count})
		if j.loaded > j.began {
			w.slice(thread, "input", "read or generate", j.began, j.loaded, nil)
		}
	}
	w.summary.Jobs = uint64(len(jobs))
}
