package store

import "runtime"

// yielder lets other goroutines run during a long commit. With every processor busy, a frame would
// otherwise wait 10 ms for the scheduler to preempt the commit.
type yielder struct{ records int }

// record counts an encoded record, and yields the processor about twice a millisecond.
func (y *yielder) record() {
	y.records++
	if y.records%32 == 0 {
		runtime.Gosched()
	}
}
