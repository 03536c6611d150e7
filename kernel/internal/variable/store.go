// Package variable keeps a world's variables, the tasks that wait for them to change, and what
// each watch has yet to send.
package variable

import (
	"errors"
	"iter"

	"github.com/frametide/frametide/kernel/internal/changelog"
	"github.com/frametide/frametide/kernel/internal/node"
	"github.com/frametide/frametide/kernel/internal/sorted"
	"github.com/frametide/frametide/kernel/internal/spare"
)

// Value has the fields of a kernel.Value. The zero Value is no value.
type Value struct {
	Kind   uint8
	Number float64
	Text   string
}

func (v Value) exists() bool { return v.Kind != 0 }

// Variable exists while it has a value or a task uses it.
type Variable struct {
	name    string
	value   Value
	writes  uint64
	held    bool
	users   int
	waiters Waiters
	payer   Payer // nil without a value
	// drafted is 1 more than the variable's place in the store's draft, or 0 if it is not in it.
	drafted int
	place   changelog.Place
}

// Name is the variable's.
func (v *Variable) Name() string { return v.name }

// Place is for the log of whoever saves the variable.
func (v *Variable) Place() *changelog.Place { return &v.place }

// Value is what the variable holds.
func (v *Variable) Value() Value { return v.value }

// Writes counts the writes, so that a hold can tell whether its own was the last.
func (v *Variable) Writes() uint64 { return v.writes }

// Hold marks the last write as a hold's.
func (v *Variable) Hold() { v.held = true }

// Held reports whether the last write was a hold's.
func (v *Variable) Held() bool { return v.held }

// Waiters are the tasks that wait for the next change.
func (v *Variable) Waiters() *Waiters { return &v.waiters }

func (v *Variable) sizeBytes(value Value) int {
	if !value.exists() {
		return 0
	}
	return len(v.name) + len(value.Text)
}

// The errors of a write that would pass a limit.
var (
	ErrTooMany      = errors.New("the world has too many variables")
	ErrTooManyBytes = errors.New("the world's variables have too many bytes")
)

// Config describes a Store.
type Config struct {
	Nodes *node.Pool
	// MaxCount and MaxBytes bound the variables that have a value.
	MaxCount, MaxBytes int
	// PayerCount and PayerBytes take their place for a write that has a payer.
	PayerCount, PayerBytes int
	// WatchDue is called with the task of a watch that was up to date, and has a change to send.
	WatchDue func(task node.Handle)
}

// Store is the variables of one world.
type Store struct {
	config    Config
	byName    map[string]*Variable
	peak      int                     // the most that byName has held
	inOrder   sorted.Index[*Variable] // those that have a value
	count     int                     // of those
	sizeBytes int
	// free lets a flag come and go without allocating.
	free []*Variable

	draft    draft
	observer func(*Variable, Value)

	watched prefixTree
	// changeBytes is the memory of all changes that watches have yet to send.
	changeBytes int
}

// NewStore returns a store without variables.
func NewStore(config Config) Store { return Store{config: config, byName: map[string]*Variable{}} }

// Expect sizes a store that is still empty for so many variables.
func (s *Store) Expect(count int) { s.byName = make(map[string]*Variable, count) }

// Observe has a function called just before each write, even one that changes nothing.
func (s *Store) Observe(observer func(v *Variable, value Value)) { s.observer = observer }

// Empty reports whether no variable has a value or a user.
func (s *Store) Empty() bool { return len(s.byName) == 0 }

// Count is how many variables have a value.
func (s *Store) Count() int { return s.count }

// Read returns a variable's value.
func (s *Store) Read(name string) Value {
	if v := s.byName[name]; v != nil {
		return v.value
	}
	return Value{}
}

// Held reports whether a variable's value is held.
func (s *Store) Held(name string) bool {
	v := s.byName[name]
	return v != nil && v.held
}

// All yields the variables whose names have a prefix, in order of name.
func (s *Store) All(prefix string) iter.Seq2[string, *Variable] {
	return s.inOrder.From(prefix, prefix)
}

// From yields the variables whose names do not come before first, in order of name.
func (s *Store) From(first string) iter.Seq2[string, *Variable] { return s.inOrder.From("", first) }

// Use keeps a variable in existence until Release.
func (s *Store) Use(name string) *Variable {
	v := s.byName[name]
	if v == nil {
		v = s.create(name)
	}
	v.users++
	return v
}

