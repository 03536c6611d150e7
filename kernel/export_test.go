package kernel

import (
	"fmt"
	"slices"
)

// Leaks lists what a world still holds although none of its owners has a task.
// Variables with a value, and scopes with a scale, are meant to stay.
func (w *World) Leaks() []string {
	var leaks []string
	want := func(what string, got, want int) {
		if got != want {
			leaks = append(leaks, fmt.Sprintf("%s: %d, want %d", what, got, want))
		}
	}
	want("nodes", w.nodes.Live(), 0)
	want("labels", w.extras.labels.Live(), 0)
	want("details", w.extras.details.Live(), 0)
	want("timers", w.clocks.Timers(), 0)
	want("tasks of trees", w.Tasks(), 0)
	want("held scales", w.clocks.Scale().Held(), 0)
	want("dropped owners", len(w.owners.dropped), 0)
	want("served methods", len(w.methods.serves), 0)
	want("spawns, their bytes, tallies and calls", len(w.spawns.byKey)+w.spawns.sizeBytes+len(w.tallies)+len(w.methods.parked), 0)
	want("topics", w.signals.Patterns(), 0)
	want("handoffs", len(w.handoffs.tasks), 0)

	variables, variableBytes := 0, 0
	for v := range w.Variables("") {
		variables++
		variableBytes += len(v.Name) + len(v.Value.text)
	}
	stats := w.variables.Stats()
	want("watched prefixes", stats.Prefixes, 0)
	want("bytes of unsent changes", stats.ChangeBytes, 0)
	want("users of variables", stats.Users, 0)
	want("variables", stats.Known, variables)
	want("counted variables", stats.Count, variables)
	want("counted bytes of variables", stats.SizeBytes, variableBytes)

	scopes := 0
	for _, o := range append(slices.Clone(w.Owners()), w.Self()) {
		if o.member.left {
			continue
		}
		want("live tasks and tasks of trees", o.usage.live+o.usage.treeTasks, 0)
		want("bytes of trees", o.usage.sizeBytes, 0)
		want("ids", o.roots.byID.Len()+len(o.roots.innerIDs), 0)
		want("keys", len(o.roots.keys), 0)
		want("continuations", len(o.work.agenda), 0)
		want("calls", o.calls.unfinished+len(o.calls.delivered), 0)
		want("listens and their bytes", o.listens.Listeners()+o.listens.UnheardBytes(), 0)
		scaled := 0
		for name, i := range o.scopes.byName {
			s := w.scopes.at(i).clock.Scale()
			want("held scales of scope "+name, s.Held(), 0)
			if !s.Normal() {
				scaled++
			} else if name != "" {
				want("idle scope "+name, 1, 0)
			}
		}
		want("scaled scopes", o.scopes.scaled, scaled)
		scopes += len(o.scopes.byName)
	}
	want("scopes", w.scopes.slab.Live(), scopes)
	return leaks
}

// Nodes counts the nodes in use, those of dropped owners included.
func (w *World) Nodes() int { return w.nodes.Live() }

// Timers counts the timers that have not been found due.
func (w *World) Timers() int { return w.clocks.Timers() }

// MaxLateFrames is how far the search for an owner's due timers may fall behind.
const MaxLateFrames = maxLateFrames

// FreedPerFrame is how many tasks of dropped owners one frame frees.
const FreedPerFrame = freedPerFrame

// BatchedWaiters counts the waiters, live or not, that a variable lists apart for large owners.
func (w *World) BatchedWaiters(name string) (count int) {
	v := w.variables.Use(name)
	defer w.variables.Release(v)
	_, batches := v.Waiters().All()
	for _, batch := range batches {
		count += batch.Tasks.Len()
	}
	return count
}
