package kernel

import (
	"fmt"
	"slices"
	"strings"

	"github.com/frametide/frametide/kernel/internal/node"
)

// Fault describes what an [Inject] does to other tasks.
type Fault struct {
	// Kind is "call", or the Kind of a driver's requests.
	Kind string
	// Prefix picks the calls whose method begins with it, or the requests whose method Path() string
	// returns something that does.
	Prefix string
	// DelayFrames makes the tasks start that many frames late.
	DelayFrames uint64
	// Fail, if set, then fails them with this message: a call with ReasonUnavailable, and a driver's task
	// with ReasonStorage.
	Fail string
	// Count ends the Inject after it has hit so many. 0 is no end.
	Count uint64
}

// Inject slows or fails the tasks that any owner of a manual world starts, until it is cancelled. Of
// several that match a task, the oldest hits it.
func Inject(fault Fault) Task { return Task{kind: kindInject, operands: &operands{fault: &fault}} }

func init() {
	kinds[kindInject] = behavior{
		name: "inject", holds: true, check: checkInject, begin: beginInject, release: releaseInject, waitingFor: describeInject,
	}
	kinds[kindInjectedDelay] = behavior{fire: endDelayedBegin}
}

func checkInject(c *checker, t spec) {
	fault := t.args.fault
	c.subject("inject", "kind", fault.Kind)
	c.name("inject", "prefix", fault.Prefix)
	c.value("inject", "fail", Text(fault.Fail))
	c.tree.sizeBytes += len(fault.Kind) + len(fault.Prefix) + len(fault.Fail)
	if c.owner.config.DenyTimeControl {
		c.refuse(ReasonDenied, "inject", "this owner may not inject faults into this world")
	}
}

func beginInject(r running, _ uint64, _ *operands) {
	w := r.world()
	switch limit := w.config.Limits.Injects; {
	case !w.config.Manual:
		r.refuse(&Problem{ReasonWrongState, "inject", "this world runs in real time; create one with manual set"})
	case len(w.drivers.injects) >= limit:
		r.refuse(&Problem{ReasonLimit, "inject", overLimit("the world has too many injects running", limit, "max-injects")})
	default:
		w.drivers.injects = append(w.drivers.injects, r.handle())
	}
}

func releaseInject(r running) {
	drivers := &r.world().drivers
	drivers.injects = slices.DeleteFunc(drivers.injects, func(h node.Handle) bool { return h == r.handle() })
}

func describeInject(r running) string {
	d := r.detail()
	if fault := d.operands.fault; fault.Count != 0 {
		return fmt.Sprintf("%d more tasks of kind %s", fault.Count-d.started, quote(fault.Kind))
	}
	return fmt.Sprintf("a cancel; it has hit %d tasks of kind %s", d.started, quote(d.operands.fault.Kind))
}

// hitByInject is called in place of a task's begin, and reports whether an inject has taken that over.
func hitByInject(r running) bool {
	if r.kind() != kindJob && r.kind() != kindCall {
		return false
	}
	fault := takeFault(r)
	if fault == nil || fault.DelayFrames == 0 && fault.Fail == "" {
		return false
	}
	// Until it really begins, the task holds nothing.
	d := r.detail()
	d.released, d.result.Message = true, fault.Fail
	if r.kind() == kindCall {
		r.owner.calls.unfinished++
	}
	if fault.DelayFrames == 0 {
		beginOrFail(r)
	} else {
		awaitFrames(r.addChild(kindInjectedDelay), fault.DelayFrames)
	}
	return true
}

// takeFault returns the fault of the oldest inject that matches a task, and counts the hit.
func takeFault(r running) *Fault {
	w, args := r.world(), r.detail().operands
	kind, subject := kinds[kindCall].name, args.text
	if r.kind() == kindJob {
		kind = args.request.Kind()
		if file, ok := args.request.(interface{ Path() string }); ok {
			subject = file.Path()
		}
	}
	for _, h := range w.drivers.injects {
		n := w.nodes.Find(h)
		inject := running{w.scopes.ownerOf(n), h.Index(), n}
		d := inject.detail()
		if fault := d.operands.fault; fault.Kind == kind && strings.HasPrefix(subject, fault.Prefix) {
			d.started++
			if d.started == fault.Count {
				inject.release()
				inject.makeDue() // It may be another owner's, so it cannot end in this cascade.
			}
			return fault
		}
	}
	return nil
}

func endDelayedBegin(delay running) {
	r := delay.parent()
	delay.discard(ReasonParentEnded)
	beginOrFail(r)
}

func beginOrFail(r running) {
	d := r.detail()
	switch message := d.result.Message; {
	case message != "" && r.kind() == kindCall:
		r.fail(ReasonUnavailable, message)
	case message != "":
		r.fail(ReasonStorage, message)
	default:
		d.released = false
		if r.kind() == kindCall {
			r.owner.calls.unfinished--
		}
		kinds[r.Kind].begin(r, 0, d.operands)
	}
}

// delayedBegin says what a task waits for if it is kept from beginning, and is otherwise empty.
func delayedBegin(r running) string {
	for i := r.Children().First(); i != 0 && (r.kind() == kindJob || r.kind() == kindCall); {
		child := r.owner.task(i)
		switch child.kind() {
		case kindInjectedDelay:
			return fmt.Sprint("frame ", child.Deadline.Tick(), ", since an inject delays it")
		case kindRetryDelay:
			return fmt.Sprint("frame ", child.Deadline.Tick(), ", to try the store again")
		default:
		}
		i = child.Next(node.Siblings)
	}
	return ""
}
