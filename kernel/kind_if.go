package kernel

// IfElse tests a condition as it starts, and runs then if that holds, or else otherwise. It ends as
// that task does, with an Index of 0 or 1. For a branch with nothing to do, give Done(Value{}).
func IfElse(condition Condition, then, otherwise Task) Task {
	return Task{kind: kindIfElse, children: []Task{then, otherwise}, operands: &operands{condition: condition}}
}

// branchNames are the fields of an if_else's tasks, by place.
var branchNames = [...]string{"then", "otherwise"}

func init() {
	kinds[kindIfElse] = behavior{
		name: "if_else", begin: beginIfElse,
		check:      func(c *checker, t spec) { checkConditionAt(c, "if_else.condition", &t.args.condition) },
		waitingFor: func(r running) string { return "its " + branchNames[r.detail().started] + " branch" },
	}
}

func beginIfElse(r running, _ uint64, args *operands) {
	d := r.detail()
	r.owner.work.charge(args.condition.work())
	if !args.condition.holds(read(r.world(), args.condition.variable)) {
		d.started = 1
	}
	r.startChild(uint32(d.started))
}
