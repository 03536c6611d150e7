package inspector

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/server/internal/world"
)

const tasksPerPage = 100

type task struct {
	Serial       uint64 `json:"serial"`
	Parent       uint64 `json:"parent"`
	Depth        int    `json:"depth"`
	ID           uint64 `json:"id,string"`
	Name         string `json:"name"`
	Scope        string `json:"scope"`
	Kind         string `json:"kind"`
	StartedFrame uint64 `json:"startedFrame"`
	WaitingFor   string `json:"waitingFor"`
	MoreSiblings bool   `json:"moreSiblings"`
	Key          string `json:"key"`
	Saved        bool   `json:"saved"`
	// Callee is the owner that a call has gone to, or 0.
	Callee     uint64 `json:"callee"`
	CalleeName string `json:"calleeName"`
}

func taskOf(t kernel.RunningTask) task {
	return task{
		Serial: t.Serial, Parent: t.Parent, Depth: t.Depth, ID: t.ID, Name: clip(t.Name), Scope: clip(t.Scope), Kind: t.Kind,
		StartedFrame: t.StartedFrame, WaitingFor: t.WaitingFor, MoreSiblings: t.MoreSiblings, Callee: t.Callee,
		Key: clip(t.Key), Saved: t.Saved,
	}
}

// tasksRequest asks for a page of the tasks that pass all its filters, in start order.
type tasksRequest struct {
	target
	// Text is a part of a task's name, kind, scope, key or wait, in any case, or its id.
	Text  string  `json:"text"`
	Owner *uint64 `json:"owner"`
	// Parent, unless 0, is the serial of the task just above.
	Parent      uint64 `json:"parent"`
	NewestFirst bool   `json:"newestFirst"`
	// After, unless 0, is the serial of the last task of the page before.
	After uint64 `json:"after"`
}

type taskPage struct {
	Tasks []foundTask `json:"tasks"`
	// Matching counts the tasks of all pages, and Before those of earlier ones.
	Matching int `json:"matching"`
	Before   int `json:"before"`
	// Progress is the share of the world that has been searched.
	Progress float64 `json:"progress"`
}

type foundTask struct {
	task
	Owner     uint64 `json:"owner"`
	OwnerName string `json:"ownerName"`
	// ParentName is the name of the task above, or else its kind.
	ParentName string `json:"parentName"`
	// Frame is the world's, when the task was seen.
	Frame uint64 `json:"frame"`
}

func (s service) tasks(ctx context.Context, r tasksRequest, report func(taskPage)) (taskPage, error) {
	w, err := s.find(r.target)
	if err != nil {
		return taskPage{}, err
	}
	searcher := newTaskSearcher(r)
	err = search(ctx, w, searcher, func() { report(searcher.page()) })
	if err != nil {
		return taskPage{}, err
	}
	return searcher.page(), nil
}

// taskSearcher keeps the best page so far. It reads the whole pool for each page, since no list of
// tasks holds still between two looks.
type taskSearcher struct {
	request tasksRequest
	pattern pattern
	// escaped is the pattern with Go's escapes, since a task's WaitingFor quotes the names in it.
	escaped pattern
	// kernel is the one that scan reads, and frame its frame in the latest look.
	kernel *kernel.World
	scan   *kernel.TaskScan
	frame  uint64

	hits             []hit
	matching, before int
}

// A hit is described only at the end of its look, since most are pushed off the page before that.
type hit struct {
	serial    uint64
	scanned   kernel.ScannedTask
	described *foundTask
}

func newTaskSearcher(r tasksRequest) *taskSearcher {
	quoted := strconv.Quote(strings.TrimSpace(r.Text))
	return &taskSearcher{request: r, pattern: patternOf(r.Text, "task"), escaped: patternOf(quoted[1:len(quoted)-1], "task")}
}

func (s *taskSearcher) readBatch(sight world.Sight) (done bool) {
	// A replay that goes back replaces its kernel, and the old one must not be read again.
	if s.kernel != sight.Kernel {
		s.kernel, s.scan = sight.Kernel, sight.Kernel.ScanTasks()
		s.hits, s.matching, s.before = nil, 0, 0
	}
	s.frame = sight.Kernel.Now().Frame
	for t := range s.scan.Next(batchSize) {
		if s.matches(t) {
			s.add(t)
		}
	}
	return s.scan.Progress() == 1
}

func (s *taskSearcher) matches(t kernel.ScannedTask) bool {
	if owner := s.request.Owner; owner != nil && t.Owner().ID() != *owner {
		return false
	}
	if s.request.Parent != 0 {
		if parent, ok := t.Parent(); !ok || parent.Serial() != s.request.Parent {
			return false
		}
	}
	if s.pattern.text == "" {
		return true
	}
	d := t.Describe()
	return d.ID != 0 && s.pattern.names(d.ID) || s.pattern.isIn(d.Name, d.Kind, d.Scope, d.Key, d.WaitingFor) ||
		s.escaped != s.pattern && s.escaped.isIn(d.WaitingFor)
}

func (s *taskSearcher) compare(a, b uint64) int {
	if s.request.NewestFirst {
		return cmp.Compare(b, a)
	}
	return cmp.Compare(a, b)
}

func (s *taskSearcher) add(t kernel.ScannedTask) {
	serial := t.Serial()
	s.matching++
	switch {
	case s.request.After != 0 && s.compare(serial, s.request.After) <= 0:
		s.before++
	case len(s.hits) < tasksPerPage || s.compare(serial, s.hits[tasksPerPage-1].serial) < 0:
		place, _ := slices.BinarySearchFunc(s.hits, serial, func(h hit, serial uint64) int { return s.compare(h.serial, serial) })
		s.hits = slices.Insert(s.hits[:min(len(s.hits), tasksPerPage-1)], place, hit{serial: serial, scanned: t})
	}
}

func (s *taskSearcher) endLook() {
	for i, h := range s.hits {
		if h.described != nil {
			continue
		}
		owner := h.scanned.Owner()
		found := &foundTask{task: taskOf(h.scanned.Describe()), Owner: owner.ID(), OwnerName: clip(owner.Name()), Frame: s.frame}
		if parent, ok := h.scanned.Parent(); ok {
			above := parent.Describe()
			found.ParentName = clip(cmp.Or(above.Name, above.Kind))
		}
		s.hits[i] = hit{serial: h.serial, described: found}
	}
}

func (s *taskSearcher) page() taskPage {
	page := taskPage{Tasks: make([]foundTask, len(s.hits)), Matching: s.matching, Before: s.before}
	if s.scan != nil {
		page.Progress = s.scan.Progress()
	}
	for i, h := range s.hits {
		page.Tasks[i] = *h.described
	}
	return page
}
