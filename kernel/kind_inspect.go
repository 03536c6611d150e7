package kernel

// Inspect results in a *Report, as the Detail of its completion.
func Inspect() Task { return Task{kind: kindInspect, operands: &operands{}} }

// InspectVariables is an Inspect that also lists the variables whose names begin
// with prefix.
func InspectVariables(prefix string) Task {
	return Task{kind: kindInspect, operands: &operands{text: prefix, present: true}}
}

func init() {
	kinds[kindInspect] = behavior{
		name: "inspect", frees: true, begin: inspect,
		check: func(c *checker, t spec) { c.name(t.field(), "variable_prefix", t.args.text) },
	}
}

// hiddenVariableWork pays for asking the rules about a variable that a report then leaves out.
const hiddenVariableWork = 4

func inspect(asker running, _ uint64, args *operands) {
	o, w := asker.owner, asker.world()
	o.usage.live-- // A report leaves out the task that asks for it.
	r := reporter{world: w, report: w.Summary(), asker: asker.index, ownOnly: o.config.InspectOwnOnly, rules: o.config.Rules}
	r.report.Filtered = r.rules != nil
	if r.ownOnly {
		r.owners([]*Owner{o})
	} else {
		r.owners(w.Owners())
	}
	if args.present {
		r.variables(args.text)
	}
	o.usage.live++
	o.work.charge(r.report.OwnerCount + r.hidden*hiddenVariableWork + r.report.SizeBytes()/reportedBytesPerWork)
	result := Completion{Outcome: Succeeded, Detail: r.report}
	asker.end(&result, ReasonParentEnded)
}
