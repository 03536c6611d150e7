package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/frametide/frametide/cmd/frametide/internal/display"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

// frameOptions are the flags of replay that stop at one frame, to serve or save it.
type frameOptions struct {
	until  uint64
	serves bool
	server serveOptions
	saveTo string
}

func (o *frameOptions) addFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.Uint64Var(&o.until, "until", 0, "stop at the end of this `frame` (default the last)")
	flags.BoolVar(&o.serves, "serve", false, "print nothing, but serve the world at that frame: the inspector steps through it, and other worlds can be made from it")
	flags.StringVar(&o.server.listen, "listen", defaultAddress, "with --serve, the loopback `address` for gRPC")
	flags.StringVar(&o.server.http, "http", defaultHTTPAddress, "with --serve, the loopback `address` of the inspector")
	flags.StringVar(&o.saveTo, "save", "", "print nothing, but write a small recording of that frame alone to this `file`, for a test to start from; - is standard output")
	command.MarkFlagsMutuallyExclusive("until", "frames")
}

// check refuses the flags that would do nothing.
func (o *frameOptions) check(command *cobra.Command) error {
	given := command.Flags().Changed
	switch {
	case given("save") && o.saveTo == "":
		return errors.New("--save needs a file's name, or - for standard output")
	case o.serves && given("save"):
		return errors.New("give only one of --serve and --save")
	case !o.serves && (given("listen") || given("http")):
		return errors.New("--listen and --http are for --serve")
	}
	for _, filter := range []string{"owner", "frames", "variable", "json"} {
		if given(filter) && (o.serves || given("save")) {
			return fmt.Errorf("--%s is for printing, and --serve and --save print no events; choose their frame with --until", filter)
		}
	}
	return nil
}

// givenFrame returns nil unless a flag has set the frame.
func givenFrame(command *cobra.Command, flag string, frame *uint64) *uint64 {
	if !command.Flags().Changed(flag) {
		return nil
	}
	return frame
}

func (o *frameOptions) serve(command *cobra.Command, path string) error {
	file, err := openRecording(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file; --serve reads it again to step back", display.Escape(path))
	}
	o.server.cluster = noCluster()
	o.server.config = server.Config{
		Logger: slog.New(slog.NewTextHandler(command.ErrOrStderr(), nil)),
		Replay: &server.ShownReplay{File: io.NewSectionReader(file, 0, info.Size()), Frame: givenFrame(command, "until", &o.until)},
	}
	return o.server.serve(command.Context())
}

func (o *frameOptions) save(command *cobra.Command, path string) error {
	original, _ := os.Stat(path) // Opening it reports any error.
	if existing, err := os.Stat(o.saveTo); err == nil && original != nil && os.SameFile(original, existing) {
		return errors.New("--save names the recording itself, whose other frames would be lost; choose another file")
	}
	cut, err := recordedFrame(command.Context(), path, givenFrame(command, "until", &o.until))
	if err != nil {
		return err
	}
	if o.saveTo == "-" {
		_, err = command.OutOrStdout().Write(cut.GetRecording())
		return err
	}
	return os.WriteFile(o.saveTo, cut.GetRecording(), 0o600)
}

// recordedFrame cuts a frame out of a recording of any size. A nil frame is the last.
func recordedFrame(ctx context.Context, path string, frame *uint64) (*pb.RecordedFrame, error) {
	file, err := openRecording(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	cut, err := server.CutRecording(ctx, bufio.NewReader(file), frame)
	if err != nil {
		return nil, fmt.Errorf("%s: %s", display.Escape(path), display.Escape(err.Error()))
	}
	return &pb.RecordedFrame{Recording: cut}, nil
}
