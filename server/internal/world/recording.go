package world

import (
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/frametide/frametide/internal/tape"
	"github.com/frametide/frametide/internal/tape/tapefile"
	"github.com/frametide/frametide/internal/version"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/server/internal/wire"
)

// recording is a world's tape and its file. Its zero value records nothing.
type recording struct {
	tape *tape.Tape
	file *tapefile.Recording
}

// newRecording takes a nil folder too.
func newRecording(folder *tapefile.Folder, world string, codecs []wire.Codec) recording {
	if folder == nil {
		return recording{}
	}
	encodeDetail := func(detail any) []byte {
		for _, codec := range codecs {
			if fields, known := codec.AppendDetail(nil, detail.(kernel.Detail)); known {
				return fields
			}
		}
		return nil
	}
	file := folder.Begin(tapefile.Header{World: world, Build: version.String(), Began: time.Now()})
	return recording{tape.NewRecorder(file, encodeDetail), file}
}

// begin records what a new kernel does not know: the world's config, and its drivers' state.
func (r recording) begin(config wire.WorldConfig, all drivers) {
	r.noteConfig(config)
	for _, d := range all {
		if d.Record != nil && r.tape != nil {
			d.Record(r.tape)
		}
	}
	r.file.Flush() // So that the file is there as soon as the world is.
}

func (r recording) noteConfig(config wire.WorldConfig) {
	r.tape.Note(tape.ConfigNote, func(c *tape.Coder) {
		message, err := proto.Marshal(config.Proto())
		c.Bytes(&message)
		c.Expect(err == nil)
	})
}

// end finishes the file. crash is why the world failed, or nil.
func (r recording) end(crash error) {
	if r.file != nil && crash != nil {
		r.file.Abort("the world failed")
	}
	r.file.Finish()
}
