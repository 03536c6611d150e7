package kernel

import (
	"slices"
	"strings"

	"github.com/frametide/frametide/kernel/internal/pass"
	"github.com/frametide/frametide/kernel/internal/variable"
)

// Watch delivers the variables whose names begin with prefix, and then their
// changes after each frame, until it is cancelled.
func Watch(prefix string) Task { return withText(kindWatch, prefix, Value{}) }

func init() {
	kinds[kindWatch] = behavior{
		name: "watch", holds: true, begin: beginWatch,
		check: func(c *checker, t spec) {
			c.name(t.field(), "prefix", t.args.text)
			c.delivers(t, t.field())
		},
		fire: func(r running) {
			if o := r.owner; o.config.PaceWatches && o.congested() {
				r.world().passes.Add(pass.Watches, r.handle())
				return
			}
			r.detail().watch.BeginFlush()
			flushWatch(r)
		},
		release:    func(r running) { r.world().variables.Unwatch(r.detail().watch) },
		waitingFor: func(r running) string { return "a cancel; it watches " + quote(r.detail().operands.text) },
	}
}

// changesBytes is where a watch's delivery is cut into several events.
const changesBytes = 256 << 10

func beginWatch(r running, _ uint64, args *operands) {
	r.detail().watch = r.world().variables.Watch(args.text, r.handle(), &r.owner.usage.sizeBytes)
	r.keep(watchBytes)
	r.owner.work.push(continuation{run: sendSnapshot, task: r.handle(), value: Text(args.text), pause: mayPause})
}

// sendSnapshot sends a piece of the variables as they were when a watch started, from the name in
// c.value on. They differ from the current ones only if a pause came between two pieces.
func sendSnapshot(o *Owner, c continuation) {
	n := o.world.nodes.Find(c.task)
	if n == nil {
		return
	}
	r := running{o, c.task.Index(), n}
	var (
		piece variableList
		size  int
	)
	full := func(name string, value variable.Value) bool {
		size += Variable{name, valueOf(value)}.sizeBytes()
		return size >= changesBytes
	}
	next, work := o.world.variables.Snapshot(r.detail().watch, c.value.text, full, piece.add)
	o.work.charge(work)
	if next != "" {
		c.value = Text(next)
		o.work.push(c)
	}
	sendChanges(r, piece, next != "")
}

// flushWatch sends the variables that differ from what the watch last sent.
func flushWatch(r running) {
	o, variables, watch := r.owner, &r.world().variables, r.detail().watch
	work, farBehind := variables.CatchUp(watch)
	if farBehind {
		o.work.charge(work)
		r.thenMayPause(flushWatch)
		return
	}
	var changed variableList
	work = variables.Flush(watch, changed.add)
	o.work.charge(work)
	if len(changed) > 0 {
		sendChanges(r, changed, false)
	}
}

type variableList []Variable

func (l *variableList) add(name string, value variable.Value) {
	*l = append(*l, Variable{name, valueOf(value)})
}

// sendChanges sends variables in order of name, in one event or more.
func sendChanges(r running, variables []Variable, thenMore bool) {
	slices.SortFunc(variables, func(a, b Variable) int { return strings.Compare(a.Name, b.Name) })
	for more := true; more; {
		count, size := 0, 0
		for ; count < len(variables) && size < changesBytes; count++ {
			size += variables[count].sizeBytes()
		}
		more = count < len(variables)
		r.owner.work.charge(2 + count + size/bytesPerWork)
		r.owner.emit(&Changes{ID: r.ID, Variables: variables[:count:count], More: more || thenMore})
		variables = variables[count:]
	}
}
