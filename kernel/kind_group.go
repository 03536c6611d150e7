package kernel

import (
	"fmt"
	"math"
)

// WhenAll waits for all its tasks. The first that does not succeed ends it and
// cancels the others. Like every group, it keeps the slice that it is given.
func WhenAll(tasks ...Task) Task { return Task{kind: kindWhenAll, children: tasks} }

// WhenAllSettled waits for all its tasks however they end, and succeeds.
func WhenAllSettled(tasks ...Task) Task { return Task{kind: kindWhenAllSettled, children: tasks} }

// WhenAny ends as the first of its tasks ends, and cancels the others.
func WhenAny(tasks ...Task) Task { return Task{kind: kindWhenAny, children: tasks} }

// Sequence runs its tasks one after another, until one does not succeed.
func Sequence(tasks ...Task) Task { return Task{kind: kindSequence, children: tasks} }

// Fallback runs its tasks one after another, until one does not fail.
func Fallback(tasks ...Task) Task { return Task{kind: kindFallback, children: tasks} }

func init() {
	kinds[kindWhenAll] = behavior{name: "when_all", begin: beginWhenAll, waitingFor: describeWhenAll}
	kinds[kindWhenAllSettled] = kinds[kindWhenAll]
	kinds[kindWhenAny] = behavior{
		name: "when_any", check: checkNotEmpty, begin: beginGroup,
		waitingFor: func(r running) string { return fmt.Sprintf("the first of its %d tasks", len(r.detail().children)) },
	}
	kinds[kindSequence] = behavior{name: "sequence", begin: beginSequence, waitingFor: describeSequence}
	kinds[kindFallback] = behavior{name: "fallback", check: checkNotEmpty, begin: beginSequence, waitingFor: describeSequence}
}

// childEnded is a parent's reaction to the end of one of its tasks.
func childEnded(r running, place uint32, result *Completion) {
	switch r.kind() {
	case kindRepeat:
		roundEnded(r, result)
	case kindSequence:
		continueSequence(r, place, result, Succeeded)
	case kindFallback:
		continueSequence(r, place, result, Failed)
	case kindIfElse:
		endAsChild(r, place, result)
	case kindTransaction:
		transactionJobEnded(r, place, result)
	default:
		memberEnded(r, place, result)
	}
}

func checkNotEmpty(c *checker, t spec) {
	if t.tasks == 0 {
		c.refuse(ReasonInvalid, t.field()+".tasks", "is empty; it needs at least one task")
	}
}

func startNextChild(r running) {
	d := r.detail()
	d.started++
	r.startChild(uint32(d.started - 1))
}

func beginSequence(r running, _ uint64, _ *operands) {
	if len(r.detail().children) == 0 {
		r.succeed(Value{})
		return
	}
	r.then(startNextChild)
}

// continueSequence starts the next task if the last one had the outcome goesOn.
func continueSequence(r running, place uint32, result *Completion, goesOn Outcome) {
	if d := r.detail(); result.Outcome == goesOn && d.started < uint64(len(d.children)) {
		r.then(startNextChild)
		return
	}
	endAsChild(r, place, result)
}

// endAsChild ends a task with the result of the child that decided it.
func endAsChild(r running, place uint32, result *Completion) {
	result.Index, result.HasIndex = place, true
	r.end(result, ReasonParentEnded)
}

func describeSequence(r running) string {
	return fmt.Sprintf("task %d of %d", r.detail().started, len(r.detail().children))
}

func beginWhenAll(r running, _ uint64, _ *operands) {
	if d := r.detail(); len(d.children) > 0 && !r.owner.isWorld {
		d.results = make([]Completion, len(d.children))
		r.keep(len(d.results) * completionBytes)
	}
	beginGroup(r, 0, nil)
}

func beginGroup(r running, _ uint64, _ *operands) {
	r.detail().starting = true
	r.then(startMember)
}

// startMember starts the next task of a when_all or when_any. After the last, it lets the group
// react to those that ended meanwhile.
func startMember(r running) {
	d := r.detail()
	if d.started < uint64(len(d.children)) {
		r.then(startMember)
		d.unfinished++
		startNextChild(r)
		return
	}
	d.starting = false
	endGroupIfDone(r, d)
}

func memberEnded(r running, place uint32, result *Completion) {
	d := r.detail()
	d.unfinished--
	decides := r.kind() == kindWhenAny || r.kind() == kindWhenAll && result.Outcome != Succeeded
	switch {
	case !decides:
		problem := keepResult(r, place, result)
		if problem != nil {
			r.settle(Value{}, problem)
			return
		}
	case !d.result.HasIndex || place < d.result.Index:
		d.result = *result
		d.result.Index, d.result.HasIndex = place, true
	}
	if !d.starting {
		endGroupIfDone(r, d)
	}
}

// largeResultBytes is the size from which a result is far more than the task that asked for it.
const largeResultBytes = 1024

// keepResult keeps the result of one of a when_all's tasks. Results are shared, so through refs a
// few small requests could describe one that is vast: each is measured as if it were copied.
func keepResult(r running, place uint32, result *Completion) *Problem {
	if r.owner.isWorld {
		return nil // Nobody would get it.
	}
	d := r.detail()
	d.resultBytes += result.sizeBytes()
	if d.resultBytes > r.world().config.Limits.ResultBytes {
		return nil // The group can no longer succeed.
	}
	size := result.heapBytes()
	if size >= largeResultBytes {
		problem := askProblem(r.world().tape, askReserve, func() *Problem { return d.reserve(r.owner.Account(), size) })
		if problem != nil {
			return problem
		}
	} else if size > 0 {
		r.keep(size)
	}
	d.results[place] = *result
	return nil
}

func endGroupIfDone(r running, d *detail) {
	switch result := d.result; {
	case result.HasIndex && r.kind() == kindWhenAny:
		r.end(&result, ReasonLostRace)
	case result.HasIndex:
		r.end(&result, ReasonSiblingFailed)
	case d.unfinished == 0:
		result = gather("when_all", d.results, d.resultBytes, &r.world().config.Limits)
		r.end(&result, ReasonParentEnded)
	}
}

// gather makes the result of a when_all or a transaction.
func gather(field string, results []Completion, sizeBytes int, limits *Limits) Completion {
	if sizeBytes > limits.ResultBytes {
		return failure(ReasonLimit, overLimit(field+": the results have too many bytes", limits.ResultBytes, "max-result-bytes"))
	}
	var (
		heapBytes, depth int
		details          bool
	)
	for i := range results {
		heapBytes += completionBytes + results[i].heapBytes()
		depth = max(depth, int(results[i].resultDepth)+1)
		details = details || results[i].holdsDetails || results[i].Detail != nil
	}
	if depth >= limits.ResultDepth {
		return failure(ReasonLimit, overLimit(field+": the results are too deep", limits.ResultDepth, "max-result-depth"))
	}
	return Completion{
		Outcome: Succeeded, Results: results, holdsDetails: details,
		resultBytes: int32(sizeBytes), resultHeapBytes: int32(min(heapBytes, math.MaxInt32)), resultDepth: int16(depth),
	}
}

func describeWhenAll(r running) string {
	return fmt.Sprintf("%d of its %d tasks", r.detail().unfinished, len(r.detail().children))
}
