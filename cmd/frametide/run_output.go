package main

import (
	"bufio"
	"errors"
	"io"
	"sync"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/frametide/frametide/cmd/frametide/internal/display"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// errEnough ends a run that has printed its --max-events.
var errEnough = errors.New("enough events have been printed")

// outputOptions say what a run prints.
type outputOptions struct {
	json, valuesOnly bool
	// maxEvents is 0 for no limit.
	maxEvents uint64
}

// printer writes a run's events.
type printer struct {
	outputOptions
	out     *bufio.Writer
	printed uint64
}

// print writes an event, and returns errEnough after the last that is wanted. ended is the root that the event ends, or nil.
func (p *printer) print(event *pb.TaskEvent, ended *rootTask) error {
	if p.valuesOnly {
		for _, value := range valuesOf(event, ended) {
			if err := p.count(p.writeValue(value)); err != nil {
				return err
			}
		}
		return nil
	}
	parts := []*pb.TaskEvent{event}
	if p.maxEvents > 0 {
		parts = split(event)
	}
	for _, part := range parts {
		if err := p.count(show(p.out, p.json, part, display.Event(part))); err != nil {
			return err
		}
	}
	return nil
}

// count takes the result of writing one event.
func (p *printer) count(err error) error {
	p.printed++
	if err == nil && p.printed == p.maxEvents {
		return errEnough
	}
	return err
}

func (p *printer) writeValue(value *pb.Value) (err error) {
	line := display.Bare(value) + "\n"
	if p.json {
		line, err = display.PlainJSON(value)
	}
	if err == nil {
		_, err = p.out.WriteString(line)
	}
	return err
}

// valuesOf returns one value for each line that --value prints. Where a reader counts on a line, nil stands for none.
func valuesOf(event *pb.TaskEvent, ended *rootTask) (values []*pb.Value) {
	for _, v := range event.GetChanges().GetVariables() {
		values = append(values, v.GetValue())
	}
	for _, s := range event.GetSignals().GetSignals() {
		values = append(values, s.GetValue())
	}
	if call := event.GetCall(); call != nil && !call.GetCancelled() {
		values = append(values, call.GetValue())
	}
	c := event.GetCompletion()
	if ended != nil && c.GetOutcome() == pb.Outcome_OUTCOME_SUCCEEDED && (ended.reads || c.GetValue().GetKind() != nil || len(c.GetResults()) > 0) {
		values = appendResults(values, c)
	}
	return values
}

func appendResults(values []*pb.Value, c *pb.Completion) []*pb.Value {
	if len(c.GetResults()) == 0 {
		return append(values, c.GetValue())
	}
	for _, result := range c.GetResults() {
		values = appendResults(values, result)
	}
	return values
}

// split makes an event of each signal or variable, so that a count does not depend on how many shared a frame.
func split(event *pb.TaskEvent) (parts []*pb.TaskEvent) {
	changes, signals := event.GetChanges(), event.GetSignals()
	for i, v := range changes.GetVariables() {
		one := &pb.Changes{Id: changes.GetId(), Variables: []*pb.Variable{v}, More: changes.GetMore() || i < len(changes.GetVariables())-1}
		parts = append(parts, &pb.TaskEvent{Frame: event.GetFrame(), Timing: event.GetTiming(), Kind: &pb.TaskEvent_Changes{Changes: one}})
	}
	for _, s := range signals.GetSignals() {
		one := &pb.Signals{Id: signals.GetId(), Signals: []*pb.Signal{s}}
		parts = append(parts, &pb.TaskEvent{Frame: event.GetFrame(), Timing: event.GetTiming(), Kind: &pb.TaskEvent_Signals{Signals: one}})
	}
	if len(parts) == 0 {
		return []*pb.TaskEvent{event}
	}
	return parts
}

// renumber replaces the id of the task that an event is for. Every kind of event has one.
func renumber(event *pb.TaskEvent, replace func(id uint64) uint64) {
	whole := event.ProtoReflect()
	kind := whole.WhichOneof(whole.Descriptor().Oneofs().ByName("kind"))
	if kind == nil {
		return
	}
	body := whole.Mutable(kind).Message()
	if id := body.Descriptor().Fields().ByName("id"); id != nil {
		body.Set(id, protoreflect.ValueOfUint64(replace(body.Get(id).Uint())))
	}
}

// lockedWriter lets several goroutines write notes.
type lockedWriter struct {
	mu  sync.Mutex
	out io.Writer
}

func (w *lockedWriter) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.out.Write(data)
}
