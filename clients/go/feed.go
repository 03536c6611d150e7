package frametide

import (
	"slices"

	"google.golang.org/protobuf/proto"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

const (
	// messageBytes is roughly what an event's or a variable's structs take on
	// the heap, beyond their encoded size.
	messageBytes = 256
	// progressBacklog is how many unread reports are kept before they are thinned.
	progressBacklog = 1024
)

// A delivery is an event that waits to be read.
type delivery struct {
	event    *pb.TaskEvent
	signal   *pb.Signal // which of the event's
	name     string     // of its task
	path     string     // of its asset
	index    int        // of its task, in a WhenEach
	sequence uint64     // of its response, if it is bulk
	bytes    int
}

// A feed is a bounded queue of deliveries, guarded by Session.mu.
type feed struct {
	items      []delivery
	bytes      int
	overflowed bool
	thinned    int // how many items were left by the last thinning
	readers    int // loops that the server waits for
	changed    signal
}

// push adds d, or gives up on the feed for good if it holds more than
// limitBytes: a reader must never see a gap.
func (f *feed) push(d delivery, limitBytes int) {
	switch {
	case f.overflowed:
	case f.bytes > limitBytes:
		f.items, f.bytes, f.overflowed = nil, 0, true
	default:
		d.bytes = proto.Size(d.event) + messageBytes*(1+len(d.event.GetChanges().GetVariables()))
		f.add(d)
	}
	f.changed.broadcast()
}

func (f *feed) add(d delivery) {
	f.items = append(f.items, d)
	f.bytes += d.bytes
}

// pushLatest adds a progress report. A report supersedes the earlier ones of
// its task, so a full feed keeps only the latest of each.
func (f *feed) pushLatest(d delivery) {
	f.items = append(f.items, d)
	if len(f.items) > progressBacklog+f.thinned {
		latest := make(map[uint64]*pb.TaskEvent)
		for _, d := range f.items {
			latest[d.event.GetProgress().GetId()] = d.event
		}
		f.items = slices.DeleteFunc(f.items, func(d delivery) bool {
			return latest[d.event.GetProgress().GetId()] != d.event
		})
		f.thinned = len(f.items)
	}
	f.changed.broadcast()
}

func (f *feed) pop() delivery {
	d := f.items[0]
	f.items[0] = delivery{}
	f.items = f.items[1:]
	f.bytes -= d.bytes
	return d
}

// feeds holds what the tasks of one tree have delivered.
type feeds struct {
	progress, changes, chunks, assets, each, signals feed

	partial map[uint64][]*pb.Variable // by watch: changes that go on in its next event
	pieces  map[uint64]*pb.Chunk      // by load or view: a chunk whose mesh goes on
}

// openFeeds makes the feeds on first use, since most tasks deliver nothing.
// The caller holds session.mu.
func (h *Handle) openFeeds() *feeds {
	if h.feeds == nil {
		h.feeds = &feeds{}
	}
	return h.feeds
}

func (f *feeds) wake() {
	for _, feed := range []*feed{&f.progress, &f.changes, &f.chunks, &f.assets, &f.each, &f.signals} {
		feed.changed.broadcast()
	}
}

// join reports whether c is the last piece of a set of changes, and if so
// puts the earlier pieces in it.
func (f *feeds) join(c *pb.Changes) bool {
	if earlier, ok := f.partial[c.Id]; ok {
		earlier = append(earlier, c.Variables...)
		c.Variables = earlier
		delete(f.partial, c.Id)
	}
	if c.More {
		if f.partial == nil {
			f.partial = make(map[uint64][]*pb.Variable)
		}
		f.partial[c.Id] = c.Variables
	}
	return !c.More
}

// assemble returns the chunk of which c is the last piece, or nil if its mesh
// goes on.
func (f *feeds) assemble(c *pb.Chunk) *pb.Chunk {
	if first, ok := f.pieces[c.Id]; ok {
		first.Mesh = append(first.Mesh, c.Mesh...)
		first.More, first.Continued = c.More, c.Continued
		c = first
		delete(f.pieces, c.Id)
	}
	if !c.Continued {
		return c
	}
	if f.pieces == nil {
		f.pieces = make(map[uint64]*pb.Chunk)
	}
	f.pieces[c.Id] = c
	return nil
}
