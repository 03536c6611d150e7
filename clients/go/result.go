package frametide

import (
	"image/color"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// A Result says how a task ended.
type Result struct {
	// Name is from [Task.Named].
	Name string
	// Err is nil if the task succeeded.
	Err error
	// Value is the task's value, if it has one. A group takes the value of the
	// task that decided its end.
	Value Value
	// Index is the place in its group of that deciding task, or -1.
	Index int
	// Results are those of the tasks of a [WhenAll] or a [Transaction], in
	// argument order.
	Results []Result
	// Report is that of an [Inspect].
	Report *Report
	// Revision is that of an [Edit], also in a [Transaction], or of a [LoadScene] that
	// was applied, however its task ended, and otherwise 0. A world numbers its
	// edits from 1.
	Revision uint64
	// Colors are those of a [GetMaterials], indexed by material. A material that
	// has none is past their end, or has the zero colour.
	Colors []color.NRGBA
	// Materials are those of a [GetMaterials] that have names: the built-in ones, and
	// those of the world's config.
	Materials *Materials
	// Hit is that of a [Raycast], or nil if the way was clear.
	Hit *Hit
	// Frame and Timing say when the task ended. They are not set in the elements
	// of Results.
	Frame  uint64
	Timing Timing
}

func decodeResult(event *pb.TaskEvent, ctxErr error) Result {
	r := decodeCompletion(event.GetCompletion(), ctxErr)
	r.Frame, r.Timing = event.GetFrame(), Timing(event.GetTiming())
	return r
}

func decodeCompletion(c *pb.Completion, ctxErr error) Result {
	r := Result{
		Name:     c.GetName(),
		Err:      taskError(c, ctxErr),
		Value:    decodeValue(c.GetValue()),
		Index:    -1,
		Revision: c.GetRevision(),
		Hit:      decodeHit(c.GetHit()),
		Colors:   convert(c.GetMaterialColors(), decodeColor),
		Results: convert(c.GetResults(), func(c *pb.Completion) Result {
			return decodeCompletion(c, nil)
		}),
	}
	r.Materials = decodeMaterials(c.GetMaterials())
	if c.Index != nil {
		r.Index = int(*c.Index)
	}
	if c.Report != nil {
		r.Report = decodeReport(c.Report)
	}
	return r
}

// convert maps a slice, and keeps an empty one nil.
func convert[From, To any](from []From, f func(From) To) []To {
	if len(from) == 0 {
		return nil
	}
	to := make([]To, len(from))
	for i, item := range from {
		to[i] = f(item)
	}
	return to
}
