package kernel

import "github.com/frametide/frametide/kernel/internal/node"

// Report describes a world and what is running in it.
type Report struct {
	Now Now
	// OwnerCount leaves out the world itself, which Owners has while it has spawned tasks.
	OwnerCount int
	// LiveTasks counts the running tasks of all owners, at every level of their
	// trees, but for the Inspect that asks.
	LiveTasks int
	// PooledTasks counts the promises that wait in the pool to be used again.
	PooledTasks int
	// Gauges are the figures of the drivers that are Gaugers.
	Gauges    map[string]uint64
	Owners    []OwnerReport
	Variables []Variable
	// Truncated says that something was left out to fit Limits.ReportBytes.
	Truncated bool
	// Filtered says that the report is for an owner with Rules, and has only the variables that it may read.
	Filtered bool

	sizeBytes int
}

// SizeBytes is at least what the report takes in a message.
func (r *Report) SizeBytes() int { return r.sizeBytes }

// OwnerReport describes one owner.
type OwnerReport struct {
	ID        uint64
	Name      string
	Player    string
	LiveTasks int
	// Tasks are its roots, oldest first.
	Tasks []TaskReport
}

// TaskReport describes a running task.
type TaskReport struct {
	ID    uint64
	Name  string
	Scope string
	// Kind is the task's name on the wire, such as "when_all".
	Kind         string
	Timing       Timing
	StartedFrame uint64
	// WaitingFor says why it is still running.
	WaitingFor string
	Children   []TaskReport
	// Key and Saved are as in TaskInfo.
	Key   string
	Saved bool
}

func (t *TaskReport) keyBytes() int {
	const overheadBytes = 8 // with Saved, which only a task with a key has
	if t.Key == "" {
		return 0
	}
	return overheadBytes + len(t.Key)
}

// What a report, an owner and a task take in a message, at most, beyond their text.
const (
	reportOverheadBytes = 560
	ownerOverheadBytes  = 96
	taskOverheadBytes   = 40
)

// Summary returns a report without owners or variables. Its cost does not grow with
// the number of tasks.
func (w *World) Summary() *Report {
	r := &Report{
		Now:         w.Now(),
		PooledTasks: w.nodes.Pooled(),
		Gauges:      w.drivers.gauges(),
		sizeBytes:   reportOverheadBytes,
	}
	if extra := w.config.ReportExtraBytes; extra != nil {
		r.sizeBytes += extra()
	}
	for _, o := range w.Owners() {
		r.LiveTasks += o.LiveTasks()
		if !o.isWorld {
			r.OwnerCount++
		}
	}
	return r
}

// Report returns a report with every owner and variable, as far as they fit.
func (w *World) Report() *Report {
	r := reporter{world: w, report: w.Summary()}
	r.owners(w.Owners())
	r.variables("")
	return r.report
}

// reporter fills a report until it has reached its size.
type reporter struct {
	world  *World
	report *Report
	asker  index
	// ownOnly says that the report must name no owner but the asker's.
	ownOnly bool
	// rules, if set, pick the variables, and hidden counts those that they have left out.
	rules  Rules
	hidden int
}

// take claims room in the report, and reports whether there was any.
func (r *reporter) take(sizeBytes int) bool {
	if r.report.Truncated || r.report.sizeBytes+sizeBytes > r.world.config.Limits.ReportBytes {
		r.report.Truncated = true
		return false
	}
	r.report.sizeBytes += sizeBytes
	return true
}

// owners lists every owner before any task, so that one with many hides no other.
func (r *reporter) owners(owners []*Owner) {
	for _, o := range owners {
		if r.take(ownerOverheadBytes + len(o.Name()) + len(o.config.Player)) {
			r.report.Owners = append(r.report.Owners, OwnerReport{ID: o.ID(), Name: o.Name(), Player: o.config.Player, LiveTasks: o.LiveTasks()})
		}
	}
	for i := range r.report.Owners {
		r.report.Owners[i].Tasks = r.tasks(owners[i], owners[i].roots.oldest())
	}
}

func (r *reporter) tasks(o *Owner, first index) []TaskReport {
	var tasks []TaskReport
	for i := first; i != 0 && !r.report.Truncated; i = o.task(i).Next(node.Siblings) {
		task := o.task(i)
		if task.kind().hidden() || i == r.asker {
			continue
		}
		info := task.info()
		t := TaskReport{
			ID: info.ID, Name: info.Name, Scope: info.Scope, Kind: info.Kind, Key: info.Key, Saved: info.Saved,
			Timing: Timing(task.Timing), StartedFrame: info.StartedFrame, WaitingFor: task.waitingFor(!r.ownOnly),
		}
		if r.take(taskOverheadBytes + len(t.Name) + len(t.Scope) + len(t.Kind) + len(t.WaitingFor) + t.keyBytes()) {
			t.Children = r.tasks(o, task.Children().First())
			tasks = append(tasks, t)
		}
	}
	return tasks
}

// reportBytesPerHidden bounds the search for variables that an owner may read, so that it takes no longer
// than a full report.
const reportBytesPerHidden = 16

func (r *reporter) variables(prefix string) {
	if r.report.Truncated {
		return
	}
	for v := range r.world.Variables(prefix) {
		if r.rules != nil && !r.rules(Access{Kind: ReadAccess, Name: v.Name}) {
			r.hidden++
			if r.hidden > r.world.config.Limits.ReportBytes/reportBytesPerHidden {
				r.report.Truncated = true
				return
			}
			continue
		}
		if !r.take(v.sizeBytes()) {
			return
		}
		r.report.Variables = append(r.report.Variables, v)
	}
}

// waitingFor says why a task is still running. It names other owners only if namesOthers.
func (r running) waitingFor(namesOthers bool) string {
	switch delay := delayedBegin(r); {
	case delay != "":
		return delay
	case r.kind().isAction():
		return "its effects"
	case r.kind() == kindCall:
		return describeCall(r, namesOthers)
	default:
		return kinds[r.Kind].waitingFor(r)
	}
}
