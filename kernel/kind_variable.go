package kernel

import (
	"errors"
	"iter"
	"math"

	"github.com/frametide/frametide/kernel/internal/variable"
)

// Get results in a variable's value.
func Get(variable string) Task { return withText(kindGet, variable, Value{}) }

// Set writes a variable. The zero Value removes it.
func Set(variable string, value Value) Task { return withText(kindSet, variable, value) }

// Add adds to a number variable, and results in the sum.
func Add(variable string, amount float64) Task { return withText(kindAdd, variable, Number(amount)) }

// Check succeeds at once if a condition holds, and otherwise fails at once.
func Check(condition Condition) Task {
	return Task{kind: kindCheck, operands: &operands{condition: condition}}
}

// Hold writes a variable and runs until it is cancelled. It then removes the
// variable, unless that has been written since. It is not a lock: it overwrites
// whatever another task holds.
func Hold(variable string, value Value) Task { return withText(kindHold, variable, value) }

func init() {
	kinds[kindGet] = behavior{
		name: "get", frees: true,
		check: func(c *checker, t spec) { c.variable("", "get", t.args.text) },
		begin: func(r running, _ uint64, args *operands) { r.succeed(read(r.world(), args.text)) },
	}
	kinds[kindSet] = behavior{
		name: "set", check: checkWrite, stage: stageSet,
		begin: func(r running, _ uint64, args *operands) { r.settle(Value{}, write(r, args.text, args.value)) },
	}
	kinds[kindAdd] = behavior{name: "add", check: checkAdd, begin: add, stage: stageAdd}
	kinds[kindCheck] = behavior{name: "check", check: checkCondition, begin: beginCheck, stage: stageCheck}
	kinds[kindHold] = behavior{
		name: "hold", holds: true, check: checkWrite, begin: beginHold, release: releaseHold,
		waitingFor: func(r running) string { return "a cancel; it holds " + quote(r.detail().operands.text) },
	}
}

// Variables yields the variables whose names have a prefix, in order of name. The world must
// not be changed meanwhile.
func (w *World) Variables(prefix string) iter.Seq[Variable] {
	return withValues(w.variables.All(prefix))
}

// VariablesFrom is Variables for those whose names do not come before first, so that a long list can be read in parts.
func (w *World) VariablesFrom(first string) iter.Seq[Variable] {
	return withValues(w.variables.From(first))
}

func withValues(variables iter.Seq2[string, *variable.Variable]) iter.Seq[Variable] {
	return func(yield func(Variable) bool) {
		for name, v := range variables {
			if !yield(Variable{name, valueOf(v.Value())}) {
				return
			}
		}
	}
}

// IsSaved reports whether the world's [Journal] keeps a variable's value. It keeps none that is held.
func (w *World) IsSaved(variable string) bool {
	return w.journal.covers(variable) && !w.variables.Held(variable)
}

// HoldVariable writes a variable for the host, and the zero Value removes it. As with [Hold], the value is in no
// snapshot and is never saved. It fails at the limits on variables.
func (w *World) HoldVariable(name string, value Value) *Problem {
	if w.tape.Records() {
		defer w.recordHold(name, value).End()
	}
	w.phase.enter()
	defer w.phase.exit()
	v := w.variables.Use(name)
	defer w.variables.Release(v)
	_, problem := assign(w, v, value, nil)
	if problem == nil && w.tape != nil {
		w.noteWrite(running{}, "host", name, value)
	}
	if problem == nil && value.kind != NoValue {
		v.Hold()
		w.journal.noteVariable(v, value, Value{})
	}
	return problem
}

func valueOf(v variable.Value) Value { return Value{ValueKind(v.Kind), v.Number, v.Text} }

func (v Value) stored() variable.Value {
	return variable.Value{Kind: uint8(v.kind), Number: v.number, Text: v.text}
}

func read(w *World, name string) Value { return valueOf(w.variables.Read(name)) }

// write is for a set or an add, which ends at once even if its variable is saved.
func write(r running, name string, value Value) *Problem {
	if journal := r.world().journal; journal.covers(name) {
		problem := journal.admit(r.owner)
		journal.takeDraft()
		if problem != nil {
			return problem
		}
	}
	return overwrite(r, name, value)
}

