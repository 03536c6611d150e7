package frametide

import (
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// maxOutboxBytes is where starting a task begins to block. Cancellations never
// do: there is at most one for each running task.
const maxOutboxBytes = 4 << 20

// The numbers of SessionRequest.tasks and TaskSpec.id.
const (
	tasksField protowire.Number = 2
	idField    protowire.Number = 1
)

// A submission is a root task on its way to the outbox.
type submission struct {
	id   uint64
	spec *pb.TaskSpec // without the id, as it may be shared
	size int          // of spec, encoded
}

// The outbox holds requests until the writer takes them. Whatever is started
// while the writer is busy shares a request, so batching needs no timer.
//
// Tasks are encoded as they are queued. That spares copying a shared spec to
// give it an id, and a task that cannot be encoded fails alone.
type outbox struct {
	batches [][]byte // each the encoded fields of one SessionRequest
	sealed  bool     // the last batch takes no more tasks
	bytes   int
	room    signal
}

func (o *outbox) add(root submission, batchBytes int) error {
	size := protowire.SizeTag(idField) + protowire.SizeVarint(root.id) + root.size
	total := protowire.SizeTag(tasksField) + protowire.SizeBytes(size)

	batch, kept := o.batchFor(total, batchBytes)
	batch = protowire.AppendTag(batch, tasksField, protowire.BytesType)
	batch = protowire.AppendVarint(batch, uint64(size))
	batch = protowire.AppendTag(batch, idField, protowire.VarintType)
	batch = protowire.AppendVarint(batch, root.id)
	batch, err := proto.MarshalOptions{}.MarshalAppend(batch, root.spec)
	if err != nil {
		return err
	}
	o.batches, o.sealed = append(o.batches[:kept], batch), false
	o.bytes += total
	return nil
}

// seal ends a request with the fields of trailer, which has no text.
func (o *outbox) seal(trailer *pb.SessionRequest, batchBytes int) {
	batch, kept := o.batchFor(proto.Size(trailer), batchBytes)
	batch, _ = proto.MarshalOptions{}.MarshalAppend(batch, trailer) // only text can fail to encode
	o.batches, o.sealed = append(o.batches[:kept], batch), true
}

// batchFor returns the batch to append size bytes to, and its index.
func (o *outbox) batchFor(size, batchBytes int) (batch []byte, index int) {
	if last := len(o.batches) - 1; last >= 0 && !o.sealed && len(o.batches[last])+size <= batchBytes {
		return o.batches[last], last
	}
	return nil, len(o.batches)
}

func (o *outbox) take() [][]byte {
	batches := o.batches
	o.batches, o.bytes = nil, 0
	o.room.broadcast()
	return batches
}

// enqueue adds a root to the outbox. The caller holds s.mu.
func (s *Session) enqueue(root submission) error {
	if s.turns != nil {
		return s.enqueueInTurn(root)
	}
	if len(s.outbox.batches) == 0 {
		s.conn.Wake()
	}
	return s.outbox.add(root, s.limits.batchBytes())
}

// enqueueInTurn holds a participant's tasks back until its turn ends, so that
// both go in one request. The server would apply none of them earlier.
func (s *Session) enqueueInTurn(root submission) error {
	if s.turns.isLeaving() {
		return nil // Leaving cancels every task, and fails every call that has no reply.
	}
	err := s.outbox.add(root, s.limits.batchBytes())
	switch {
	case err != nil:
	case !s.turns.open:
		s.conclude(&pb.SessionRequest{OutOfTurn: true})
	case len(s.outbox.batches) > 1 || s.outbox.bytes >= maxOutboxBytes:
		s.conn.Wake()
	}
	return err
}

// take hands the connection an ack and, if it has room for them, the requests that wait.
func (s *Session) take(room bool) (requests [][]byte, ack uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if room {
		requests = s.outbox.take()
		s.clock.Depart(time.Now)
	}
	return requests, s.window.takeAck()
}
