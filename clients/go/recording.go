package frametide

import (
	"math"

	"google.golang.org/grpc/codes"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// LastFrame stands for the last frame of a recording.
const LastFrame uint64 = math.MaxUint64

// WithFromRecording is [WithFrom] with a recorded world as the source, as it was at
// the end of a frame or of the [LastFrame]. The recording is the content of a file
// that `frametide serve --record` wrote, and must fit in the server's max-request-bytes:
// `frametide replay --save` cuts a frame out of a larger one.
func WithFromRecording(recording []byte, frame uint64) Option {
	source := &pb.RecordedFrame{Recording: recording}
	if frame != LastFrame {
		source.Frame = &frame
	}
	return func(o *options) { o.hello.FromRecording = source }
}

// knowsRecordings is false for a server that ignores Hello.from_recording, and so makes an empty world.
func knowsRecordings(welcome *pb.Welcome) bool {
	_, ok := welcome.GetLimits()["max-record-file-bytes"]
	return ok
}

func tooOldForRecordings() error {
	return &SessionError{Reason: ErrWorldState, Code: codes.FailedPrecondition, Message: "the server is too old to start a world from a recording; upgrade it"}
}
