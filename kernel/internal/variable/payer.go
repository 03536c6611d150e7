package variable

// Payer is charged for the variables that it was the last to write. A nil Payer is charged nothing.
type Payer interface {
	// Check returns why the payer may not have more, ignoring a figure that is not positive.
	Check(count, sizeBytes int) error
	Add(count, sizeBytes int)
}

// paidBy returns the variable's value if a payer is charged for it, and otherwise no value.
func (v *Variable) paidBy(payer Payer) Value {
	if v.payer == payer {
		return v.value
	}
	return Value{}
}

// checkPayer returns the error of a write that a payer cannot afford, on top of those in the draft.
func (s *Store) checkPayer(payer Payer, g growth) error {
	if g.count <= 0 && g.sizeBytes <= 0 {
		return nil
	}
	if g.count > 0 {
		g.count += s.draft.charge.count
	}
	if g.sizeBytes > 0 {
		g.sizeBytes += s.draft.charge.sizeBytes
	}
	return payer.Check(g.count, g.sizeBytes)
}

// charge moves the cost of a variable to the payer that is about to give it a value.
func (v *Variable) charge(payer Payer, value Value) {
	if v.payer != nil && v.payer != payer {
		v.payer.Add(-1, -v.sizeBytes(v.value))
	}
	if g := v.growth(v.paidBy(payer), value); payer != nil && g != (growth{}) {
		payer.Add(g.count, g.sizeBytes)
	}
	v.payer = payer
	if !value.exists() {
		v.payer = nil
	}
}
