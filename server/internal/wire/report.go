package wire

import (
	"cmp"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/frametide/frametide/kernel"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// Usage is what a world uses of all that worlds share, which its kernel does not know.
type Usage struct {
	HeldBytes  int
	WorkerTime time.Duration
	Owners     map[uint64]OwnerUsage
	// OutOfTurn names participants of a lockstep world.
	OutOfTurn []string
}

// OwnerUsage is one owner's part of a Usage.
type OwnerUsage struct {
	HeldBytes  int
	WorkerTime time.Duration
	// WaitingFor says why its work is put off, or is empty.
	WaitingFor string
	OutOfTurn  uint64
	Away       bool
}

// Report converts a report of the encoder's world.
func (e *Encoder) Report(r *kernel.Report, usage Usage) *pb.Report {
	config := e.Config
	if r.Filtered {
		config, usage.OutOfTurn = config.ShownToPlayers(), nil
	}
	report := &pb.Report{
		World:  e.World,
		Config: config.Proto(),
		Now: &pb.Now{
			Frame: r.Now.Frame, Scaled: reading(r.Now.Scaled), Unscaled: reading(r.Now.Unscaled), TimeScale: r.Now.TimeScale,
		},
		OwnerCount:  uint32(r.OwnerCount),
		LiveTasks:   uint64(r.LiveTasks),
		PooledTasks: uint64(r.PooledTasks),
		Truncated:   r.Truncated,
		OutOfTurn:   usage.OutOfTurn,
		HeldBytes:   uint64(usage.HeldBytes),
		WorkerTime:  durationpb.New(usage.WorkerTime),
	}
	for _, codec := range e.Codecs {
		codec.Describe(report, r.Gauges)
	}
	for _, o := range r.Owners {
		used := usage.Owners[o.ID]
		report.Owners = append(report.Owners, &pb.OwnerReport{
			OwnerId: o.ID, ClientName: o.Name, Player: o.Player, LiveTasks: uint64(o.LiveTasks), Tasks: taskReports(o.Tasks),
			HeldBytes: uint64(used.HeldBytes), WorkerTime: durationpb.New(used.WorkerTime), WaitingFor: used.WaitingFor, OutOfTurn: used.OutOfTurn,
			Away: used.Away,
		})
	}
	if e.Config.Lockstep.On { // The order in which they joined is a matter of timing.
		slices.SortFunc(report.Owners, func(a, b *pb.OwnerReport) int { return cmp.Compare(a.GetOwnerId(), b.GetOwnerId()) })
	}
	for _, v := range r.Variables {
		report.Variables = append(report.Variables, &pb.Variable{Name: v.Name, Value: ValueProto(v.Value)})
	}
	return report
}

func reading(t kernel.Time) *durationpb.Duration {
	t = clamped(t)
	return &durationpb.Duration{Seconds: t.Seconds, Nanos: t.Nanos}
}

func taskReports(tasks []kernel.TaskReport) []*pb.TaskReport {
	reports := make([]*pb.TaskReport, len(tasks))
	for i, t := range tasks {
		reports[i] = &pb.TaskReport{
			Id: t.ID, Name: t.Name, Scope: t.Scope, Kind: t.Kind, Timing: pb.Timing(t.Timing),
			StartedFrame: t.StartedFrame, WaitingFor: t.WaitingFor, Children: taskReports(t.Children), Key: t.Key, Saved: t.Saved,
		}
	}
	return reports
}

// ValueProto converts a value, and no value to nil.
func ValueProto(v kernel.Value) *pb.Value {
	switch v.Kind() {
	case kernel.FlagValue:
		return &pb.Value{Kind: &pb.Value_Flag{Flag: v.Flag()}}
	case kernel.NumberValue:
		return &pb.Value{Kind: &pb.Value_Number{Number: v.Number()}}
	case kernel.TextValue:
		return &pb.Value{Kind: &pb.Value_Text{Text: v.Text()}}
	case kernel.JSONValue:
		return &pb.Value{Kind: &pb.Value_Json{Json: v.Text()}}
	case kernel.DataValue:
		return &pb.Value{Kind: &pb.Value_Data{Data: v.Data()}}
	default:
		return nil
	}
}
