// Package answer lets a script serve methods, with calls and replies as lines of JSON.
// docs/command-line.md has the format.
package answer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/frametide/frametide/cmd/frametide/internal/display"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// The ids of the session's tasks. The serves follow in the order of their methods, and then the replies by their calls.
const (
	rootID = iota + 1
	// readyID ends once the serves are registered, and flushID once the last reply has been taken or refused.
	readyID
	flushID
	firstServeID
)

// Config says what to serve.
type Config struct {
	Methods []string
	// Hold names a variable that is true while the methods are served, or is empty.
	Hold string
	// Cancellations gives the script a line when a call that it has is cancelled.
	Cancellations bool
}

// Script is the two ends of whatever answers the calls.
type Script struct {
	Calls   io.Writer
	Replies io.Reader
}

// Stream is a session with a server.
type Stream interface {
	Send(*pb.SessionRequest) error
	Recv() (*pb.SessionResponse, error)
}

// Tasks returns those of the session's first request. The serves are one tree, so none starts if one is refused.
func (c Config) Tasks() []*pb.TaskSpec {
	var tasks []*pb.TaskSpec
	for i, method := range c.Methods {
		tasks = append(tasks, &pb.TaskSpec{Id: firstServeID + uint64(i), Kind: &pb.TaskSpec_Serve{Serve: &pb.Serve{Method: method}}})
	}
	if c.Hold != "" {
		hold := &pb.SetVariable{Variable: c.Hold, Value: &pb.Value{Kind: &pb.Value_Flag{Flag: true}}}
		tasks = append(tasks, &pb.TaskSpec{Kind: &pb.TaskSpec_Hold{Hold: hold}})
	}
	return []*pb.TaskSpec{{Id: rootID, Kind: &pb.TaskSpec_WhenAll{WhenAll: &pb.WhenAll{Tasks: tasks}}}, marker(readyID)}
}

// marker is a task whose completion says that the server has got that far.
func marker(id uint64) *pb.TaskSpec {
	return &pb.TaskSpec{Id: id, Kind: &pb.TaskSpec_Done{Done: &pb.Value{}}}
}

// Outcome counts what went wrong without ending the session.
type Outcome struct {
	BadReplies, Unanswered int
}

// session is the state of one [Config.Serve]. Only its goroutine touches it.
type session struct {
	Config
	notes  io.Writer
	limits map[string]uint64
	world  string
	calls  *openCalls
	// outgoing has the requests to send. No reply is read while it has any, which bounds it.
	outgoing []*pb.SessionRequest
	// reading says that the serves are registered, and that the script's output has not ended.
	reading, leaving bool
	badReplies       int
}

// Serve passes calls to a script and its replies back, until its output ends. The stream has been
// sent [Config.Tasks], and has given first. Bad replies are reported to notes.
func (c Config) Serve(ctx context.Context, stream Stream, first *pb.SessionResponse, script Script, notes io.Writer) (Outcome, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := &session{Config: c, notes: notes, limits: first.GetWelcome().GetLimits(), world: first.GetWelcome().GetWorld()}
	s.calls = newOpenCalls()
	err := s.hear(first)
	for p := openPipes(ctx, stream, script); err == nil; {
		err = s.await(ctx, p)
	}
	switch {
	case errors.Is(err, io.EOF) && s.leaving:
		err = nil
	case errors.Is(err, io.EOF):
		err = errors.New("the server ended the session")
	}
	return Outcome{BadReplies: s.badReplies, Unanswered: s.calls.count()}, err
}

