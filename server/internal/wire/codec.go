package wire

import (
	"github.com/frametide/frametide/kernel"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// Codec translates what belongs to one driver. A world's codecs are asked in order, about whatever
// the kernel's own types do not cover.
type Codec interface {
	// Task builds the driver's task for a spec. Any goroutine may call it, so it must cost no more
	// than the spec is long. It does not check who is asking: the kernel does.
	Task(spec *pb.TaskSpec) (task kernel.Task, known bool)
	// AppendBulk adds one of the driver's events to the bytes of a response. Such events count
	// against the owner's window.
	AppendBulk(b []byte, event kernel.Event) (_ []byte, known bool)
	// AppendDetail adds the fields of a Completion that stand for one of the driver's details.
	AppendDetail(b []byte, detail kernel.Detail) (_ []byte, known bool)
	// Describe copies the driver's gauges into a report.
	Describe(report *pb.Report, gauges map[string]uint64)
}
