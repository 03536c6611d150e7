// Package assets is the kernel.Driver that streams files from a folder, as awaitable loads.
// docs/content.md has the rules.
//
// A manual world delivers a fixed number of pieces in each frame. A real-time world does not wait
// for frames, which would hold a load to one window a frame: the driver is a kernel.Tender, and
// also delivers between them.
package assets

import (
	"container/list"
	"fmt"
	"sync"

	"github.com/frametide/frametide/kernel"
)

const (
	piecesPerManualFrame = 16
	// pollsAtOnce is how many owners with a full window one real-time delivery tries again, since
	// nothing says whose window has opened. The others come first in the next delivery.
	pollsAtOnce = 256
)

// Data is the body of an event that delivers a piece of a file. Its bytes are reused after
// OnEvent returns.
type Data struct {
	ID     uint64
	Offset uint64
	Bytes  []byte
}

func (d *Data) String() string {
	return fmt.Sprintf("#%d %d bytes at %d", d.ID, len(d.Bytes), d.Offset)
}

// Config describes a Driver.
type Config struct {
	// Folder may be nil, and then every load fails with a message that says so.
	Folder *Folder
	// Manual must be that of the kernel's world.
	Manual bool
	// Wake is not needed, since the driver also calls kernel.Config.Wake. If set, it is called from
	// another goroutine when Deliver has something new to do. It must not block.
	Wake func()
}

// Driver is the kernel.Driver of one world's asset loads.
type Driver struct {
	config Config
	loop   kernel.Loop
	// closing says that Loop.Await has refused to wait.
	closing bool
	loads   map[kernel.Job]*load
	owners  map[*kernel.Owner]*owner
	// polled are the owners to visit although none of their reads has ended: in a real-time world
	// those with a full window, and in a manual world all that have bytes to come.
	polled list.List
	// changed are the loads that have something to report in the next frame.
	changed []*load

	// mu guards woken: the owners for which a read has ended since they were last visited.
	mu    sync.Mutex
	woken []*owner
}

// NewDriver makes a driver. It needs no closing.
func NewDriver(config Config) *Driver {
	return &Driver{config: config, loads: map[kernel.Job]*load{}, owners: map[*kernel.Owner]*owner{}}
}

type request struct {
	file   File
	offset uint64
}

func (request) Kind() string           { return "load_asset" }
func (request) NeedsID() kernel.IDRule { return kernel.IDBelowRoot }

// Load delivers a file from an offset on, and results in the file's whole size. Any goroutine
// may call it.
func (d *Driver) Load(path string, offset uint64) kernel.Task {
	return kernel.Drive(d, request{d.config.Folder.File(path), offset})
}

// Check implements kernel.Driver.
func (d *Driver) Check(_ *kernel.Owner, r kernel.Request) *kernel.Problem {
	ours, ok := r.(request)
	if !ok {
		return &kernel.Problem{Reason: kernel.ReasonInvalid, Field: r.Kind(), Message: "is not a task of the asset driver"}
	}
	// The lack of a folder is no fault of the tree, so a fallback can catch it.
	if problem := ours.file.Check(); problem != nil && problem.Reason == kernel.ReasonInvalid {
		return within(problem)
	}
	return nil
}

// Start implements kernel.Driver.
func (d *Driver) Start(job kernel.Job, r kernel.Request) *kernel.Problem {
	l := &load{request: r.(request), job: job, owner: d.owners[job.Owner()]}
	if problem := l.file.Check(); problem != nil {
		return within(problem)
	}
	if l.owner == nil {
		l.owner = &owner{driver: d, of: job.Owner()}
		d.owners[job.Owner()] = l.owner
	}
	d.loads[job] = l
	l.owner.enqueue(l)
	d.refile(l.owner)
	return nil
}

// Cancel implements kernel.Driver.
func (d *Driver) Cancel(job kernel.Job) {
	l := d.loads[job]
	delete(d.loads, job)
	l.owner.cancel(l)
	d.refile(l.owner)
}

// WaitingFor implements kernel.Driver.
func (d *Driver) WaitingFor(job kernel.Job) string {
	l := d.loads[job]
	if l.info == nil {
		return fmt.Sprintf("the start of %.64q", l.file.path)
	}
	return fmt.Sprintf("%d of the %d bytes of %.64q", uint64(l.info.Size())-l.offset, l.info.Size(), l.file.path)
}

// Attach implements kernel.Tender.
func (d *Driver) Attach(loop kernel.Loop) { d.loop = loop }

// Tend implements kernel.Tender. In a real-time world it sends the pieces that are read, as far as
// their owners have room.
func (d *Driver) Tend() {
	for _, o := range d.takeWoken() {
		if !d.config.Manual {
			o.deliver(piecesAhead)
		}
		d.refile(o)
	}
	if !d.config.Manual {
		d.poll(pollsAtOnce, piecesAhead)
	}
}

// Deliver is Tend. It is not needed, since kernel.World.Tend calls that.
func (d *Driver) Deliver() { d.Tend() }

// Pump implements kernel.Driver.
func (d *Driver) Pump() (busy bool) {
	d.Tend()
	if d.config.Manual {
		d.poll(d.polled.Len(), piecesPerManualFrame)
	}
	for _, l := range d.changed {
		l.report()
		if l.finished() {
			delete(d.loads, l.job)
		}
	}
	clear(d.changed)
	d.changed = d.changed[:0]
	return len(d.loads) > 0
}

// poll delivers to the first of the polled owners, and moves them to the back.
func (d *Driver) poll(owners, piecesEach int) {
	for range min(owners, d.polled.Len()) {
		o := d.polled.Front().Value.(*owner)
		d.polled.MoveToBack(o.polled)
		o.deliver(piecesEach)
		d.refile(o)
	}
}

// refile follows any change to an owner. It starts the reads that the owner has room for, and
// keeps the owner in polled and in owners only for as long as it needs to be.
func (d *Driver) refile(o *owner) {
	o.readAhead()
	switch poll := o.hasLoads() && (d.config.Manual || o.windowFull); {
	case poll && o.polled == nil:
		o.polled = d.polled.PushBack(o)
	case !poll && o.polled != nil:
		d.polled.Remove(o.polled)
		o.polled = nil
	}
	if o.idle() && d.owners[o.of] == o {
		delete(d.owners, o.of)
	}
}

// awaitRead reports whether a piece has been read. In a manual world it waits for the disk, so that
// frames are the same on any machine.
func (d *Driver) awaitRead(p *piece) bool {
	if d.config.Manual && !d.closing && !p.isRead() {
		d.closing = !d.loop.Await(p.done)
	}
	return p.isRead()
}

func (d *Driver) noteChanged(l *load) {
	if !l.changed {
		l.changed, d.changed = true, append(d.changed, l)
	}
}

// wake says that one of an owner's reads has ended. Any goroutine may call it.
func (d *Driver) wake(o *owner) {
	d.mu.Lock()
	if !o.woken {
		o.woken, d.woken = true, append(d.woken, o)
	}
	d.mu.Unlock()
	d.loop.Wake()
	if d.config.Wake != nil {
		d.config.Wake()
	}
}

func (d *Driver) takeWoken() (woken []*owner) {
	d.mu.Lock()
	defer d.mu.Unlock()
	woken, d.woken = d.woken, nil
	for _, o := range woken {
		o.woken = false
	}
	return woken
}

// Path lets a kernel.Inject pick the load.
func (r request) Path() string { return r.file.path }