// await does whichever one thing can be done first. A nil channel leaves its case out.
func (s *session) await(ctx context.Context, p *pipes) error {
	var (
		request  *pb.SessionRequest
		requests chan *pb.SessionRequest
		replies  chan replyLine
		calls    chan string
	)
	if len(s.outgoing) > 0 {
		request, requests = s.outgoing[0], p.requests
	} else if s.reading {
		replies = p.replies
	}
	line := s.calls.nextLine()
	if line != "" && s.reading {
		calls = p.calls
	}
	select {
	case response := <-p.responses:
		return s.hear(response)
	case requests <- request:
		s.outgoing = s.outgoing[1:]
	case calls <- line:
		s.calls.lineGiven()
	case reply, more := <-replies:
		if more {
			s.take(reply)
		} else {
			s.reading = false
			s.submit(marker(flushID))
		}
	case err := <-p.ended:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
	return nil
}

func (s *session) hear(response *pb.SessionResponse) error {
	for _, event := range response.GetEvents() {
		var err error
		if call := event.GetCall(); call != nil {
			err = s.hearCall(call)
		} else if completion := event.GetCompletion(); completion != nil {
			err = s.hearCompletion(completion)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *session) hearCall(call *pb.IncomingCall) error {
	index := call.GetId() - firstServeID
	if index >= uint64(len(s.Methods)) {
		return fmt.Errorf("the server sent a call for task #%d, which is no serve", call.GetId())
	}
	line, err := formatCall(s.Methods[index], call)
	switch {
	case err != nil:
		return err
	case !call.GetCancelled():
		s.calls.add(call.GetCall(), line)
	case s.Cancellations:
		s.calls.cancel(call.GetCall(), line)
	default:
		s.calls.cancel(call.GetCall(), "")
	}
	return nil
}

func (s *session) hearCompletion(c *pb.Completion) error {
	switch id := c.GetId(); {
	case id == rootID && !s.leaving:
		return errors.New("serving " + display.Completion(c))
	case id == readyID:
		s.reading = true
		fmt.Fprintf(s.notes, "serving %s in world %s\n", display.Escape(strings.Join(s.Methods, ", ")), display.Quote(s.world))
	case id == flushID:
		s.leaving = true
		s.outgoing = append(s.outgoing, &pb.SessionRequest{Leave: true})
	case id > s.replyID(0) && c.GetOutcome() == pb.Outcome_OUTCOME_FAILED && c.GetReason() != pb.Reason_REASON_NOT_FOUND:
		call := id - s.replyID(0)
		s.report(fmt.Sprint("the reply to call ", call), c.GetMessage())
		s.fail(call, c.GetMessage())
	}
	return nil
}

func (s *session) replyID(call uint64) uint64 { return firstServeID + uint64(len(s.Methods)) + call }

// take sends a line's reply. If the line is bad, its caller is told so, and does not wait in vain.
func (s *session) take(line replyLine) {
	call, problem := line.reply.GetCall(), line.problem
	closed := s.calls.answer(call)
	if failure, ok := line.reply.GetResult().(*pb.Reply_Error); ok {
		failure.Error = s.clip(failure.Error)
	}
	task := &pb.TaskSpec{Id: s.replyID(call), Forget: true, Kind: &pb.TaskSpec_Reply{Reply: line.reply}}
	// The server refuses a large value by itself, but ends the session over a request that is too large.
	if limit := s.limits["max-request-bytes"]; problem == nil && uint64(proto.Size(requestOf(task))) > limit {
		problem = fmt.Errorf("it is too large; the limit is %d bytes (max-request-bytes)", limit)
	}
	where := fmt.Sprint("reply line ", line.number)
	switch {
	case problem != nil && closed == nil:
		s.report(fmt.Sprint(where, ", for call ", call), problem.Error())
		s.fail(call, problem.Error())
	case problem != nil:
		s.report(where, problem.Error())
	case closed == nil:
		s.submit(task)
	case !errors.Is(closed, errTooLate):
		s.report(where, closed.Error())
	}
}

func (s *session) report(where, problem string) {
	s.badReplies++
	fmt.Fprintf(s.notes, "frametide: %s: %s\n", where, display.Message(problem))
}

// fail answers a call whose reply cannot be sent. The task has no id, so its own failure leads to nothing more.
func (s *session) fail(call uint64, problem string) {
	reply := &pb.Reply{Call: call, Result: &pb.Reply_Error{Error: s.clip("the script's reply is bad: " + problem)}}
	s.submit(&pb.TaskSpec{Forget: true, Kind: &pb.TaskSpec_Reply{Reply: reply}})
}

// clip cuts a message to what the server takes.
func (s *session) clip(message string) string {
	limit := min(s.limits["max-value-bytes"], s.limits["max-request-bytes"]/2)
	return strings.ToValidUTF8(message[:min(uint64(len(message)), limit)], "")
}

func (s *session) submit(task *pb.TaskSpec) { s.outgoing = append(s.outgoing, requestOf(task)) }

func requestOf(task *pb.TaskSpec) *pb.SessionRequest {
	return &pb.SessionRequest{Tasks: []*pb.TaskSpec{task}}
}
