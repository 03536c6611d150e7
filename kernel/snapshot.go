package kernel

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/frametide/frametide/kernel/internal/node"
)

// Snapshot is a world's clocks, variables and spawned tasks as of one instant. It never changes, and any
// number of worlds can start from it.
type Snapshot struct {
	header    header
	variables []Variable
	spawns    []copiedSpawn // oldest first
	tallies   map[string]counts
	// stored says that it was read from records, which were written closedFor ago.
	stored    bool
	closedFor time.Duration
}

// copiedSpawn is a spawn outside any world. One that was read from records has no task until it is decoded.
type copiedSpawn struct {
	key    string
	spec   spawnSpec
	state  []byte
	serial uint64 // of its root
}

func sortSpawns(spawns []copiedSpawn) {
	slices.SortFunc(spawns, func(a, b copiedSpawn) int { return cmp.Compare(a.serial, b.serial) })
}

// Snapshot returns the world's state, without what its owners' tasks hold: a held variable is left out, and
// the time scale is the last one set. Call it between frames. It costs a step for each variable, whose values
// it shares, and for each of the world's own running tasks.
func (w *World) Snapshot() *Snapshot {
	s := &Snapshot{
		header: w.header(), variables: make([]Variable, 0, w.variables.Count()),
		spawns: make([]copiedSpawn, 0, len(w.spawns.byKey)), tallies: map[string]counts{},
	}
	for name, v := range w.variables.All("") {
		if !v.Held() {
			s.variables = append(s.variables, Variable{name, valueOf(v.Value())})
		}
	}
	var buffer []byte
	for o, i := w.Self(), w.Self().roots.oldest(); i != 0; i = o.task(i).Next(node.Siblings) {
		if spawned := spawnOf(o.task(i)); !spawned.cancelled {
			buffer, _ = appendState(buffer[:0], o.task(i))
			s.spawns = append(s.spawns, copiedSpawn{spawned.key, *spawned.spawnSpec, slices.Clone(buffer), o.task(i).Serial()})
		}
	}
	for name, t := range w.tallies {
		s.tallies[name] = t.counts
	}
	return s
}

// restore gives a world that has just been made the clocks and variables.
func (w *World) restore(s *Snapshot) error {
	w.clocks.Restore(s.header.clocks, s.closedFor)
	w.variables.Expect(len(s.variables))
	for _, saved := range s.variables {
		if err := fits(saved, &w.config.Limits); err != nil {
			return err
		}
		v := w.variables.Use(saved.Name)
		_, _, err := w.variables.Write(v, saved.Value.stored(), nil)
		w.variables.Release(v)
		if err != nil {
			return fmt.Errorf("the snapshot does not fit: %s", writeRefused(w, err, nil).Message)
		}
	}
	return nil
}

// fits holds a variable to the limits that the task which wrote it would have had.
func fits(v Variable, limits *Limits) error {
	var excess string
	switch {
	case len(v.Name) > limits.NameBytes:
		excess = overLimit("has too long a name", limits.NameBytes, "max-name-bytes")
	case len(v.Value.text) > limits.ValueBytes:
		excess = overLimit("has too large a value", limits.ValueBytes, "max-value-bytes")
	default:
		return nil
	}
	return fmt.Errorf("the snapshot does not fit: variable %s %s", quote(v.Name), excess)
}
