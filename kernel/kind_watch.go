package kernel

import (
	"iter"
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

const (
	// changesBytes is where a watch's delivery is cut into several events.
	changesBytes = 256 << 10
	// sharedBytesPerWork is for changes that another watch has had sorted and encoded, and are only copied.
	sharedBytesPerWork = 256
)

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
	parts := piece.cut()
	if len(parts) == 0 {
		parts = make([]changesPart, 1) // Even an empty snapshot is sent.
	}
	sendChanges(r, parts, false, next != "")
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
	parts, shared, work := variable.Flush(variables, watch, func(changed iter.Seq2[string, variable.Value]) []changesPart {
		var list variableList
		for name, value := range changed {
			list.add(name, value)
		}
		return list.cut()
	})
	o.work.charge(work)
	sendChanges(r, parts, shared, false)
}

type variableList []Variable

func (l *variableList) add(name string, value variable.Value) {
	*l = append(*l, Variable{name, valueOf(value)})
}

// changesPart is the variables of one Changes.
type changesPart struct {
	variables []Variable
	sizeBytes int
}

// cut puts the variables in order of name, and divides them among events.
func (l variableList) cut() (parts []changesPart) {
	slices.SortFunc(l, func(a, b Variable) int { return strings.Compare(a.Name, b.Name) })
	for len(l) > 0 {
		count, size := 0, 0
		for ; count < len(l) && size < changesBytes; count++ {
			size += l[count].sizeBytes()
		}
		parts, l = append(parts, changesPart{l[:count:count], size}), l[count:]
	}
	return parts
}

func sendChanges(r running, parts []changesPart, shared, thenMore bool) {
	for i, part := range parts {
		if shared {
			r.owner.work.charge(2 + part.sizeBytes/sharedBytesPerWork)
		} else {
			r.owner.work.charge(2 + len(part.variables) + part.sizeBytes/bytesPerWork)
		}
		r.owner.emit(&Changes{ID: r.ID, Variables: part.variables, More: i < len(parts)-1 || thenMore})
	}
}
