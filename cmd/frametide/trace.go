package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/frametide/frametide/cmd/frametide/internal/display"
	"github.com/frametide/frametide/cmd/frametide/internal/export"
	"github.com/frametide/frametide/cmd/frametide/internal/taskfile"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

type traceOptions struct {
	server    connection
	world     string
	length    lengthFlag
	omitTasks bool
}

// lengthFlag is a duration, where a bare number is seconds.
type lengthFlag time.Duration

func (f *lengthFlag) String() string { return time.Duration(*f).String() }
func (*lengthFlag) Type() string     { return "duration" }

func (f *lengthFlag) Set(text string) error {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	length, err := taskfile.ParseDuration(text)
	if err != nil || length <= 0 {
		return errors.New("it must be a length of time, such as 500ms, 10s or 1m30s")
	}
	*f = lengthFlag(length)
	return nil
}

func newTraceCommand() *cobra.Command {
	options := traceOptions{length: lengthFlag(5 * time.Second)}
	command := &cobra.Command{
		Use:   "trace [flags] OUT.json",
		Short: "Record some seconds of a world, for Perfetto",
		Long: `Record a running world's frames, timings, worker jobs and tasks, in Chrome's trace format.

Open the file at https://ui.perfetto.dev. Ctrl-C ends the trace early, and keeps it.
A file of that name is replaced, once the new one is whole; - is standard output.
Each flag is also an environment variable: --addr is FRAMETIDE_ADDR.`,
		Example: "  frametide trace --world arena --duration 10s arena.json",
		Args: func(command *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("trace takes one argument, the file to write; see '%s --help'", command.CommandPath())
			}
			return nil
		},
		PreRunE: flagsFromEnvironment,
		RunE: func(command *cobra.Command, args []string) (err error) {
			var summary *pb.TraceSummary
			request := &pb.TraceWorldRequest{World: options.world, Duration: durationpb.New(time.Duration(options.length)), OmitTasks: options.omitTasks}
			record := func(file io.Writer) error {
				return options.server.follow(func(string) (began bool, err error) {
					summary, began, err = options.record(command.Context(), request, file, command.ErrOrStderr())
					return began, err
				})
			}
			path, report := args[0], command.OutOrStdout()
			if path == "-" {
				path, report, err = "standard output", command.ErrOrStderr(), record(command.OutOrStdout())
			} else {
				err = export.ReplaceFile(path, record)
			}
			if err != nil {
				return fmt.Errorf("no trace was made: %w", options.server.advise(context.Background(), request, err))
			}
			for _, note := range options.notesOn(summary) {
				fmt.Fprintln(command.ErrOrStderr(), "note:", note)
			}
			fmt.Fprintf(report, "wrote %v of world %s to %s (frames: %d, tasks: %d, worker jobs: %d)\n",
				summary.GetDuration().AsDuration().Round(time.Millisecond), display.Quote(options.world), path, summary.GetFrames(), summary.GetTasks(), summary.GetWorkerJobs())
			return nil
		},
	}
	flags := command.Flags()
	options.server.addFlags(command, defaultAddress)
	flags.StringVar(&options.world, "world", "default", "`name` of the world")
	flags.Var(&options.length, "duration", "how long to record, up to 5m")
	flags.BoolVar(&options.omitTasks, "omit-tasks", false, "leave out tasks, which in a busy world fill a trace quickly")
	return command
}

func (o *traceOptions) notesOn(summary *pb.TraceSummary) (notes []string) {
	switch end := summary.GetEnd(); {
	case end == pb.TraceEnd_TRACE_END_WORLD_CLOSED:
		notes = append(notes, "the trace ended early, because the world closed")
	case end == pb.TraceEnd_TRACE_END_FULL && o.omitTasks:
		notes = append(notes, "the trace ended early, because it was full")
	case end == pb.TraceEnd_TRACE_END_FULL:
		notes = append(notes, "the trace ended early, because it was full; --omit-tasks makes room for more frames")
	}
	if omitted := summary.GetOmittedTasks(); omitted > 0 {
		notes = append(notes, fmt.Sprintf("left out %d of the tasks, since a viewer cannot show so many of one name at once", omitted))
	}
	if summary.GetFrames() == 0 {
		notes = append(notes, "no frame ran; those with nothing to do are skipped, and a manual world's wait for a step")
	}
	return notes
}

// record traces the world on one server. Once the trace has begun, an interrupt ends it early and keeps it.
func (o *traceOptions) record(interrupt context.Context, request *pb.TraceWorldRequest, file, stderr io.Writer) (_ *pb.TraceSummary, began bool, _ error) {
	conn, err := o.server.dialContract()
	if err != nil {
		return nil, false, err
	}
	defer conn.Close()
	ctx, cancel := context.WithCancel(context.WithoutCancel(interrupt))
	defer cancel()
	detach := context.AfterFunc(interrupt, cancel)
	defer detach()

	call, err := pb.NewInspectorServiceClient(conn).TraceWorld(ctx)
	if err == nil {
		_ = call.Send(request) // If this fails, Recv has the reason.
		_, err = call.Recv()
	}
	interrupted := !detach()
	if interrupted {
		err = interrupt.Err()
	}
	if err != nil {
		return nil, false, err
	}
	defer context.AfterFunc(interrupt, func() { _ = call.Send(&pb.TraceWorldRequest{}) })()
	fmt.Fprintf(stderr, "tracing world %s for %v; Ctrl-C ends it early\n", display.Quote(o.world), &o.length)
	summary, err := receiveTrace(call, file)
	return summary, true, err
}

func receiveTrace(call pb.InspectorService_TraceWorldClient, file io.Writer) (*pb.TraceSummary, error) {
	for {
		response, err := call.Recv()
		if errors.Is(err, io.EOF) {
			return nil, errors.New("the server ended the call before the file's end")
		} else if err != nil {
			return nil, err
		}
		if summary := response.GetSummary(); summary != nil {
			return summary, nil
		}
		if _, err := file.Write(response.GetData()); err != nil {
			return nil, err
		}
	}
}
