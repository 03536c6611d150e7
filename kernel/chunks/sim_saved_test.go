package chunks_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks"
)

// What the simulator's world keeps beside its cubes: bricks, orders and the spawns that carry those out.

func isKept(variable string) bool {
	return strings.HasPrefix(variable, "order/") || slices.Contains([]string{bricks, stocked, built}, variable)
}

// An order is a transaction that spawns a saved job. Its variable counts the job's steps: 1 once it is
// ordered, 2 before the job's edit, and 3 after it.
type order struct {
	number int
	// confirmed says that the transaction has succeeded, and failed that the job has.
	confirmed, failed bool
	// edit is the job's, once it is applied.
	edit *task
}

func orderVariable(number int) string { return fmt.Sprint("order/", number) }

// orderFills are in a chunk of their own, whose revision is therefore the edit's.
func orderFills(number int) []chunks.Fill {
	return []chunks.Fill{set(point{X: 16 * int32(number), Y: 1600}, stone)}
}

// jobTasks is the size of a job's tree.
const jobTasks = 7

// job makes the task of an order from its source.
func (f *fixture) job(source []byte) kernel.Task {
	number, _ := strconv.Atoi(string(source))
	step, edit := kernel.Add(orderVariable(number), 1), f.driver.Edit(orderFills(number)...)
	wait := [...]kernel.Task{kernel.DelayFrames(uint64(1 + number%50)), kernel.Delay(time.Duration(number) * 20 * time.Millisecond).On(kernel.Unscaled)}[number%2]
	if number%3 == 0 {
		return kernel.Sequence(wait, step, kernel.Transaction(edit, step))
	}
	return kernel.Sequence(wait, step, edit, kernel.Transaction(step))
}

// kept is the simulator's account of what outlasts a restart.
type kept struct {
	orders []*order
	// builtBefore counts the purchases of earlier lives that reached the disk.
	builtBefore float64
}

func (s *sim) order(p *player) {
	o := &order{number: len(s.orders)}
	s.orders = append(s.orders, o)
	source := []byte(strconv.Itoa(o.number))
	spawn := kernel.Spawn(s.job(source), kernel.SpawnOptions{Key: string(source), Saved: true, Source: source})
	p.start(&rule{size: 3 + jobTasks, order: o}, kernel.Transaction(kernel.Add(orderVariable(o.number), 1), spawn))
}

func (s *sim) checkOrderEnd(p *player, o *order, c *kernel.Completion) {
	o.confirmed = c.Outcome == kernel.Succeeded
	s.disk.set(func(disk *diskState) {
		if o.confirmed && disk.kept["v"+orderVariable(o.number)] == nil {
			s.breachf(p, "order %d succeeded before it was on disk", o.number)
		}
	})
}

func (s *sim) jobFailed(key string, c *kernel.Completion) {
	number, _ := strconv.Atoi(key)
	s.orders[number].failed = true
	// A chunk may be unreadable, or have no room.
	expected := c.Reason == kernel.ReasonStorage && s.faults || c.Reason == kernel.ReasonLimit && s.limits.UnsavedBytes > 0
	if !expected {
		s.breachf(s.bystander, "job %d failed: %s", number, c.Message)
	}
}

// checkOrders adds the jobs' edits to the model's, which then shows any that is applied twice.
func (s *sim) checkOrders(variables map[string]kernel.Value) {
	cached := map[pos]uint64{}
	for _, record := range s.driver.CachedRecords() {
		cached[pos(record.Pos)] = record.Revision
	}
	for _, o := range s.orders {
		if o.edit == nil {
			fills := orderFills(o.number)
			at := fills[0].Min.Chunk()
			revision := cached[at]
			s.disk.set(func(disk *diskState) { revision = max(revision, disk.records[at].Revision) })
			if revision > 0 {
				o.edit = &task{request: fills, end: &kernel.Completion{Revision: revision}}
				s.edits = append(s.edits, o.edit)
			}
		}
		steps, edited := variables[orderVariable(o.number)].Number(), o.edit != nil
		if steps > 3 || steps == 3 && !edited || steps < 2 && edited || steps == 0 && o.confirmed {
			s.breachf(s.bystander, "order %d has made %v steps; confirmed: %t, edited: %t", o.number, steps, o.confirmed, edited)
		}
	}
}

// keep takes from the account what a world that has closed did not save.
func (s *sim) keep() {
	saved := s.disk.saved()
	if !s.keeps {
		return
	}
	for _, revision := range s.purchases {
		if r := revision(); r > 0 && r <= saved {
			s.builtBefore++
		}
	}
	for _, o := range s.orders {
		if o.edit != nil && o.edit.end.Revision > saved {
			o.edit = nil
		}
	}
}

// checkReopened compares a world that has just been opened with its clocks when it closed.
func (s *sim) checkReopened(closed kernel.Now, cleanly bool) {
	now := s.world.Now()
	if s.keeps && cleanly && (now.Frame != closed.Frame || now.Scaled != closed.Scaled) || now.Frame > closed.Frame || !s.keeps && now.Frame > 0 {
		s.Fatalf("the world closed at %+v, and opened at %+v", closed, now)
	}
	variables := s.variables("")
	for name := range variables {
		if !s.keeps || !isKept(name) {
			s.Fatalf("%s outlasted a restart", name)
		}
	}
	s.checkAtomic(variables)
	s.checkOrders(variables)
	s.must(s.breach)
}

// finishOrders waits for the jobs, each of which must have made all its steps or none.
func (s *sim) finishOrders() {
	s.until("the jobs end", func() bool { return s.world.Self().LiveTasks() == 0 })
	variables := s.variables("order/")
	for _, o := range s.orders {
		if steps := variables[orderVariable(o.number)].Number(); steps != 0 && steps != 3 && !o.failed {
			s.Fatalf("order %d stopped after %v steps", o.number, steps)
		}
	}
}
