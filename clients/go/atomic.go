package frametide

import (
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// Transaction runs its tasks in order, all or none: any number of [Check],
// [Set], [Add], [Emit], [Spawn] and [CancelSpawned], and at most one [Edit]. Each
// sees the writes before it. If one fails, nothing has happened, and the
// transaction fails as that task did, with its place in [Result.Index]. Otherwise
// their results are in [Result.Results]. If it changes anything that is [Saved],
// it ends once that is on disk.
//
// With an edit, the checks are made and everything takes effect at the instant
// at which the edit is applied. From then on nothing undoes it.
func Transaction(tasks ...Task) Task {
	t, specs := group(tasks, 0)
	t.spec.Kind = &pb.TaskSpec_Transaction{Transaction: &pb.Transaction{Tasks: specs}}
	return t
}

// IfElse runs then if c holds as it starts, and otherwise the other task. It
// ends as that branch does, with [Result.Index] 0 or 1: unlike [Fallback], it
// hides no failure. A branch that is the zero Task succeeds at once.
func IfElse(c Condition, then, otherwise Task) Task {
	kind := &pb.IfElse{Condition: c.encode()}
	t := Task{spec: &pb.TaskSpec{Kind: &pb.TaskSpec_IfElse{IfElse: kind}}, traits: c.traits()}
	if then.spec != nil {
		kind.Then = t.adopt(then, 0)
	}
	if otherwise.spec != nil {
		kind.Otherwise = t.adopt(otherwise, 0)
	}
	return t
}
