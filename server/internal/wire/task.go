package wire

import (
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/frametide/frametide/kernel"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

func invalid(field, message string) kernel.Task {
	return kernel.Refuse(kernel.Problem{Reason: kernel.ReasonInvalid, Field: field, Message: message})
}

func (d *Decoder) task(spec *pb.TaskSpec) kernel.Task {
	task := d.kind(spec)
	o := options{
		id: spec.GetId(), name: spec.GetName(), scope: spec.GetScope(), key: spec.GetKey(),
		timing: int32(spec.GetTiming()), clock: int32(spec.GetClock()), timeoutClock: int32(spec.GetTimeoutClock()),
		replace: spec.GetReplace(), forget: spec.GetForget(),
	}
	if timeout := spec.GetTimeout(); timeout != nil {
		task = timed("timeout", timeout, task.WithTimeout)
	}
	o.apply(&task)
	return task
}

func (d *Decoder) tasks(specs []*pb.TaskSpec) []kernel.Task {
	tasks := make([]kernel.Task, len(specs))
	for i, spec := range specs {
		tasks[i] = d.task(spec)
	}
	return tasks
}

// timed builds a task from a Duration, unless that is malformed. One too long for a
// time.Duration becomes the longest, which is past every limit.
func timed(field string, d *durationpb.Duration, build func(time.Duration) kernel.Task) kernel.Task {
	if !wellFormed(d) {
		return notADuration(field)
	}
	return build(d.AsDuration())
}

func notADuration(field string) kernel.Task {
	return invalid(field, "is not a duration: its nanos must be under a second, and have the sign of its seconds")
}

func wellFormed(d *durationpb.Duration) bool {
	seconds, nanos := d.GetSeconds(), d.GetNanos()
	return nanos > -1e9 && nanos < 1e9 && (seconds <= 0 || nanos >= 0) && (seconds >= 0 || nanos <= 0)
}

func (d *Decoder) kind(spec *pb.TaskSpec) kernel.Task {
	switch k := spec.GetKind().(type) {
	case nil:
		return kernel.Task{}
	case *pb.TaskSpec_Delay:
		return timed("delay", k.Delay, kernel.Delay)
	case *pb.TaskSpec_DelayFrames:
		return kernel.DelayFrames(k.DelayFrames)
	case *pb.TaskSpec_NextTurn:
		return kernel.NextTurn()
	case *pb.TaskSpec_NextFrame:
		return kernel.NextFrame()
	case *pb.TaskSpec_AtFrame:
		return kernel.AtFrame(k.AtFrame)
	case *pb.TaskSpec_AtTime:
		return timed("at_time", k.AtTime, kernel.AtTime)

	case *pb.TaskSpec_WhenAll:
		if k.WhenAll.GetSettle() {
			return kernel.WhenAllSettled(d.tasks(k.WhenAll.GetTasks())...)
		}
		return kernel.WhenAll(d.tasks(k.WhenAll.GetTasks())...)
	case *pb.TaskSpec_WhenAny:
		return kernel.WhenAny(d.tasks(k.WhenAny.GetTasks())...)
	case *pb.TaskSpec_Sequence:
		return kernel.Sequence(d.tasks(k.Sequence.GetTasks())...)
	case *pb.TaskSpec_Fallback:
		return kernel.Fallback(d.tasks(k.Fallback.GetTasks())...)
	case *pb.TaskSpec_Repeat:
		return d.repeat(k.Repeat).WithMissed(enum[kernel.Missed](int32(k.Repeat.GetMissed())))
	case *pb.TaskSpec_IfElse:
		return kernel.IfElse(condition(k.IfElse.GetCondition()), d.branch(k.IfElse.GetThen()), d.branch(k.IfElse.GetOtherwise()))
	case *pb.TaskSpec_Transaction:
		return kernel.Transaction(d.tasks(k.Transaction.GetTasks())...)
	case *pb.TaskSpec_Ref:
		return kernel.Ref(k.Ref)

	case *pb.TaskSpec_WaitUntil:
		return kernel.WaitUntil(condition(k.WaitUntil))
	case *pb.TaskSpec_WaitChanged:
		return kernel.WaitChanged(k.WaitChanged.GetVariable())
	case *pb.TaskSpec_Promise:
		return kernel.Promise()

	case *pb.TaskSpec_Done:
		return kernel.Done(value(k.Done))
	case *pb.TaskSpec_Fail:
		return kernel.Fail(k.Fail)
	case *pb.TaskSpec_Cancel:
		return cancel(k.Cancel)
	case *pb.TaskSpec_Resolve:
		if rejection, ok := k.Resolve.GetResult().(*pb.Resolve_Error); ok {
			return kernel.Reject(k.Resolve.GetId(), rejection.Error)
		}
		return kernel.Resolve(k.Resolve.GetId(), value(k.Resolve.GetValue()))
	case *pb.TaskSpec_Get:
		return kernel.Get(k.Get)
	case *pb.TaskSpec_Set:
		return kernel.Set(k.Set.GetVariable(), value(k.Set.GetValue()))
	case *pb.TaskSpec_Add:
		return kernel.Add(k.Add.GetVariable(), k.Add.GetAmount())
	case *pb.TaskSpec_SetTimeScale:
		return timeScale(k.SetTimeScale)
	case *pb.TaskSpec_Step:
		return step(k.Step)
	case *pb.TaskSpec_Inspect:
		if k.Inspect.VariablePrefix != nil {
			return kernel.InspectVariables(k.Inspect.GetVariablePrefix())
		}
		return kernel.Inspect()
	case *pb.TaskSpec_Check:
		return kernel.Check(condition(k.Check))
	case *pb.TaskSpec_Hold:
		return kernel.Hold(k.Hold.GetVariable(), value(k.Hold.GetValue()))
	case *pb.TaskSpec_Watch:
		return kernel.Watch(k.Watch.GetPrefix())

	case *pb.TaskSpec_Call:
		return kernel.Call(k.Call.GetMethod(), value(k.Call.GetValue()))
	case *pb.TaskSpec_Serve:
		return kernel.Serve(k.Serve.GetMethod())
	case *pb.TaskSpec_Reply:
		return reply(k.Reply)
	case *pb.TaskSpec_Emit:
		return kernel.Emit(k.Emit.GetTopic(), value(k.Emit.GetValue()))
	case *pb.TaskSpec_Listen:
		return listen(k.Listen)
	case *pb.TaskSpec_Spawn:
		return d.spawn(k.Spawn)
	case *pb.TaskSpec_Inject:
		return inject(k.Inject)
	default:
		return d.driven(spec)
	}
}

// driven converts a task that a driver carries out.
func (d *Decoder) driven(spec *pb.TaskSpec) kernel.Task {
	for _, codec := range d.Codecs {
		if task, known := codec.Task(spec); known {
			return task
		}
	}
	kind := spec.ProtoReflect().WhichOneof(taskDescriptor.Oneofs().ByName("kind"))
	return invalid(string(kind.Name()), "this server does not support this kind of task")
}

func (d *Decoder) repeat(r *pb.Repeat) kernel.Task {
	switch {
	case r.GetEvery() != nil:
		return timed("repeat.every", r.GetEvery(), func(period time.Duration) kernel.Task {
			if r.GetTask() == nil {
				return kernel.Ticker(period, r.GetCount())
			}
			return kernel.RepeatEvery(period, r.GetCount(), d.task(r.GetTask()))
		})
	case r.GetTask() != nil:
		return kernel.Repeat(r.GetCount(), d.task(r.GetTask()))
	default:
		return invalid("repeat", "needs a task to run, or every for a ticker")
	}
}

// branch converts a branch of an if_else, which succeeds at once if it is left out.
func (d *Decoder) branch(spec *pb.TaskSpec) kernel.Task {
	if spec == nil {
		return kernel.Done(kernel.Value{})
	}
	return d.task(spec)
}

func cancel(c *pb.Cancel) kernel.Task {
	switch target := c.GetTarget().(type) {
	case *pb.Cancel_Id:
		return kernel.Cancel(target.Id)
	case *pb.Cancel_Scope:
		return kernel.CancelScope(target.Scope)
	case *pb.Cancel_Key:
		return kernel.CancelKey(target.Key)
	case *pb.Cancel_All:
		return kernel.CancelAll()
	case *pb.Cancel_Spawned:
		return kernel.CancelSpawned(target.Spawned)
	default:
		return invalid("cancel", "needs a target: id, scope, key, all or spawned")
	}
}

func reply(r *pb.Reply) kernel.Task {
	if failure, ok := r.GetResult().(*pb.Reply_Error); ok {
		return kernel.ReplyError(r.GetCall(), failure.Error)
	}
	return kernel.Reply(r.GetCall(), value(r.GetValue()))
}

func listen(l *pb.Listen) kernel.Task {
	if l.GetOnce() {
		return kernel.ListenOnce(l.GetTopic())
	}
	return kernel.Listen(l.GetTopic())
}

func timeScale(s *pb.SetTimeScale) kernel.Task {
	switch {
	case s.Scale == nil:
		return invalid("set_time_scale.scale", "is missing; give a scale from 0 to 100")
	case s.Scope != nil && s.GetHold():
		return kernel.HoldScopeScale(s.GetScope(), s.GetScale())
	case s.Scope != nil:
		return kernel.SetScopeScale(s.GetScope(), s.GetScale())
	case s.GetHold():
		return kernel.HoldTimeScale(s.GetScale())
	default:
		return kernel.SetTimeScale(s.GetScale())
	}
}

func step(s *pb.Step) kernel.Task {
	var options []kernel.StepOption
	if len(s.GetParticipants()) > 0 {
		options = append(options, kernel.Participants(s.GetParticipants()...))
	}
	for _, d := range []struct {
		field  string
		value  *durationpb.Duration
		option func(time.Duration) kernel.StepOption
	}{{"step.delta", s.GetDelta(), kernel.Delta}, {"step.max_wait", s.GetMaxWait(), kernel.MaxWait}} {
		if !wellFormed(d.value) {
			return notADuration(d.field)
		} else if d.value != nil {
			options = append(options, d.option(d.value.AsDuration()))
		}
	}
	return stepWith(s, options...)
}

func stepWith(s *pb.Step, options ...kernel.StepOption) kernel.Task {
	switch length := s.GetLength().(type) {
	case *pb.Step_Frames:
		return kernel.Step(length.Frames, options...)
	case *pb.Step_Duration:
		return timed("step.duration", length.Duration, func(d time.Duration) kernel.Task { return kernel.StepFor(d, options...) })
	case *pb.Step_Until:
		return kernel.StepUntil(length.Until, append(options, kernel.MaxFrames(s.GetMaxFrames()))...)
	case *pb.Step_UntilDone:
		return kernel.StepUntilDone(length.UntilDone, append(options, kernel.MaxFrames(s.GetMaxFrames()))...)
	default:
		return kernel.Step(1, options...)
	}
}

func condition(c *pb.Condition) kernel.Condition {
	result := kernel.Truthy(c.GetVariable())
	switch test := c.GetTest().(type) {
	case *pb.Condition_EqualTo:
		result = kernel.Equals(c.GetVariable(), value(test.EqualTo))
	case *pb.Condition_AtLeast:
		result = kernel.AtLeast(c.GetVariable(), test.AtLeast)
	case *pb.Condition_AtMost:
		result = kernel.AtMost(c.GetVariable(), test.AtMost)
	}
	if c.GetNegate() {
		return kernel.Not(result)
	}
	return result
}

func value(v *pb.Value) kernel.Value {
	switch kind := v.GetKind().(type) {
	case *pb.Value_Flag:
		return kernel.Flag(kind.Flag)
	case *pb.Value_Number:
		return kernel.Number(kind.Number)
	case *pb.Value_Text:
		return kernel.Text(kind.Text)
	case *pb.Value_Json:
		return kernel.JSON(kind.Json)
	case *pb.Value_Data:
		return kernel.Data(kind.Data)
	default:
		return kernel.Value{}
	}
}
