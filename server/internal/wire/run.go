package wire

import "github.com/frametide/frametide/kernel"

// Run is a RunRequest, read no further than it takes to serve it as a session.
type Run struct {
	// Request is the one SessionRequest of that session.
	Request []byte
	// ID and Forget are the task's.
	ID     uint64
	Forget bool
}

// ReadRun reads a RunRequest.
func ReadRun(encoded []byte) (Run, error) {
	const runWorld, runTask, helloWorld = 1, 2, 1
	var world, task []byte
	whole := eachField(encoded, func(f *field) bool {
		switch {
		case f.isBytes(runWorld):
			world = f.bytes
		case f.isBytes(runTask):
			task = append(task, f.bytes...) // Protobuf merges a message that comes twice.
		}
		return true
	})
	if !whole {
		return Run{}, errMalformed
	}
	hello := appendBytes(nil, requestHello, appendBytes(nil, helloWorld, world))
	run := Run{Request: appendBytes(hello, requestTasks, task)}
	eachField(task, func(f *field) bool {
		switch {
		case f.isVarint(taskID):
			run.ID = f.varint
		case f.isVarint(taskForget):
			run.Forget = f.varint != 0
		}
		return true
	})
	return run, nil
}

// FinishRun makes a RunResponse of some events and the root's encoded Completion.
func FinishRun(events, completion []byte, now kernel.Now) []byte {
	const runCompletion, runNow = 1, 3
	return appendNow(appendBytes(events, runCompletion, completion), runNow, now)
}
