package kernel

import (
	"github.com/frametide/frametide/internal/tape"
)

// How tasks and their parts are recorded. Old recordings must still play, so add a kind at the end of recordedKinds,
// and announce a new field with a flag at the end of a call of Flags.

// recordedKinds has the kinds that can be submitted, by the number that stands for each.
var recordedKinds = [...]kind{
	kindNone, kindRefused, kindDelay, kindDelayFrames, kindNextTurn, kindNextFrame, kindAtFrame, kindAtTime, kindPromise,
	kindWhenAll, kindWhenAllSettled, kindWhenAny, kindSequence, kindFallback, kindIfElse, kindTransaction, kindRepeat, kindRef,
	kindWaitUntil, kindWaitChanged, kindHold, kindHoldScale, kindWatch, kindCall, kindServe, kindListen, kindInject, kindSpawn, kindJob,
	kindDone, kindFail, kindCancelID, kindCancelScope, kindCancelKey, kindCancelAll, kindCancelSpawned, kindResolve, kindReject,
	kindGet, kindSet, kindAdd, kindCheck, kindSetScale, kindReply, kindEmit, kindInspect,
	kindStepFrames, kindStepFor, kindStepUntil, kindStepUntilDone,
}

var kindNumbers = func() (numbers [kindCount]uint8) {
	for number, k := range recordedKinds {
		numbers[k] = uint8(number)
	}
	return numbers
}()

// The bounds of a recorded tree, which keep a damaged recording from taking all of a replay's memory or stack.
const (
	mostRecordedTasks = 1 << 20
	mostRecordedDepth = 1 << 15
)

// treeCoder codes one tree.
type treeCoder struct {
	*tape.Coder
	world *World
	tasks int
}

func codeTask(c *tape.Coder, w *World, t *Task) {
	tree := treeCoder{Coder: c, world: w}
	tree.task(t, 0)
}

func (c *treeCoder) task(t *Task, depth int) {
	number := c.Number(uint64(kindNumbers[t.kind]))
	if !c.Expect(number < uint64(len(recordedKinds)) && depth < mostRecordedDepth) {
		return
	}
	labelled, timed := t.name != "" || t.scope != "" || t.key != "", t.timing != 0 || t.clock != 0 || t.timeoutClock != 0
	hasOperands, hasChildren := t.operands != nil, len(t.children) > 0
	c.Flags(&hasOperands, &hasChildren, &labelled, &timed, &t.hasTimeout, &t.forget, &t.replace)
	tape.Uint(c.Coder, &t.id)
	tape.Uint(c.Coder, &t.number)
	if labelled {
		c.Text(&t.name)
		c.Text(&t.scope)
		c.Text(&t.key)
	}
	if timed {
		tape.Uint(c.Coder, &t.timing)
		tape.Uint(c.Coder, &t.clock)
		tape.Uint(c.Coder, &t.timeoutClock)
	}
	if t.hasTimeout {
		tape.Int(c.Coder, &t.timeout)
	}
	if c.Reading() {
		t.kind = recordedKinds[number]
	}
	if hasChildren {
		c.children(t, depth)
	}
	if hasOperands {
		if c.Reading() {
			t.operands = new(operands)
		}
		c.operands(t.operands, t.children)
	}
}

func (c *treeCoder) children(t *Task, depth int) {
	count := c.Count(len(t.children))
	c.tasks += count
	if !c.Expect(c.tasks <= mostRecordedTasks) {
		return
	}
	if c.Reading() {
		t.children = make([]Task, count)
	}
	for i := range t.children {
		c.task(&t.children[i], depth+1)
	}
}

