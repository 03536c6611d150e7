package frametide

import (
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// SpawnConfig says how a world keeps a task that [Spawn] hands it.
type SpawnConfig struct {
	// Key names the task for [CancelSpawned] and in reports. A world runs one task
	// per key, and a second fails with [ErrDuplicate]. If empty, the world picks one.
	Key string
	// Replace cancels the task that has the key, and takes its place.
	Replace bool
	// Saved makes the task go on, from where it was, after a persistent world restarts.
	Saved bool
}

// Spawn hands a task to the world, which runs it whether or not the session stays,
// and succeeds at once. It needs an admin's token, and may be part of a [Transaction].
// What needs a session, such as a [Promise], a [Watch] or a load, cannot be spawned.
func Spawn(task Task, config SpawnConfig) Task {
	spawn := &pb.Spawn{Key: config.Key, Replace: config.Replace, Saved: config.Saved}
	t := Task{spec: &pb.TaskSpec{Kind: &pb.TaskSpec_Spawn{Spawn: spawn}}}
	spawn.Task = t.adopt(task, 0)
	t.hasView = false // The server refuses it, so the handle has none.
	return t
}

// CancelSpawned cancels the world's task that was spawned under a key. Its value
// is 1, or 0 if there is none. It needs an admin's token, and may be part of a
// [Transaction].
func CancelSpawned(key string) Task {
	return Task{spec: cancel(&pb.Cancel{Target: &pb.Cancel_Spawned{Spawned: key}})}
}

// clearMarks leaves a spawned tree without ids, since no session hears from it.
func clearMarks(spec *pb.TaskSpec) {
	for _, child := range children(spec) {
		child.Id = 0
		clearMarks(child)
	}
}
