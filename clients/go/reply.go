package frametide

import (
	"errors"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/frametide/frametide/internal/govalue"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// Replies are forgotten roots, so the server reports only those that fail, by
// their name. That of a value ends in its call's number, since that call still
// needs an answer if the server refuses the value.
//
// Like cancellations, replies never wait for room in the outbox: there are at
// most two for each call that the server has delivered. All that is in this file
// needs Session.mu.
const (
	valueReplyName = "Serve reply "
	errorReplyName = "Serve error"
)

// replyOverheadBytes covers all of a reply but its message.
const replyOverheadBytes = 64

func (s *Session) replyValue(call uint64, value *pb.Value) {
	reply := &pb.Reply{Call: call}
	if value != nil {
		reply.Result = &pb.Reply_Value{Value: value}
	}
	err := s.reply(valueReplyName+strconv.FormatUint(call, 10), reply)
	if refused, ok := errors.AsType[*TaskError](err); ok {
		s.replyError(call, unsendable(refused.Message))
	} else if err != nil {
		s.replyError(call, unsendable(err.Error()))
	}
}

func (s *Session) replyError(call uint64, failure error) {
	room := max(min(s.limits.valueBytes, s.limits.requestBytes-envelopeBytes-replyOverheadBytes), 0)
	message := &pb.Reply_Error{Error: govalue.Message(failure.Error(), room)}
	_ = s.reply(errorReplyName, &pb.Reply{Call: call, Result: message}) // The message is valid, and fits.
}

func (s *Session) reply(name string, reply *pb.Reply) error {
	spec := &pb.TaskSpec{Name: name, Forget: true, Kind: &pb.TaskSpec_Reply{Reply: reply}}
	root := submission{spec: spec, size: proto.Size(spec)}
	err := s.limits.checkSize(root)
	if err != nil || s.err != nil {
		return err
	}
	return s.enqueue(root)
}

func unsendable(why string) error {
	return errors.New("the handler's result cannot be sent: " + why)
}

// mendReply reports whether a forgotten task that did not succeed was a reply
// that needs no log: one that crossed its call's end on the wire, or one whose
// value the server refused, for which it sends an error instead.
func (s *Session) mendReply(c *pb.Completion) bool {
	number, isValue := strings.CutPrefix(c.GetName(), valueReplyName)
	call, err := strconv.ParseUint(number, 10, 64)
	isValue = isValue && err == nil
	if c.GetReason() == pb.Reason_REASON_NOT_FOUND {
		return isValue || c.GetName() == errorReplyName
	}
	if isValue {
		s.replyError(call, unsendable(c.GetMessage()))
		s.activity.Touch()
	}
	return isValue
}
