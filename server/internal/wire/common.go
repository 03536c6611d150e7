package wire

import (
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/frametide/frametide/kernel"
)

// Fields of TaskSpec.
const (
	taskID           = 1
	taskName         = 2
	taskTiming       = 3
	taskClock        = 4
	taskTimeout      = 5
	taskScope        = 6
	taskKey          = 7
	taskReplace      = 8
	taskForget       = 9
	taskDelay        = 10
	taskDelayFrames  = 11
	taskNextTurn     = 12
	taskNextFrame    = 13
	taskAtFrame      = 14
	taskTimeoutClock = 16
	taskWhenAll      = 20
	taskWhenAny      = 21
	taskSequence     = 22
	taskSet          = 35
	taskAdd          = 36
	taskCheck        = 40
	taskTransaction  = 44
	taskCall         = 45
	taskReply        = 47
	taskEmit         = 48
)

// options are the fields that every kind of task has.
type options struct {
	id                          uint64
	name, scope, key            string
	timing, clock, timeoutClock int32
	timeout                     time.Duration
	hasTimeout, replace, forget bool
}

// apply skips the options that are not set, since each costs a copy of the task.
func (o *options) apply(t *kernel.Task) {
	*t = t.WithID(o.id)
	if o.name != "" || o.scope != "" || o.key != "" {
		*t = t.WithName(o.name).InScope(o.scope).WithKey(o.key)
	}
	if o.timing != 0 {
		*t = t.At(enum[kernel.Timing](o.timing))
	}
	if o.clock != 0 {
		*t = t.On(enum[kernel.Clock](o.clock))
	}
	if o.timeoutClock != 0 {
		*t = t.WithTimeoutClock(enum[kernel.Clock](o.timeoutClock))
	}
	if o.hasTimeout {
		*t = t.WithTimeout(o.timeout)
	}
	if o.replace {
		*t = t.Replacing()
	}
	if o.forget {
		*t = t.Forget()
	}
}

// enum narrows a value, keeping one that is out of range out of range.
func enum[E ~uint8](value int32) E { return E(min(uint32(value), 255)) }

// common decodes a wait, a write, a check, a call, a reply, an emit, or a group of them, straight from its bytes.
// It reports false for anything else, and for anything unusual, which the general path then handles.
// The caller has counted the task's own message.
func (d *Decoder) common(task *kernel.Task, b []byte, depth int) bool {
	var (
		o     options
		f     field
		kinds int
	)
	for len(b) > 0 {
		var ok bool
		if b, ok = f.read(b); !ok {
			return false
		}
		if f.number < taskDelay || f.number == taskTimeoutClock {
			ok = d.option(&o, &f)
		} else {
			kinds++
			ok = kinds == 1 && d.commonKind(task, &f, depth)
		}
		if !ok {
			return false
		}
	}
	o.apply(task)
	return true
}

func (d *Decoder) option(o *options, f *field) (ok bool) {
	if f.kind == protowire.VarintType {
		switch f.number {
		case taskID:
			o.id = f.varint
		case taskTiming:
			o.timing = int32(f.varint)
		case taskClock:
			o.clock = int32(f.varint)
		case taskTimeoutClock:
			o.timeoutClock = int32(f.varint)
		case taskReplace:
			o.replace = f.varint != 0
		case taskForget:
			o.forget = f.varint != 0
		default:
			return false
		}
		return true
	}
	switch {
	case f.isBytes(taskTimeout) && !o.hasTimeout:
		o.hasTimeout = true
		o.timeout, ok = d.commonDuration(f.bytes)
		return ok
	case f.isBytes(taskName):
		o.name = string(f.bytes)
	case f.isBytes(taskScope):
		o.scope = string(f.bytes)
	case f.isBytes(taskKey):
		o.key = string(f.bytes)
	default:
		return false
	}
	return utf8.Valid(f.bytes)
}

func (d *Decoder) commonKind(task *kernel.Task, f *field, depth int) bool {
	switch {
	case f.isBytes(taskDelay):
		delay, ok := d.commonDuration(f.bytes)
		*task = kernel.Delay(delay)
		return ok
	case f.isVarint(taskDelayFrames):
		*task = kernel.DelayFrames(f.varint)
	case f.isVarint(taskAtFrame):
		*task = kernel.AtFrame(f.varint)
	case f.isBytes(taskNextTurn) && len(f.bytes) == 0:
		d.messages++
		*task = kernel.NextTurn()
	case f.isBytes(taskNextFrame) && len(f.bytes) == 0:
		d.messages++
		*task = kernel.NextFrame()
	case f.isBytes(taskWhenAll):
		return d.commonGroup(task, kernel.WhenAll, f.bytes, depth)
	case f.isBytes(taskWhenAny):
		return d.commonGroup(task, kernel.WhenAny, f.bytes, depth)
	case f.isBytes(taskSequence):
		return d.commonGroup(task, kernel.Sequence, f.bytes, depth)
	case f.isBytes(taskTransaction):
		return d.commonGroup(task, kernel.Transaction, f.bytes, depth)
	case f.isBytes(taskSet):
		return d.commonMessage(task, kernel.Set, f.bytes)
	case f.isBytes(taskAdd):
		return d.commonAdd(task, f.bytes)
	case f.isBytes(taskCheck):
		return d.commonCheck(task, f.bytes)
	case f.isBytes(taskCall):
		return d.commonMessage(task, kernel.Call, f.bytes)
	case f.isBytes(taskEmit):
		return d.commonMessage(task, kernel.Emit, f.bytes)
	case f.isBytes(taskReply):
		return d.commonReply(task, f.bytes)
	default:
		return false
	}
	return true
}

func (d *Decoder) commonGroup(task *kernel.Task, group func(...kernel.Task) kernel.Task, b []byte, depth int) bool {
	const groupTasks = 1
	count := 0
	onlyTasks := eachField(b, func(f *field) bool {
		count++
		return f.isBytes(groupTasks)
	})
	// All are counted before any is built, or each level could build up to the limit.
	d.messages += 1 + count
	if !onlyTasks || depth >= d.Limits.Kernel.TreeDepth || d.overCount() {
		return false
	}
	children := make([]kernel.Task, count)
	var f field
	for i := range children {
		if b, _ = f.read(b); !d.common(&children[i], f.bytes, depth+1) {
			return false
		}
	}
	*task = group(children...)
	return true
}

// commonDuration decodes a Duration that is neither negative nor vast.
func (d *Decoder) commonDuration(b []byte) (time.Duration, bool) {
	const secondsField, nanosField = 1, 2
	d.messages++
	var (
		f              field
		seconds, nanos uint64
	)
	for len(b) > 0 {
		var ok bool
		switch b, ok = f.read(b); {
		case ok && f.isVarint(secondsField):
			seconds = f.varint
		case ok && f.isVarint(nanosField):
			nanos = f.varint
		default:
			return 0, false
		}
	}
	return time.Duration(seconds*1e9 + nanos), seconds < 1<<32 && nanos < 1e9
}
