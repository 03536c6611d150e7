package game

import (
	"errors"
	"io"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/frametide/frametide/internal/errorinfo"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// The numbers of the fields that players look at.
const (
	responseWelcome = 1
	responseEvents  = 2
	responseEnd     = 5

	eventCompletion = 3
	eventChunk      = 5
	eventChanges    = 7

	changesVariables = 2
	changesMore      = 3
)

// A summary is what a player needs of one response.
type summary struct {
	welcome     bool
	completions []*pb.Completion
	received
}

// summarize reads a response without decoding its variables and chunks. For the message that ends a
// WebSocket it returns the error that gRPC would.
func summarize(response []byte) (s summary, err error) {
	s.bytes = int64(len(response))
	err = eachField(response, func(number protowire.Number, value []byte) error {
		switch number {
		case responseWelcome:
			s.welcome = true
		case responseEvents:
			return eachField(value, s.addEvent)
		case responseEnd:
			end := new(pb.SessionEnd)
			if err := proto.Unmarshal(value, end); err != nil {
				return err
			}
			return errorOf(end)
		}
		return nil
	})
	return s, err
}

func (s *summary) addEvent(kind protowire.Number, value []byte) error {
	switch kind {
	case eventChunk:
		s.places++
	case eventCompletion:
		completion := new(pb.Completion)
		s.completions = append(s.completions, completion)
		return proto.Unmarshal(value, completion)
	case eventChanges:
		s.updates++
		return eachField(value, func(number protowire.Number, _ []byte) error {
			switch number {
			case changesVariables:
				s.positions++
			case changesMore: // Only the last part of a delivery counts.
				s.updates--
			}
			return nil
		})
	}
	return nil
}

// eachField visits a message's fields. A value is nil unless it is bytes or a message.
func eachField(message []byte, visit func(number protowire.Number, value []byte) error) error {
	for len(message) > 0 {
		number, kind, tagSize := protowire.ConsumeTag(message)
		if tagSize < 0 {
			return errMalformed
		}
		var value []byte
		var size int
		if kind == protowire.BytesType {
			value, size = protowire.ConsumeBytes(message[tagSize:])
		} else {
			size = protowire.ConsumeFieldValue(number, kind, message[tagSize:])
		}
		if size < 0 {
			return errMalformed
		}
		if err := visit(number, value); err != nil {
			return err
		}
		message = message[tagSize+size:]
	}
	return nil
}

var errMalformed = errors.New("the server sent a malformed response")

func errorOf(end *pb.SessionEnd) error {
	if end.GetCode() == 0 {
		return io.EOF
	}
	ending, err := status.New(codes.Code(end.GetCode()), end.GetMessage()).WithDetails(
		&errdetails.ErrorInfo{Domain: errorinfo.Domain, Reason: end.GetReason(), Metadata: end.GetMetadata()})
	if err != nil {
		return err
	}
	return ending.Err()
}

func send(stream Stream, request *pb.SessionRequest) {
	encoded, _ := proto.Marshal(request) // Only text that is not UTF-8 would fail.
	stream.Send(encoded)
}
