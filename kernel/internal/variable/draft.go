package variable

import "github.com/frametide/frametide/kernel/internal/spare"

// draft is writes that have been admitted but not made. A store has one, and no other write may be
// made until it is committed or discarded.
type draft struct {
	writes []draftWrite
	growth
	// payer makes all the writes, and charge is what they would add to its totals.
	payer  Payer
	charge growth
}

type draftWrite struct {
	variable *Variable
	value    Value
}

// ReadDraft returns the value that a variable would have if the draft were committed.
func (s *Store) ReadDraft(name string) Value {
	v := s.byName[name]
	switch {
	case v == nil:
		return Value{}
	case v.drafted != 0:
		return s.draft.writes[v.drafted-1].value
	}
	return v.value
}

// WriteDraft adds a write to the draft. It fails as Write would after the draft's earlier writes.
func (s *Store) WriteDraft(name string, value Value, payer Payer) error {
	d, v := &s.draft, s.Use(name)
	first := v.drafted == 0
	if first {
		d.writes = append(d.writes, draftWrite{v, v.value})
		v.drafted = len(d.writes)
	} else {
		s.Release(v) // The draft uses each variable once.
	}
	write := &d.writes[v.drafted-1]
	g := v.growth(write.value, value)
	if err := s.admit(g, payer); err != nil {
		return err
	}
	if payer != nil {
		charge := g
		if first {
			charge = v.growth(v.paidBy(payer), value)
		}
		if err := s.checkPayer(payer, charge); err != nil {
			return err
		}
		d.payer, d.charge = payer, growth{d.charge.count + charge.count, d.charge.sizeBytes + charge.sizeBytes}
	}
	write.value = value
	d.count, d.sizeBytes = d.count+g.count, d.sizeBytes+g.sizeBytes
	return nil
}

// CommitDraft writes the last value that the draft has for each variable, and empties the draft. It
// calls changed with the waiters of each variable that differs, and returns how many watched
// prefixes were told. Every WriteDraft must have succeeded.
func (s *Store) CommitDraft(changed func(*Waiters)) (prefixes int) {
	for _, write := range s.draft.writes {
		differs, told := s.write(write.variable, write.value, s.draft.payer)
		prefixes += told
		if differs {
			changed(&write.variable.waiters)
		}
	}
	s.DiscardDraft()
	return prefixes
}

// DiscardDraft empties the draft.
func (s *Store) DiscardDraft() {
	writes := s.draft.writes
	for _, write := range writes {
		write.variable.drafted = 0
		s.Release(write.variable)
	}
	clear(writes)
	s.draft = draft{writes: spare.Slice(writes[:0])}
}
