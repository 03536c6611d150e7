package frametide

import (
	"fmt"
	"math"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/frametide/frametide/internal/fit"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// envelopeBytes covers what a request adds to a lone task: its tag, length and
// id, an ack and a receipt.
const envelopeBytes = 32

// limits are those of the server's limits whose breach by a request would end
// the session, where it should fail only one task.
type limits struct {
	requestBytes, requestMessages, treeTasks, treeDepth int

	valueBytes int // to which a handler's error is clipped
}

func limitsOf(welcome *pb.Welcome) limits {
	get := func(name string, fallback int) int {
		if limit := welcome.GetLimits()[name]; limit > 0 {
			return int(min(limit, math.MaxInt32/2))
		}
		return fallback
	}
	return limits{
		requestBytes:    get("max-request-bytes", 1<<20),
		requestMessages: get("max-request-messages", 1<<16),
		treeTasks:       get("max-tree-tasks", 1<<14),
		treeDepth:       get("max-tree-depth", 32),
		valueBytes:      get("max-value-bytes", 64<<10),
	}
}

// batchBytes is the size up to which tasks are sure to fit one request. A
// message takes at least two bytes, so there is no need to count them.
func (l limits) batchBytes() int {
	return min(l.requestBytes, 2*l.requestMessages) - envelopeBytes
}

func (l limits) checkShape(t Task) error {
	switch {
	case int(t.below) >= l.treeTasks:
		return overLimit(t.spec, "the tree has more than %d tasks (max-tree-tasks)", l.treeTasks)
	case int(t.depth) >= l.treeDepth:
		return overLimit(t.spec, "the tree is more than %d tasks deep (max-tree-depth)", l.treeDepth)
	}
	return nil
}

func (l limits) checkSize(root submission) error {
	switch {
	case root.size <= l.batchBytes():
	case root.size > l.requestBytes-envelopeBytes:
		return overLimit(root.spec, "the task takes %d bytes, too many for a request of %d (max-request-bytes)%s", root.size, l.requestBytes, l.whatFits(root.spec))
	case 1+countMessages(root.spec.ProtoReflect()) > l.requestMessages:
		return overLimit(root.spec, "the task needs a request of more than %d protobuf messages (max-request-messages)%s", l.requestMessages, l.whatFits(root.spec))
	}
	return nil
}

// whatFits returns the clause that says how many of a task's fills or tasks checkSize would take.
func (l limits) whatFits(spec *pb.TaskSpec) string {
	const envelopeMessages = 2        // the request and the task
	encoded, _ := proto.Marshal(spec) // A task that cannot be encoded gets no advice.
	limit := fit.Size{Bytes: l.requestBytes - envelopeBytes, Messages: l.requestMessages - envelopeMessages}
	return fit.Advice(encoded, spec.ProtoReflect().Descriptor(), limit)
}

func overLimit(spec *pb.TaskSpec, format string, args ...any) error {
	return &TaskError{Name: spec.Name, Reason: ErrLimit, Message: fmt.Sprintf(format, args...)}
}

func countMessages(m protoreflect.Message) int {
	count := 1
	for field, value := range m.Range {
		switch {
		case field.Message() == nil:
		case field.IsList():
			for i := range value.List().Len() {
				count += countMessages(value.List().Get(i).Message())
			}
		default:
			count += countMessages(value.Message())
		}
	}
	return count
}