func overwrite(r running, name string, value Value) *Problem {
	o := r.owner
	variables := &o.world.variables
	v := variables.Use(name)
	o.world.tape.Occasion(askQuota)
	prefixes, problem := assign(o.world, v, value, o.payer)
	variables.Release(v)
	o.work.charge(writeWork + prefixes + len(value.text)/comparedBytesPerWork)
	if problem == nil && o.world.tape != nil {
		o.world.noteWrite(r, kinds[r.Kind].name, name, value)
	}
	return problem
}

// assign writes a variable and wakes its waiters. It returns how many watched prefixes it told.
func assign(w *World, v *variable.Variable, value Value, payer variable.Payer) (prefixes int, problem *Problem) {
	changed, prefixes, err := w.variables.Write(v, value.stored(), payer)
	if err != nil {
		return 0, writeRefused(w, err, payer)
	}
	if changed {
		wakeWaiters(w, v.Waiters())
	}
	return prefixes, nil
}

func writeRefused(w *World, err error, payer variable.Payer) *Problem {
	if refusal := (quotaError{}); errors.As(err, &refusal) {
		return refusal.problem
	}
	limit, name := w.config.Limits.VariableBytes, "max-variable-bytes"
	if errors.Is(err, variable.ErrTooMany) {
		limit, name = w.config.Limits.Variables, "max-variables"
	}
	return &Problem{Reason: ReasonLimit, Message: SharedLimit(limit).Refusal(err.Error(), name, payer != nil)}
}

func checkWrite(c *checker, t spec) {
	c.variable(t.field(), "variable", t.args.text)
	c.value(t.field(), "value", t.args.value)
}

func checkAdd(c *checker, t spec) {
	c.variable(t.field(), "variable", t.args.text)
	c.value(t.field(), "amount", t.args.value)
}

func checkCondition(c *checker, t spec) { checkConditionAt(c, t.field(), &t.args.condition) }

func checkConditionAt(c *checker, field string, condition *Condition) {
	c.variable(field, "variable", condition.variable)
	c.value(field, testFields[condition.test], condition.operand)
}

func add(r running, _ uint64, args *operands) {
	sum, problem := sumOf(read(r.world(), args.text), args)
	if problem == nil {
		problem = write(r, args.text, sum)
	}
	r.settle(sum, problem)
}

// sumOf returns what an add makes of a variable's old value.
func sumOf(old Value, args *operands) (Value, *Problem) {
	sum := Number(old.number + args.value.number)
	switch {
	case old.kind != NoValue && old.kind != NumberValue:
		return sum, &Problem{ReasonWrongState, "add.variable", quote(args.text) + " has " + old.String() + ", which is not a number"}
	case math.IsInf(sum.number, 0):
		return sum, &Problem{ReasonWrongState, "add.amount", "the sum with " + old.String() + " would not be finite"}
	}
	return sum, nil
}

func beginCheck(r running, _ uint64, args *operands) {
	if unmet := expect(r.owner, &args.condition, read(r.world(), args.condition.variable)); unmet != "" {
		r.fail(ReasonCondition, unmet)
		return
	}
	r.succeed(Value{})
}

// expect returns the message with which a check fails, or "" if its condition holds for value.
func expect(o *Owner, condition *Condition, value Value) string {
	o.work.charge(condition.work())
	if condition.holds(value) {
		return ""
	}
	return "expected " + condition.describe(value)
}

func beginHold(r running, _ uint64, args *operands) {
	problem := overwrite(r, args.text, args.value)
	if problem != nil {
		r.refuse(problem)
		return
	}
	v := useVariable(r, args.text)
	v.Hold()
	r.detail().written = v.Writes()
	r.world().journal.noteVariable(v, args.value, Value{})
	joinTally(r)
}

func releaseHold(r running) {
	if d := r.detail(); d.variable.Writes() == d.written {
		_, _ = assign(r.world(), d.variable, Value{}, nil) // A removal passes no limit.
		if w := r.world(); w.tape != nil {
			w.noteWrite(r, "end of hold", d.operands.text, Value{})
		}
	}
	leaveTally(r)
	releaseVariable(r)
}

// useVariable keeps a variable in existence for a task, whose kind must call releaseVariable.
func useVariable(r running, name string) *variable.Variable {
	v := r.world().variables.Use(name)
	r.detail().variable = v
	r.keep(variableBytes)
	return v
}

func releaseVariable(r running) { r.world().variables.Release(r.detail().variable) }
