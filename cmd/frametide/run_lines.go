package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"sync/atomic"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"google.golang.org/protobuf/proto"

	"github.com/frametide/frametide/cmd/frametide/internal/taskfile"
	"github.com/frametide/frametide/internal/fit"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

const (
	// No line is read while mostRunningRoots tasks run, or while the server takes no request.
	mostRunningRoots = 10_000
	mostLineBytes    = 2 << 20
	// ownIDCount is how many ids, after that of the steps, are kept for the roots that have none.
	ownIDCount = 1 << 40
)

// feeder starts the tasks of each line of an input, as it arrives.
type feeder struct {
	*runner
	input io.Reader
	// room is signalled after each response, which may have ended some roots.
	room     chan struct{}
	badLines atomic.Int64

	// Only the goroutine that reads the input uses these.
	limit       fit.Size
	lastOwnID   uint64
	hasBeenFull bool
}

// runLines is run for --lines.
func (r *runner) runLines(ctx context.Context, input io.Reader) error {
	// Any id may be on a line that is still to come, so the command's own begin where nobody can foresee.
	r.stepperID = 1<<62 + rand.Uint64N(1<<62)
	r.ownIDs, r.mayStep = ownIDCount, r.manual
	f := &feeder{runner: r, input: input, room: make(chan struct{}, 1), lastOwnID: r.stepperID}
	err := r.server.converse(ctx, &pb.SessionRequest{Hello: r.hello()}, func(stream sessionStream) (bool, error) {
		feeding, stop := context.WithCancel(ctx)
		defer stop()
		return receiveAll(stream, func(response *pb.SessionResponse) error {
			if welcome := response.GetWelcome(); welcome != nil {
				limits := welcome.GetLimits()
				const receiptBytes = 16 // A session with a grace adds one to each request.
				f.limit = fit.Size{Bytes: int(limits["max-request-bytes"]) - receiptBytes, Messages: int(limits["max-request-messages"])}
				go f.feed(feeding, stream)
			}
			err := r.handle(response)
			select {
			case f.room <- struct{}{}:
			default:
			}
			return err
		})
	})
	err = r.finish(err)
	if bad := f.badLines.Load(); bad > 0 && (err == nil || errors.As(err, new(unsuccessfulError))) {
		return fmt.Errorf("lines that could not be run: %d", bad)
	}
	return err
}

// continuation matches an indented line or an item of a list, but not a comment.
var continuation = regexp.MustCompile(`^([ \t]+[^\s#]|- )`)

// feed sends the input's tasks, and then half-closes. A failure to send ends the stream, and Recv has the reason.
func (f *feeder) feed(ctx context.Context, stream sessionStream) {
	// Windows PowerShell writes UTF-16, or UTF-8 with a byte-order mark.
	reader := bufio.NewReaderSize(transform.NewReader(f.input, unicode.BOMOverride(encoding.Nop.NewDecoder())), mostLineBytes)
	var inBadTask bool
	for number, more := 1, true; more; number++ {
		line, readErr := reader.ReadSlice('\n')
		if ctx.Err() != nil || len(line) > 0 && !f.awaitRoom(ctx) {
			return
		}
		request, err := f.parse(number, line)
		switch {
		case errors.Is(readErr, bufio.ErrBufferFull):
			err = fmt.Errorf("it is over %d MiB", mostLineBytes>>20)
		case readErr != nil && !errors.Is(readErr, io.EOF):
			err = readErr
		case inBadTask && continuation.Match(line):
			// Run alone, a part of a sequence would lose the checks and waits before it.
			err = errors.New("it looks like the rest of the line before; write each task on one line, or leave out --lines")
		}
		for errors.Is(readErr, bufio.ErrBufferFull) {
			_, readErr = reader.ReadSlice('\n')
		}
		more = readErr == nil
		inBadTask = err != nil || inBadTask && request == nil
		if err != nil {
			f.badLines.Add(1)
			report(f.stderr, fmt.Errorf("line %d: %w", number, err))
		} else if request != nil && f.send(stream, number, request) != nil {
			return
		}
	}
	if f.manual {
		for _, id := range f.verdict.runningIDs() {
			_ = stream.Send(&pb.SessionRequest{Tasks: []*pb.TaskSpec{stepUntil(f.stepperID, id)}})
		}
	}
	_ = stream.CloseSend()
}

// awaitRoom reports false if the run ends first.
func (f *feeder) awaitRoom(ctx context.Context) bool {
	for f.verdict.runningCount() >= mostRunningRoots && ctx.Err() == nil {
		if !f.hasBeenFull {
			f.hasBeenFull = true
			fmt.Fprintf(f.stderr, "note: %d tasks are running, so further lines wait until some end\n", mostRunningRoots)
		}
		select {
		case <-f.room:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

// parse returns nil for a line that is blank or a comment.
func (f *feeder) parse(number int, line []byte) (*pb.SessionRequest, error) {
	file, err := taskfile.ReadUnnumbered(bytes.NewReader(line))
	if errors.Is(err, taskfile.ErrNoTask) {
		return nil, nil
	} else if mistake, ok := errors.AsType[*taskfile.Error](err); ok {
		return nil, errors.New(mistake.Problem)
	} else if err != nil {
		return nil, err
	}
	for _, warning := range file.Warnings {
		warn(f.stderr, fmt.Sprintf("line %d: %s", number, warning.Problem))
	}
	for _, task := range file.Tasks {
		if task.GetId() == 0 {
			f.lastOwnID++
			task.Id, task.Name = f.lastOwnID, cmp.Or(task.GetName(), fmt.Sprint("line ", number))
		}
	}
	// The server would end the session, and so every other line's tasks, over a request that is too large.
	request := &pb.SessionRequest{Tasks: file.Tasks}
	encoded, err := proto.Marshal(request)
	if message := request.ProtoReflect().Descriptor(); err == nil && !fit.Of(encoded, message).Within(f.limit) {
		err = fmt.Errorf("it is too large for a request (max-request-bytes, max-request-messages)%s", fit.Advice(encoded, message, f.limit))
	}
	return request, err
}

func (f *feeder) send(stream sessionStream, number int, request *pb.SessionRequest) error {
	for _, task := range request.GetTasks() {
		label := fmt.Sprintf("line %d: task #%d", number, f.shownID(task.GetId()))
		f.verdict.start(task, func(string) string { return label })
		task.Forget = false // Its end makes room, so the command must hear of it.
	}
	return stream.Send(request)
}
