package frametide

import (
	"fmt"
	"math"

	"github.com/frametide/frametide/internal/govalue"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// Get reads a variable of the world. A missing one gives the zero [Value].
func Get(variable string) Task {
	return Task{spec: &pb.TaskSpec{Kind: &pb.TaskSpec_Get{Get: variable}}}
}

// Set writes a variable of the world, with any type that [Value] lists. A nil
// value removes it.
func Set(variable string, value any) Task {
	v, err := encodeValue(value)
	if err != nil {
		return invalid("Set(%q): %v", variable, err)
	}
	return Task{spec: &pb.TaskSpec{Kind: &pb.TaskSpec_Set{Set: &pb.SetVariable{Variable: variable, Value: v}}}}
}

// Hold writes a variable and runs until it is cancelled. Then it removes the
// variable, unless that has been written since: a presence that cannot outlive
// its session. It is not a lock, since it overwrites whatever is there;
// docs/scheduling.md has the recipe for one.
func Hold(variable string, value any) Task {
	v, err := encodeValue(value)
	if err != nil {
		return invalid("Hold(%q): %v", variable, err)
	}
	return Task{spec: &pb.TaskSpec{Kind: &pb.TaskSpec_Hold{Hold: &pb.SetVariable{Variable: variable, Value: v}}}}
}

// Add adds to a number variable, where a missing one counts as 0. Its value is
// the sum.
func Add(variable string, amount float64) Task {
	return Task{
		spec:   &pb.TaskSpec{Kind: &pb.TaskSpec_Add{Add: &pb.AddVariable{Variable: variable, Amount: amount}}},
		traits: traits{mayBeRounded: mayBeRounded(amount)},
	}
}

// Watch delivers the variables whose names begin with prefix to
// [Handle.Changes], and keeps them current until it is cancelled.
func Watch(prefix string) Task {
	return Task{spec: &pb.TaskSpec{Kind: &pb.TaskSpec_Watch{Watch: &pb.Watch{Prefix: prefix}}}}
}

// WaitChanged waits until a write changes a variable. Its value is the
// variable's when it ends.
func WaitChanged(variable string) Task {
	return Task{spec: &pb.TaskSpec{Kind: &pb.TaskSpec_WaitChanged{WaitChanged: &pb.WaitChanged{Variable: variable}}}}
}

// WaitUntil waits until c holds at a turn of the task's timing. Its value is
// the variable's at that moment.
func WaitUntil(c Condition) Task {
	return Task{
		spec:   &pb.TaskSpec{Kind: &pb.TaskSpec_WaitUntil{WaitUntil: c.encode()}},
		traits: c.traits(),
	}
}

// Check succeeds at once if c holds, and otherwise fails with [ErrCondition].
// In a [Transaction] it guards the writes, as in a compare-and-set.
func Check(c Condition) Task {
	return Task{
		spec:   &pb.TaskSpec{Kind: &pb.TaskSpec_Check{Check: c.encode()}},
		traits: c.traits(),
	}
}

// A Condition is one test of one variable. It is immutable. Make one with
// [Var]. A second test, as in AtLeast(20).AtMost(30), fails its task with [ErrInvalid],
// unless it only tightens a bound.
type Condition struct {
	variable string
	test     *pb.Condition // only its Test is used
	negate   bool
	problem  string
}

// Var holds if the variable has a value other than false, zero and empty.
func Var(variable string) Condition { return Condition{variable: variable} }

// Equals tests instead that the variable has this kind and content.
func (c Condition) Equals(value any) Condition {
	v, err := encodeValue(value)
	if err != nil {
		c.problem = "Equals: " + err.Error()
	}
	if v == nil {
		v = &pb.Value{}
	}
	return c.testing(&pb.Condition{Test: &pb.Condition_EqualTo{EqualTo: v}})
}

// AtLeast tests instead that the variable is a number, and n or more.
func (c Condition) AtLeast(n float64) Condition {
	return c.testing(&pb.Condition{Test: &pb.Condition_AtLeast{AtLeast: n}})
}

// AtMost tests instead that the variable is a number, and n or less.
func (c Condition) AtMost(n float64) Condition {
	return c.testing(&pb.Condition{Test: &pb.Condition_AtMost{AtMost: n}})
}

func (c Condition) testing(test *pb.Condition) Condition {
	if c.test.GetTest() != nil && (c.negate || !tightens(test, c.test)) {
		c.problem = fmt.Sprintf("a condition has one test, and that of %q has two; for a range, use "+
			"Sequence(Check(Var(%[1]q).AtLeast(low)), Check(Var(%[1]q).AtMost(high)))", c.variable)
	}
	c.test = test
	return c
}

// tightens reports whether a test holds only when an earlier one does, so that nothing is lost by replacing that.
func tightens(test, earlier *pb.Condition) bool {
	switch bound := earlier.Test.(type) {
	case *pb.Condition_AtLeast:
		later, ok := test.Test.(*pb.Condition_AtLeast)
		return ok && later.AtLeast >= bound.AtLeast
	case *pb.Condition_AtMost:
		later, ok := test.Test.(*pb.Condition_AtMost)
		return ok && later.AtMost <= bound.AtMost
	}
	return false
}

func (c Condition) traits() traits {
	return traits{problem: c.problem, mayBeRounded: mayBeRounded(c.test.GetAtLeast()) || mayBeRounded(c.test.GetAtMost())}
}

// mayBeRounded reports whether n is what a 64-bit integer could have been rounded to. The compiler
// rounds a constant without a word, and 1e18 may be meant, so a session only warns.
func mayBeRounded(n float64) bool { return govalue.MaxExact < math.Abs(n) && math.Abs(n) < 1<<64 }

// Not holds when c does not.
func (c Condition) Not() Condition {
	c.negate = !c.negate
	return c
}

func (c Condition) encode() *pb.Condition {
	return &pb.Condition{Variable: c.variable, Test: c.test.GetTest(), Negate: c.negate}
}

func decodeVariables(variables []*pb.Variable) map[string]Value {
	values := make(map[string]Value, len(variables))
	for _, v := range variables {
		values[v.GetName()] = decodeValue(v.GetValue())
	}
	return values
}
