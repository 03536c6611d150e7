package wire

import (
	"google.golang.org/protobuf/proto"

	"github.com/frametide/frametide/kernel"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// spawn converts a Spawn, whose source is its TaskSpec's bytes.
func (d *Decoder) spawn(s *pb.Spawn) kernel.Task {
	if d.overCount() {
		return kernel.Refuse(kernel.Problem{Reason: kernel.ReasonLimit, Message: ErrTooManyMessages.Error()})
	}
	source, err := proto.Marshal(s.GetTask())
	if err != nil {
		return invalid("spawn.task", "cannot be encoded: "+err.Error())
	}
	// Each spawn around a task has a copy of it, so the copies count against the request.
	d.messages += len(source) / bytesPerMessage
	return kernel.Spawn(d.task(s.GetTask()), kernel.SpawnOptions{Key: s.GetKey(), Replace: s.GetReplace(), Saved: s.GetSaved(), Source: source})
}

// Spawned decodes the source of a spawned task. It is a kernel.SpawnConfig's Decode.
func (d *Decoder) Spawned(source []byte) (task kernel.Task) {
	d.messages = 0
	d.decode(&task, source)
	return task
}
