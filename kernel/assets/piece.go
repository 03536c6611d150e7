package assets

import (
	"context"
	"io/fs"
	"math"
	"sync"
	"sync/atomic"

	"github.com/frametide/frametide/kernel"
)

const (
	// pieceBytes lets four pieces, with their headers, fill a window of 1 MiB.
	pieceBytes = 255 << 10
	// A piece of up to smallBytes gets a buffer of its own size, and a larger one a pooled buffer.
	smallBytes = 16 << 10
)

var buffers = sync.Pool{New: func() any { return new([pieceBytes]byte) }}

// piece is one read of a load's file, on a goroutine of its own.
type piece struct {
	load    *load
	account kernel.Account
	stop    context.CancelFunc
	done    chan struct{}
	// holders counts the loop and the reading goroutine. The last to let go frees the buffer, so a
	// cancelled load's memory comes back without a frame.
	holders atomic.Int32

	// The loop looks at these only once done is closed. The account is charged for buffer.
	buffer, data []byte
	info         fs.FileInfo
	problem      *kernel.Problem
}

func startPiece(l *load) *piece {
	ctx, stop := context.WithCancel(context.Background())
	p := &piece{load: l, account: l.owner.of.Account(), stop: stop, done: make(chan struct{})}
	p.holders.Store(2)
	offset, seen := int64(min(l.offset, math.MaxInt64-pieceBytes)), l.info
	go func() {
		p.info, p.data, p.problem = l.file.read(ctx, offset, seen, p.allocate)
		p.letGo()
		close(p.done)
		l.owner.driver.wake(l.owner)
	}()
	return p
}

func (p *piece) allocate(restBytes int64) ([]byte, *kernel.Problem) {
	sizeBytes := pieceBytes
	if restBytes <= smallBytes {
		sizeBytes = int(restBytes)
	}
	if problem := p.account.Reserve(sizeBytes); problem != nil {
		return nil, problem
	}
	if sizeBytes == pieceBytes {
		p.buffer = buffers.Get().(*[pieceBytes]byte)[:]
	} else {
		p.buffer = make([]byte, sizeBytes)
	}
	return p.buffer, nil
}

func (p *piece) isRead() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// discard says that the loop has no more use for the piece. A read that has not begun never does.
func (p *piece) discard() {
	p.stop()
	p.letGo()
}

func (p *piece) letGo() {
	if p.holders.Add(-1) > 0 || p.buffer == nil {
		return
	}
	if len(p.buffer) == pieceBytes {
		buffers.Put((*[pieceBytes]byte)(p.buffer))
	}
	p.account.Release(len(p.buffer))
	p.buffer, p.data = nil, nil
}
