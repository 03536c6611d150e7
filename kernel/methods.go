package kernel

import (
	"container/list"

	"github.com/frametide/frametide/kernel/internal/roster"
)

// methodTable finds a world's running serves, and numbers its calls.
type methodTable struct {
	serves map[string]*list.List // oldest first
	// parked has the patient calls of the methods that nobody serves.
	parked   map[string]*roster.Roster[*call]
	lastCall uint64
}

func newMethodTable() methodTable {
	return methodTable{serves: map[string]*list.List{}, parked: map[string]*roster.Roster[*call]{}}
}

func (t *methodTable) nextCall() uint64 {
	t.lastCall++
	return t.lastCall
}

// newest returns nil if nobody serves the method.
func (t *methodTable) newest(method string) *serve {
	if serves := t.serves[method]; serves != nil {
		return serves.Back().Value.(*serve)
	}
	return nil
}

func (t *methodTable) add(s *serve) {
	if t.serves[s.method] == nil {
		t.serves[s.method] = list.New()
	}
	s.listing = t.serves[s.method].PushBack(s)
	if calls := t.parked[s.method]; calls != nil {
		for _, c := range calls.All() {
			c.settle(answer{reason: ReasonUnavailable}) // Its owner sends it again, within its budget.
		}
		calls.Clear()
		delete(t.parked, s.method)
	}
}

func (t *methodTable) remove(s *serve) {
	serves := t.serves[s.method]
	serves.Remove(s.listing)
	if serves.Len() == 0 {
		delete(t.serves, s.method)
	}
}

func (t *methodTable) park(method string, c *call) {
	if t.parked[method] == nil {
		t.parked[method] = new(roster.Roster[*call])
	}
	t.parked[method].Add(c, &c.parked)
}

func (t *methodTable) unpark(method string, c *call) {
	calls := t.parked[method]
	calls.Remove(&c.parked)
	if calls.Len() == 0 {
		delete(t.parked, method)
	}
}