func (s *Store) create(name string) *Variable {
	var v *Variable
	if last := len(s.free) - 1; last >= 0 {
		v, s.free[last] = s.free[last], nil
		s.free = s.free[:last]
	} else {
		v = new(Variable)
	}
	v.name = name
	s.byName[name] = v
	s.peak = max(s.peak, len(s.byName))
	return v
}

// Release ends one Use.
func (s *Store) Release(v *Variable) {
	v.users--
	if v.users > 0 || v.value.exists() {
		return
	}
	delete(s.byName, v.name)
	if len(s.free) < spare.Kept {
		v.waiters.Clear()
		*v = Variable{waiters: v.waiters}
		s.free = append(s.free, v)
	}
}

// Write gives a variable that is in use a value. It returns whether the value changed, and how many
// watched prefixes were told so. Removing a value never fails. The caller wakes the waiters.
func (s *Store) Write(v *Variable, value Value, payer Payer) (changed bool, prefixes int, err error) {
	if err := s.admit(v.growth(v.value, value), payer); err != nil {
		return false, 0, err
	}
	if payer != nil {
		if err := s.checkPayer(payer, v.growth(v.paidBy(payer), value)); err != nil {
			return false, 0, err
		}
	}
	changed, prefixes = s.write(v, value, payer)
	return changed, prefixes, nil
}

// growth is what a write adds to a store's totals. Either part may be negative.
type growth struct{ count, sizeBytes int }

func (v *Variable) growth(from, to Value) growth {
	g := growth{sizeBytes: v.sizeBytes(to) - v.sizeBytes(from)}
	if to.exists() {
		g.count++
	}
	if from.exists() {
		g.count--
	}
	return g
}

// admit returns the error of a write that would pass a limit, on top of those in the draft.
func (s *Store) admit(g growth, payer Payer) error {
	mostCount, mostBytes := s.config.MaxCount, s.config.MaxBytes
	if payer != nil {
		mostCount, mostBytes = s.config.PayerCount, s.config.PayerBytes
	}
	switch {
	case g.count > 0 && s.count+s.draft.count >= mostCount:
		return ErrTooMany
	case g.sizeBytes > 0 && s.sizeBytes+s.draft.sizeBytes+g.sizeBytes > mostBytes:
		return ErrTooManyBytes
	}
	return nil
}

func (s *Store) write(v *Variable, value Value, payer Payer) (changed bool, prefixes int) {
	if payer != nil || v.payer != nil {
		v.charge(payer, value)
	}
	if s.observer != nil {
		s.observer(v, value)
	}
	v.writes, v.held = v.writes+1, false
	if value == v.value {
		return false, 0
	}
	if !v.value.exists() {
		s.count++
		s.inOrder.Add(v.name, v)
	} else if !value.exists() {
		s.count--
		s.inOrder.Remove(v.name)
	}
	s.sizeBytes += v.sizeBytes(value) - v.sizeBytes(v.value)
	for at := &s.watched; at != nil; at = at.toward(v.name) {
		if at.group != nil {
			s.record(at.group, v, value)
			prefixes++
		}
	}
	v.value = value
	return true, prefixes
}

// Trim refits the table of variables once it is nearly empty.
func (s *Store) Trim() {
	if s.peak > 2*spare.Kept && len(s.byName) <= spare.Kept {
		s.byName, s.peak = spare.Map(s.byName), len(s.byName)
	}
}

// Shrink sheds the tasks that have ended from all long lists. It costs a step for each variable and
// each watched prefix.
func (s *Store) Shrink() {
	for _, v := range s.byName {
		v.waiters.shrink(s.config.Nodes)
	}
	s.watched.each(func(g *group) { s.config.Nodes.Shrink(&g.upToDate) })
}

// Stats is what a store holds.
type Stats struct {
	// Known counts the variables that have a value or a user, and Count those that have a value.
	Known, Count, SizeBytes int
	Users                   int
	Prefixes, ChangeBytes   int
}

// Stats counts what the store holds, at a step for each variable and each watched prefix.
func (s *Store) Stats() Stats {
	stats := Stats{Known: len(s.byName), Count: s.count, SizeBytes: s.sizeBytes, ChangeBytes: s.changeBytes}
	for _, v := range s.byName {
		stats.Users += v.users
	}
	s.watched.each(func(*group) { stats.Prefixes++ })
	return stats
}
