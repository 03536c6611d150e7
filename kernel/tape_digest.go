package kernel

import (
	"math"

	"github.com/frametide/frametide/internal/tape"
	"github.com/frametide/frametide/kernel/internal/clock"
)

// A recording's digest takes in every event but bulk, and every write. It leaves out the kernel's own wording and
// the content of reports, which a later release may improve. Recordings hold its values, so what it takes in must never change.

// emitOnTape is emit for a world that has a tape.
func (o *Owner) emitOnTape(event Event) {
	w := o.world
	if call := w.tape.Inside(); call != 0 && call != callEmit {
		digestEvent(&w.tape.Digest, o, event)
		if w.replay != nil {
			w.replay.showEvent(o, event)
		}
	}
	tell(w.tape, askEvent, func() { o.config.OnEvent(event) })
}

// digestEvent takes in only the length and the last name of a watch's or a listen's delivery. Every owner may get a
// copy of that, so reading it all would cost too much.
func digestEvent(d *tape.Digest, o *Owner, event Event) {
	d.Add(o.ID())
	d.Add(event.Frame<<8 | uint64(event.Timing))
	switch body := event.Body.(type) {
	case *Completion:
		digestCompletion(d, body)
	case *Progress:
		d.Add(body.ID)
		d.Add(body.Done)
		d.Add(body.Total)
	case *Changes:
		d.Add(body.ID)
		d.Add(uint64(len(body.Variables))<<1 | oneIf(body.More))
		if count := len(body.Variables); count > 0 {
			d.AddText(body.Variables[count-1].Name)
		}
	case *IncomingCall:
		d.Add(body.ID)
		d.Add(body.Call<<1 | oneIf(body.Cancelled))
		d.Add(body.Sender.OwnerID)
		digestValue(d, body.Value)
	case *Signals:
		d.Add(body.ID)
		d.Add(uint64(len(body.Signals)))
		d.AddText(body.Signals[len(body.Signals)-1].Topic)
	}
}

func digestCompletion(d *tape.Digest, c *Completion) {
	d.Add(c.ID)
	d.Add(uint64(c.Index)<<32 | oneIf(c.HasIndex)<<16 | uint64(c.Outcome)<<8 | uint64(c.Reason))
	d.Add(c.Revision)
	digestValue(d, c.Value)
	if c.Reason == ReasonRaised {
		d.AddText(c.Message)
	}
	for i := range c.Results {
		digestCompletion(d, &c.Results[i])
	}
}

func digestValue(d *tape.Digest, v Value) {
	d.Add(uint64(v.kind))
	if v.text != "" {
		d.AddText(v.text)
	} else {
		d.Add(math.Float64bits(v.number))
	}
}

// noteWrite is called for each write of a world that has a tape. The writer is the zero value if it is the host.
func (w *World) noteWrite(writer running, how, name string, value Value) {
	if w.tape.Inside() == 0 {
		return
	}
	d := &w.tape.Digest
	if writer.owner != nil {
		d.Add(writer.owner.ID())
	}
	d.AddText(name)
	digestValue(d, value)
	if w.replay != nil {
		w.replay.showWrite(writer, how, Variable{name, value})
	}
}

// noteTransaction notes each write of a transaction that has committed, though only a variable's last is ever seen.
func noteTransaction(r running, result *Completion) {
	w := r.world()
	if w.tape == nil || result.Outcome != Succeeded {
		return
	}
	for place := range result.Results {
		switch t := &r.detail().children[place]; t.kind {
		case kindSet:
			w.noteWrite(r, "set in transaction", t.operands.text, t.operands.value)
		case kindAdd:
			w.noteWrite(r, "add in transaction", t.operands.text, result.Results[place].Value)
		default:
		}
	}
}

// endTapedFrame is called before the clocks of a world that has a tape move on.
func (w *World) endTapedFrame() {
	var state tape.Digest
	scaled := timeOf(w.clocks.Rate(), w.clocks.Now(clock.Scaled))
	state.Add(uint64(scaled.Seconds))
	state.Add(uint64(scaled.Nanos))
	state.Add(uint64(w.Tasks()))
	w.tape.EndFrame(uint64(state))
	if w.replay != nil {
		w.replay.pauseIfDue()
		w.tape.MustGoOn()
	}
}

// tapedWorld is a World as a tape.World.
type tapedWorld struct{ *World }

func (w tapedWorld) Frame() uint64 { return w.clocks.Frame() }

func (w tapedWorld) AtRest() bool {
	return !w.phase.changing && w.phase.timing == BetweenFrames && w.phase.started
}
