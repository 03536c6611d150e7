package kernel

import (
	"strings"

	"github.com/frametide/frametide/kernel/internal/node"
)

// Rules reports whether an owner may have an [Access]. A root fails with ReasonDenied, and none of it runs,
// if a task of its tree needs one that is refused. An owner that has rules cannot step, inject, serve, spawn
// or scale the world's time, and an Inspect lists only the variables that it may read.
type Rules func(Access) bool

// Access is something that a task needs of what owners share.
type Access struct {
	Kind AccessKind
	// Name is that of a variable, topic or method, or the Kind of a driver's request.
	Name string
	// Prefix says that the task needs every name that begins with Name.
	Prefix bool
}

// AccessKind is what an [Access] does with its name.
type AccessKind uint8

// The kinds of access. An Add both reads and writes, since it results in the sum.
const (
	ReadAccess AccessKind = iota + 1
	WriteAccess
	ListenAccess
	EmitAccess
	CallAccess
	DriverAccess
)

var accessVerbs = [...]string{ReadAccess: "read", WriteAccess: "write", ListenAccess: "listen to", EmitAccess: "emit", CallAccess: "call"}

const notAllowed = "the world's rules do not let this player "

// denial says why the rules forbid a task, apart from its children, or is nil. A kind that is not listed
// here is forbidden.
func (allows Rules) denial(k kind, args *operands) *Problem {
	switch k {
	case kindNone, kindRefused: // Their own checks refuse them.
		return nil
	case kindDelay, kindDelayFrames, kindNextTurn, kindNextFrame, kindAtFrame, kindAtTime, kindPromise,
		kindWhenAll, kindWhenAllSettled, kindWhenAny, kindSequence, kindFallback, kindTransaction, kindRepeat, kindRef,
		kindDone, kindFail, kindCancelID, kindCancelScope, kindCancelKey, kindCancelAll, kindResolve, kindReject, kindInspect:
		return nil
	case kindSetScale, kindHoldScale:
		if args.present {
			return nil
		}
		return &Problem{ReasonDenied, kinds[k].name, notAllowed + "scale the world's time; give a scope"}
	case kindGet, kindWaitChanged:
		return allows.need(k, Access{Kind: ReadAccess, Name: args.text})
	case kindWaitUntil, kindCheck, kindIfElse:
		return allows.need(k, Access{Kind: ReadAccess, Name: args.condition.variable})
	case kindWatch:
		return allows.need(k, Access{Kind: ReadAccess, Name: args.text, Prefix: true})
	case kindAdd:
		if problem := allows.need(k, Access{Kind: WriteAccess, Name: args.text}); problem != nil {
			return problem
		}
		return allows.need(k, Access{Kind: ReadAccess, Name: args.text})
	case kindSet, kindHold:
		return allows.need(k, Access{Kind: WriteAccess, Name: args.text})
	case kindListen:
		return allows.need(k, Access{Kind: ListenAccess, Name: args.text, Prefix: strings.HasSuffix(args.text, "/")})
	case kindEmit:
		return allows.need(k, Access{Kind: EmitAccess, Name: args.text})
	case kindCall:
		return allows.need(k, Access{Kind: CallAccess, Name: args.text})
	case kindJob:
		if args.request == nil || allows(Access{Kind: DriverAccess, Name: args.request.Kind()}) {
			return nil
		}
		return kindDenied(args.request.Kind())
	default:
		return kindDenied(kinds[k].name)
	}
}

func kindDenied(name string) *Problem {
	return &Problem{ReasonDenied, name, notAllowed + "start such a task"}
}

func (allows Rules) need(k kind, access Access) *Problem {
	if allows(access) {
		return nil
	}
	what := quote(access.Name)
	if access.Prefix {
		what = "every name that begins with " + what
	}
	return &Problem{ReasonDenied, kinds[k].name, notAllowed + accessVerbs[access.Kind] + " " + what}
}

// treeDenial is the first denial in a tree, with its path from the top of that tree.
func (allows Rules) treeDenial(k kind, args *operands, children []Task) *Problem {
	if problem := allows.denial(k, args); problem != nil {
		return problem
	}
	for place := range children {
		child := &children[place]
		if problem := allows.treeDenial(child.kind, child.operands, child.children); problem != nil {
			problem.Field = join(pathStep{kind: k, place: place}.field(), problem.Field)
			return problem
		}
	}
	return nil
}

// SetRules replaces the owner's [OwnerConfig.Rules]. Each running root that the new ones would have refused
// fails with ReasonDenied at once, even if the owner is paused. It costs a step for each of the owner's tasks.
func (o *Owner) SetRules(rules Rules) {
	if o.world.tape.Records() {
		defer o.record(callSetRules, oneIf(rules != nil)).End()
	}
	rules = tapedRules(o.world.tape, rules)
	o.config.Rules = rules
	if rules == nil || o.member.left {
		return
	}
	w := o.world
	w.phase.enter()
	defer w.phase.exit()
	w.passes.BeginExtra()
	for i := o.roots.oldest(); i != 0; {
		root := o.task(i)
		i = root.Next(node.Siblings) // Other roots react to this one's end only from the agenda.
		if root.Detail == 0 {
			continue
		}
		d := root.detail()
		if problem := rules.treeDenial(root.kind(), d.operands, d.children); problem != nil {
			root.settle(Value{}, problem)
		}
	}
	if problem := rules.treeDenial(o.successor.kind, o.successor.operands, o.successor.children); problem != nil {
		o.reportUnstarted(&o.successor, problem.completion(""))
		o.successor, o.checker.tree.targets = Task{}, nil
	}
	if !o.work.behind() {
		o.work.joinPass(w.passes.Number())
		o.work.run(untilPaused)
	}
	w.handoffs.run(w)
}
