package tapefile

import (
	"strings"
	"sync"
	"time"

	"github.com/frametide/frametide/internal/tape"
)

const (
	// flushAfter is how long entries wait for more, unless they are flushBytes already.
	flushAfter = 500 * time.Millisecond
	flushBytes = 256 << 10
	// mostUnwrittenBytes is how far the disk may fall behind all recordings together. Beyond it, those end
	// that have more than their ownBytes waiting. At twice as much all end, and none begins.
	mostUnwrittenBytes = 64 << 20
	ownBytes           = 64 << 10
	// writerBytes is counted for a recording that has ended until its file is closed, which bounds their number.
	writerBytes = 16 << 10

	mostReasonBytes = 256
	// endBytes is room for any end block.
	endBytes = mostReasonBytes + 64
)

// Recording is the tape.Sink of one file. A goroutine of its own compresses and writes, so no method waits for a disk.
type Recording struct {
	folder *Folder
	header Header
	// wakes tells the writer that entries have begun to wait, and hurries that it should not wait for more.
	wakes, hurries chan struct{}

	mu      sync.Mutex
	entries []byte
	check   tape.Check
	// unwrittenBytes counts entries, and those that the writer has taken.
	unwrittenBytes int
	ended          bool
	// reason says why it has ended before its world, or is empty.
	reason string
}

// Begin starts a recording, whose file is made with its first entries. The caller must call Finish.
func (f *Folder) Begin(header Header) *Recording {
	r := &Recording{folder: f, header: header, wakes: make(chan struct{}, 1), hurries: make(chan struct{}, 1)}
	if r.tooFarBehind(0) {
		r.ended = true
		r.cutShort(diskTooSlow)
		return r
	}
	f.Running.Add(1)
	f.writers.Go(r.run)
	return r
}

const diskTooSlow = "the disk is too slow"

// tooFarBehind reports whether there is no room for this many more bytes to wait for the disk.
func (r *Recording) tooFarBehind(sizeBytes int) bool {
	total := r.folder.unwrittenBytes.Load() + int64(sizeBytes)
	return total > mostUnwrittenBytes && r.unwrittenBytes > ownBytes || total > 2*mostUnwrittenBytes ||
		len(r.entries)+sizeBytes > tape.MostEntryBytes
}

func signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

// Write implements tape.Sink.
func (r *Recording) Write(entries []byte, check tape.Check) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended {
		return false
	}
	size := len(entries)
	if r.tooFarBehind(size) {
		r.end(diskTooSlow)
		return false
	}
	if len(r.entries) == 0 && size > 0 {
		signal(r.wakes)
	}
	r.entries, r.check = append(r.entries, entries...), check
	r.count(size)
	if len(r.entries) >= flushBytes {
		signal(r.hurries)
	}
	return true
}

func (r *Recording) count(unwrittenBytes int) {
	r.unwrittenBytes += unwrittenBytes
	r.folder.unwrittenBytes.Add(int64(unwrittenBytes))
}

// Flush has the writer take what there is now, and not after its usual wait. It takes a nil Recording too.
func (r *Recording) Flush() {
	if r != nil {
		signal(r.hurries)
	}
}

// Abort implements tape.Sink.
func (r *Recording) Abort(reason string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.end(reason)
}

// Finish ends the recording of a world that has closed. It takes a nil Recording too.
func (r *Recording) Finish() {
	if r != nil {
		r.Abort("")
	}
}

// end warns at once, since the writer may be stuck.
func (r *Recording) end(reason string) {
	if !r.ended {
		r.ended = true
		r.count(writerBytes)
		r.folder.Running.Add(-1)
		signal(r.wakes)
		signal(r.hurries)
		r.cutShort(reason)
	}
}

func (r *Recording) cutShort(reason string) {
	if reason != "" && r.reason == "" {
		r.reason = strings.ToValidUTF8(reason[:min(len(reason), mostReasonBytes)], "")
		r.folder.CutShort.Add(1)
		r.folder.config.Logger.Warn("a recording has ended early, and its world goes on", "world", r.header.World, "reason", reason)
	}
}

// take swaps the entries that wait for an empty buffer.
func (r *Recording) take(empty []byte) (entries []byte, check tape.Check, ended bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	entries, r.entries = r.entries, empty
	return entries, r.check, r.ended
}

// written notes that the writer is done with some entries. It returns why the recording was cut short, if it was.
func (r *Recording) written(sizeBytes int, err error) (reason string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.count(-sizeBytes)
	if err != nil {
		r.cutShort(err.Error())
		r.end("")
	}
	return r.reason
}

// run is the writer.
func (r *Recording) run() {
	var (
		out     = output{folder: r.folder, header: r.header}
		entries []byte
		check   tape.Check
		reason  string
		err     error
	)
	for ended := false; !ended; {
		<-r.wakes
		select {
		case <-r.hurries:
		case <-time.After(flushAfter):
		}
		entries, check, ended = r.take(reusable(entries))
		if len(entries) > 0 && err == nil {
			err = r.folder.inLane(func() error { return out.write(entriesBlock, check.Append(entries), endBytes) })
		}
		reason = r.written(len(entries), err)
	}
	r.written(writerBytes, r.folder.inLane(func() error { return out.close(reason) }))
}

// reusable empties a buffer, unless a burst has made it large.
func reusable(buffer []byte) []byte {
	if cap(buffer) > 4*len(buffer)+ownBytes || cap(buffer) > 2*flushBytes {
		return nil
	}
	return buffer[:0]
}
