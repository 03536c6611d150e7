package assets

import (
	"container/list"
	"fmt"
	"io/fs"
	"strings"

	"github.com/frametide/frametide/kernel"
)

// load is a running load_asset.
type load struct {
	request // whose offset moves on with each piece
	job     kernel.Job
	owner   *owner
	queued  *list.Element // its latest place in owner.waiting
	info    fs.FileInfo   // nil until the first piece has been read
	problem *kernel.Problem
	changed bool // it is in Driver.changed
}

// take sends a piece's bytes, or notes why the load fails.
func (l *load) take(p *piece) {
	l.info, l.problem = p.info, p.problem
	switch {
	case p.problem != nil:
	case l.offset > uint64(p.info.Size()):
		l.info, l.problem = nil, &kernel.Problem{Reason: kernel.ReasonInvalid, Field: "offset",
			Message: fmt.Sprintf("is %d, past the end of %.200q, which has %d bytes", l.offset, l.file.path, p.info.Size())}
	case len(p.data) > 0:
		l.job.Emit(&Data{ID: l.job.ID(), Offset: l.offset, Bytes: p.data})
		l.offset += uint64(len(p.data))
	}
}

func (l *load) finished() bool { return l.problem != nil || l.offset == uint64(l.info.Size()) }

// report sends the load's progress, and ends its job if it has finished.
func (l *load) report() {
	l.changed = false
	if l.problem != nil {
		l.job.Fail(l.problem.Reason, within(l.problem).Field+": "+l.problem.Message)
		return
	}
	l.job.Progress(kernel.Progress{Done: l.offset, Total: uint64(l.info.Size())})
	if l.finished() {
		l.job.Succeed(kernel.Number(float64(l.offset)), nil)
	}
}

// within returns a copy of a problem whose field is named from the task down.
func within(p *kernel.Problem) *kernel.Problem {
	named := *p
	named.Field = strings.TrimSuffix("load_asset."+p.Field, ".")
	return &named
}