func (c *treeCoder) operands(args *operands, children []Task) {
	hasCondition, hasTimes := args.condition != Condition{}, args.duration != 0 || args.missed != 0 || args.maxFrames != 0
	hasRequest, hasSpawn, hasFault, hasLockstep := args.request != nil, args.spawn != nil, args.fault != nil, args.lockstep != nil
	hasProblem := args.problem != Problem{}
	c.Flags(&args.present, &hasCondition, &hasTimes, &hasRequest, &hasSpawn, &hasFault, &hasLockstep, &hasProblem)
	c.Text(&args.text)
	codeValue(c.Coder, &args.value)
	if hasCondition {
		c.Text(&args.condition.variable)
		codeValue(c.Coder, &args.condition.operand)
		tape.Uint(c.Coder, &args.condition.test)
		c.Flags(&args.condition.negated)
	}
	if hasTimes {
		tape.Int(c.Coder, &args.duration)
		tape.Uint(c.Coder, &args.missed)
		tape.Uint(c.Coder, &args.maxFrames)
	}
	if hasRequest {
		c.request(args)
	}
	if hasSpawn && c.Expect(len(children) == 1) {
		if c.Reading() {
			args.spawn = &spawnSpec{task: &children[0]}
		}
		c.Text(&args.spawn.source)
		c.Flags(&args.spawn.saved)
	}
	if hasFault {
		fault := made(&args.fault)
		c.Text(&fault.Kind)
		c.Text(&fault.Prefix)
		c.Text(&fault.Fail)
		tape.Uint(c.Coder, &fault.DelayFrames)
		tape.Uint(c.Coder, &fault.Count)
	}
	if hasLockstep {
		lockstep := made(&args.lockstep)
		tape.List(c.Coder, &lockstep.Participants, c.Text)
		c.Text(&lockstep.UntilDone)
		tape.Int(c.Coder, &lockstep.MaxWait)
	}
	if hasProblem {
		codeProblem(c.Coder, &args.problem)
	}
}

// made returns what a field points to, after making it if there is none.
func made[T any](field **T) *T {
	if *field == nil {
		*field = new(T)
	}
	return *field
}

func (c *treeCoder) request(args *operands) {
	var (
		r                    replayRequest
		known, transactional bool
	)
	if request := args.request; !c.Reading() {
		r = replayRequest{kind: request.Kind(), needsID: request.NeedsID(), sizeBytes: requestBytes(request)}
		if file, ok := request.(interface{ Path() string }); ok {
			r.path = file.Path()
		}
		_, transactional = request.(Transactional)
		known = c.world.drivers.has(args.driver)
	}
	c.Flags(&known, &transactional)
	c.Text(&r.kind)
	c.Text(&r.path)
	tape.Uint(c.Coder, &r.needsID)
	tape.Int(c.Coder, &r.sizeBytes)
	if !c.Reading() {
		return
	}
	read := new(r)
	args.request = read
	if transactional {
		args.request = replayTransactional{read}
	}
	if known {
		args.driver = c.world.replay.driver
	}
}

func codeValue(c *tape.Coder, v *Value) {
	tape.Uint(c, &v.kind)
	switch v.kind {
	case NoValue:
	case FlagValue, NumberValue:
		c.Float(&v.number)
	case TextValue, DataValue:
		c.Text(&v.text)
	case JSONValue:
		c.Text(&v.text)
		if c.Reading() {
			*v = JSON(v.text)
		}
	default:
		c.Expect(false)
	}
}

func codeProblem(c *tape.Coder, p *Problem) {
	tape.Uint(c, &p.Reason)
	c.Text(&p.Field)
	c.Text(&p.Message)
}

func codeProgress(c *tape.Coder, p *Progress) {
	tape.Uint(c, &p.Done)
	tape.Uint(c, &p.Total)
	tape.Uint(c, &p.Generation)
}

// codeJobResult writes or reads what a driver ends a job with. Its Detail is nil or a *tape.Detail.
func codeJobResult(c *tape.Coder, result *Completion) {
	tape.Uint(c, &result.Outcome)
	tape.Uint(c, &result.Reason)
	c.Text(&result.Message)
	codeValue(c, &result.Value)
	detail, hasDetail := result.Detail.(*tape.Detail)
	c.Flags(&hasDetail)
	if hasDetail {
		result.Detail = made(&detail)
		tape.Int(c, &detail.Size)
		c.Bytes(&detail.Data)
	}
}
