package kernel

import (
	"fmt"

	"github.com/frametide/frametide/kernel/internal/node"
)

// Cancel cancels the owner's running task with this id. Like the other cancels,
// it results in the number of tasks that it hit.
func Cancel(id uint64) Task { return Task{kind: kindCancelID, number: id} }

// CancelScope cancels the owner's roots in a scope, but for its own.
func CancelScope(scope string) Task { return withText(kindCancelScope, scope, Value{}) }

// CancelKey cancels the root that holds a key, unless that is its own.
func CancelKey(key string) Task { return withText(kindCancelKey, key, Value{}) }

// CancelAll cancels the owner's roots, but for its own.
func CancelAll() Task { return Task{kind: kindCancelAll} }

func init() {
	kinds[kindCancelID] = behavior{
		name: "cancel", frees: true, check: checkCancelID,
		begin: func(r running, id uint64, _ *operands) { cancelOne(r, r.owner.roots.anyWithID(id)) },
	}
	kinds[kindCancelKey] = behavior{
		name: "cancel", frees: true, check: checkCancelKey,
		begin: func(r running, _ uint64, args *operands) { cancelOne(r, r.owner.roots.withKey(args.text)) },
	}
	kinds[kindCancelScope] = behavior{
		name: "cancel", frees: true, begin: cancelRoots,
		check: func(c *checker, t spec) { c.name(t.field(), "scope", t.args.text) },
	}
	kinds[kindCancelAll] = behavior{name: "cancel", frees: true, begin: cancelRoots}
}

func checkCancelID(c *checker, t spec) {
	c.someID("cancel.id", t.number)
	if t.number == t.id || c.isBelow(t.number) {
		c.refuse(ReasonInvalid, "cancel.id", fmt.Sprint(t.number, " is this task or one above it; use fail to end those"))
	}
}

func checkCancelKey(c *checker, t spec) {
	c.name(t.field(), "key", t.args.text)
	if t.args.text == "" {
		c.refuse(ReasonInvalid, "cancel.key", "is empty; give the key of a root")
	}
}

func cancelOne(r running, target index) {
	if target == 0 || target == r.root().index {
		r.succeed(Number(0))
		return
	}
	r.thenSucceed(Number(1))
	r.owner.task(target).cancel(ReasonRequested)
}

// cancelRoots cancels the roots of the scope in args or, if args is nil, all roots.
func cancelRoots(r running, _ uint64, args *operands) {
	r.owner.work.push(continuation{
		run: cancelNextRoot, task: r.handle(), spared: r.root().handle(), value: Number(0), state: args,
		pause: r.pauseRule(pauseIfLarge),
	})
}

// cancelNextRoot cancels the oldest root that a cancel hits, and counts it in c.value. No root can
// start during a cascade, so the roots that are left are among those that were running at first.
func cancelNextRoot(o *Owner, c continuation) {
	target, along := o.roots.oldest(), node.Siblings
	if args := c.state.(*operands); args != nil {
		target, along = 0, node.InScope
		if s := o.scopes.find(args.text); s != 0 {
			target = o.world.scopes.at(s).roots.First()
		}
	}
	if target != 0 && o.task(target).handle() == c.spared {
		target = o.task(target).Next(along)
	}
	if target == 0 {
		o.work.push(continuation{run: succeedIfRunning, task: c.task, value: c.value})
		return
	}
	c.value.number++
	o.work.push(c)
	o.task(target).cancel(ReasonRequested)
}
