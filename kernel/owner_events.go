package kernel

// eventBodies are reused for every event, so that sending one allocates nothing.
type eventBodies struct {
	completion Completion
	progress   Progress
	call       IncomingCall
	signals    Signals
}

// reportUnstarted ends a root that has no node.
func (o *Owner) reportUnstarted(t *Task, result Completion) {
	result.ID = t.id
	if len(t.name) <= o.world.config.Limits.NameBytes {
		result.Name = t.name
	}
	o.reportRoot(&result, t.forget)
}

func (o *Owner) reportRoot(result *Completion, forget bool) {
	if !forget || result.Outcome == Failed {
		o.report(result)
	}
	if result.ID != 0 && !o.member.left {
		o.history.add(result, &o.world.config.Limits)
	}
}

func (o *Owner) report(result *Completion) {
	if result.Outcome != Succeeded || result.resultBytes > 0 || result.Value.text != "" || result.Detail != nil {
		o.work.charge(result.workToSend())
	}
	body := &o.world.bodies.completion
	*body = *result
	o.emit(body)
}

func (o *Owner) emit(body any) {
	switch event := (Event{Frame: o.world.clocks.Frame(), Timing: o.world.phase.timing, Body: body}); {
	case o.config.OnEvent == nil:
	case o.world.tape != nil:
		o.emitOnTape(event)
	default:
		o.config.OnEvent(event)
	}
}
