package kernel_test

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/frametide/frametide/kernel"
)

var errDiskFull = errors.New("the disk is full")

// diskEdit counts one more under a name.
type diskEdit struct{ name string }

func (diskEdit) Kind() string           { return "edit" }
func (diskEdit) NeedsID() kernel.IDRule { return kernel.IDOptional }
func (diskEdit) Transactional()         {}

// disk is a driver that treats its counts as the chunk driver treats cubes: it applies edits in a pump, saves
// them in one commit with the journal's batch, and ends them afterwards. It outlives its worlds.
type disk struct {
	// outcome, if set, is asked in each pump how the running commit stands. A commit that fails may be written.
	outcome func() (done, written bool, err error)
	// onApply, if set, hears of each edit that is applied.
	onApply func(name string)

	records     map[string][]byte
	savedCounts map[string]int

	journal          *kernel.Journal
	counts           map[string]int
	started, applied []diskJob
	commit           *diskCommit
	err              error
}

type diskJob struct {
	kernel.Job
	name string
}

type diskCommit struct {
	records []kernel.Record
	counts  map[string]int
	jobs    []diskJob
}

func newDisk() *disk { return &disk{records: map[string][]byte{}, savedCounts: map[string]int{}} }

func everything(string) bool { return true }

// configure returns the config of a world that starts with what is on the disk. The last world is forgotten.
func (d *disk) configure(t tester, config kernel.Config, closedFor time.Duration) kernel.Config {
	t.Helper()
	*d = disk{
		outcome: d.outcome, onApply: d.onApply, records: d.records, savedCounts: d.savedCounts,
		journal: kernel.NewJournal(everything), counts: maps.Clone(d.savedCounts),
	}
	config.Journal, config.Drivers = d.journal, append(slices.Clip(config.Drivers), d)
	if len(d.records) > 0 {
		var err error
		config.From, err = kernel.ReadSnapshot(d.all(), closedFor)
		if err != nil {
			t.Fatalf("ReadSnapshot: %v", err)
		}
	}
	return config
}

func (d *disk) all() (records []kernel.Record) {
	for _, key := range slices.Sorted(maps.Keys(d.records)) {
		records = append(records, kernel.Record{Key: []byte(key), Value: d.records[key]})
	}
	return records
}

func (*disk) Check(*kernel.Owner, kernel.Request) *kernel.Problem { return nil }
func (*disk) WaitingFor(kernel.Job) string                        { return "the disk" }
func (*disk) Cancel(kernel.Job)                                   {} // The methods of a job that has ended do nothing.

func (d *disk) Start(job kernel.Job, r kernel.Request) *kernel.Problem {
	d.started = append(d.started, diskJob{job, r.(diskEdit).name})
	return nil
}

func (d *disk) Pump() bool {
	for _, job := range d.started {
		if d.err != nil {
			job.Fail(kernel.ReasonStorage, "refused")
			continue
		}
		committed := job.Commit()
		if committed {
			d.counts[job.name]++
			d.applied = append(d.applied, job)
		}
		if committed && d.onApply != nil {
			d.onApply(job.name)
		}
	}
	d.started = nil
	if d.commit == nil && (d.journal.Pending() || len(d.applied) > 0) {
		d.begin()
	}
	done, written, err := true, true, error(nil)
	if d.outcome != nil {
		done, written, err = d.outcome()
	}
	if d.commit != nil && done {
		d.end(written, err)
	}
	return true
}

func (d *disk) begin() {
	d.commit, d.applied = &diskCommit{d.journal.Take().Records(), maps.Clone(d.counts), d.applied}, nil
}

func (d *disk) end(written bool, err error) {
	c := d.commit
	d.commit, d.err = nil, err
	if written {
		d.savedCounts = c.counts
		d.write(c.records)
	}
	d.journal.Done(err)
	if err == nil {
		for _, job := range c.jobs {
			job.Succeed(kernel.Value{}, nil)
		}
		return
	}
	for _, job := range append(c.jobs, d.applied...) {
		job.Fail(kernel.ReasonStorage, "applied but not saved")
	}
	d.applied = nil
}

func (d *disk) write(records []kernel.Record) {
	for _, r := range records {
		if r.Value == nil {
			delete(d.records, string(r.Key))
		} else {
			d.records[string(r.Key)] = r.Value
		}
	}
}

// flush saves all that there is, and returns the keys that this wrote, and those that it deleted after a dash.
func (d *disk) flush() (keys []string) {
	if d.commit != nil {
		d.end(true, nil)
	}
	d.begin()
	for _, r := range d.commit.records {
		if r.Value == nil {
			keys = append(keys, "-"+string(r.Key))
		} else {
			keys = append(keys, string(r.Key))
		}
	}
	d.end(true, nil)
	return keys
}

// sources stands for an encoding of tasks: a source is a place in the list.
type sources []func() kernel.Task

func (s *sources) add(build func() kernel.Task) []byte {
	*s = append(*s, build)
	place := len(*s) - 1
	return []byte{byte(place >> 8), byte(place)}
}

func (s *sources) decode(source []byte) kernel.Task {
	if len(source) == 2 {
		if place := int(source[0])<<8 | int(source[1]); place < len(*s) {
			return (*s)[place]()
		}
	}
	return kernel.Task{}
}

// save returns a saved spawn of a task.
func (s *sources) save(key string, task kernel.Task) kernel.Task {
	return kernel.Spawn(task, kernel.SpawnOptions{Key: key, Saved: true, Source: s.add(func() kernel.Task { return task })})
}
