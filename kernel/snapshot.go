package kernel

import (
	"fmt"

	"github.com/frametide/frametide/kernel/internal/clock"
)

// Snapshot is a world's clocks and variables as of one instant. It never changes, and any number of
// worlds can start from it.
type Snapshot struct {
	clocks    clock.State
	variables []Variable
}

// Snapshot returns the world's state, without what its tasks hold: a held variable is left out, and the
// time scale is the last one set. Call it between frames. It costs a step for each variable, whose values
// it shares.
func (w *World) Snapshot() *Snapshot {
	s := &Snapshot{clocks: w.clocks.State(), variables: make([]Variable, 0, w.variables.Count())}
	for name, v := range w.variables.All("") {
		if !v.Held() {
			s.variables = append(s.variables, Variable{name, valueOf(v.Value())})
		}
	}
	return s
}

// restore is for a world that has just been made.
func (w *World) restore(s *Snapshot) error {
	w.clocks.Restore(s.clocks)
	for _, saved := range s.variables {
		v := w.variables.Use(saved.Name)
		_, _, err := w.variables.Write(v, saved.Value.stored(), nil)
		w.variables.Release(v)
		if err != nil {
			return fmt.Errorf("the snapshot does not fit: %s", writeRefused(w, err).Message)
		}
	}
	return nil
}
