package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/frametide/frametide/cmd/frametide/internal/display"
	"github.com/frametide/frametide/kernel"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

type replayOptions struct {
	owners, variables []string
	frames            frameRange
	json, quiet       bool
	frame             frameOptions
}

func newReplayCommand() *cobra.Command {
	o := replayOptions{frames: frameRange{last: math.MaxUint64}}
	command := &cobra.Command{
		Use:   "replay [flags] FILE",
		Short: "Run a recorded world again, and print its events",
		Long: `Run a world again from a file that 'serve --record' wrote, and print every owner's events but bulk.
It needs no server, client, asset or generator.
Each frame is checked against the file. The exit status is 1 at the first that differs,
or at the first part of the file that is not sound.`,
		Example: `  frametide replay arena-20260131T201500.000Z.ftrec --variable hp
  frametide replay arena-20260131T201500.000Z.ftrec --owner alice --frames 1200-1260 --json
  frametide replay arena-20260131T201500.000Z.ftrec --until 1200 --serve
  frametide replay arena-20260131T201500.000Z.ftrec --until 1200 --save testdata/ambush.ftrec`,
		Args: func(command *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("replay takes one file, which 'serve --record' wrote, and was given %d; see '%s --help'", len(args), command.CommandPath())
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error { return o.run(command, args[0]) },
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&o.owners, "owner", nil, "print only what belongs to the owner with this `id`, client name or player; repeat it for more")
	flags.Var(&o.frames, "frames", "print only these frames, such as 120, 120-180, 120- or -180, and stop after them")
	flags.StringArrayVar(&o.variables, "variable", nil,
		"print, in place of events, every write of the variable with this `name`, of all below it if it ends in a slash, or of all for *; repeat it for more")
	flags.BoolVar(&o.json, "json", false, "print each event or write as a line of JSON")
	flags.BoolVar(&o.quiet, "quiet", false, "print nothing but the verdict")
	o.frame.addFlags(command)
	return command
}

func (o *replayOptions) run(command *cobra.Command, path string) error {
	err := o.frame.check(command)
	switch {
	case err != nil:
		return err
	case o.frame.serves:
		return o.frame.serve(command, path)
	case o.frame.saveTo != "":
		return o.frame.save(command, path)
	case command.Flags().Changed("until"):
		o.frames.last = o.frame.until
	}
	return o.replay(command.Context(), path, command.OutOrStdout(), command.ErrOrStderr())
}

// frameRange is a flag's value.
type frameRange struct{ first, last uint64 }

func (r *frameRange) Type() string   { return "FIRST-LAST" }
func (r *frameRange) String() string { return "" }

func (r *frameRange) Set(text string) error {
	first, last, isRange := strings.Cut(text, "-")
	if !isRange {
		last = first
	}
	var firstErr, lastErr error
	*r = frameRange{last: math.MaxUint64}
	if first != "" || last == "" {
		r.first, firstErr = strconv.ParseUint(first, 10, 64)
	}
	if last != "" {
		r.last, lastErr = strconv.ParseUint(last, 10, 64)
	}
	switch {
	case firstErr != nil || lastErr != nil:
		return errors.New("it must be a frame or a range, such as 120, 120-180, 120- or -180")
	case r.first > r.last:
		return errors.New("its first frame is after its last")
	}
	return nil
}

func (o *replayOptions) wants(frame uint64, owner *kernel.Owner) bool {
	if frame < o.frames.first || len(o.owners) > 0 && owner == nil {
		return false
	}
	return len(o.owners) == 0 || slices.ContainsFunc(o.owners, func(wanted string) bool {
		return wanted == owner.Name() || wanted == owner.Player() || wanted == strconv.FormatUint(owner.ID(), 10)
	})
}

func (o *replayOptions) wantsVariable(name string) bool {
	return slices.ContainsFunc(o.variables, func(wanted string) bool {
		return name == wanted || wanted == "*" || strings.HasSuffix(wanted, "/") && strings.HasPrefix(name, wanted)
	})
}

// forServer returns options that give each line to print.
func (o *replayOptions) forServer(emit func(lines string, err error)) server.ReplayOptions {
	options := server.ReplayOptions{Until: &o.frames.last, Wants: o.wants}
	switch {
	case o.quiet:
	case len(o.variables) > 0:
		options.OnWrite = func(write kernel.VariableWrite, value *pb.Value) {
			switch {
			case !o.wantsVariable(write.Name):
			case o.json:
				emit(display.WriteJSON(write, value))
			default:
				emit(display.Write(write, value), nil)
			}
		}
	case o.json:
		options.OnEvent = func(owner *kernel.Owner, event *pb.TaskEvent) { emit(display.OwnersEventJSON(owner, event)) }
	default:
		options.OnEvent = func(owner *kernel.Owner, event *pb.TaskEvent) { emit(display.OwnersEvent(owner, event), nil) }
	}
	return options
}

func (o *replayOptions) replay(ctx context.Context, path string, stdout, stderr io.Writer) error {
	if slices.Contains(o.owners, "") || slices.Contains(o.variables, "") {
		return errors.New("--owner and --variable must not be empty")
	}
	file, err := openRecording(path)
	if err != nil {
		return err
	}
	defer file.Close()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	out, printed := bufio.NewWriterSize(stdout, 64<<10), false
	played, err := server.Replay(ctx, bufio.NewReader(file), o.forServer(func(lines string, err error) {
		if err == nil {
			_, err = out.WriteString(lines)
		}
		if err != nil {
			fail(err)
		}
		printed = true
	}))
	flushErr := out.Flush()
	span := fmt.Sprintf("frames %d to %d of world %.200q", played.FirstFrame, played.LastFrame, played.World)
	switch {
	case flushErr != nil:
		return flushErr
	case err != nil && played.World == "":
		return fmt.Errorf("%s: %w", display.Escape(path), err)
	case err != nil:
		return fmt.Errorf("%s: %s\n%s were replayed", display.Escape(path), display.Escape(err.Error()), span)
	case o.frames.last < played.FirstFrame:
		return fmt.Errorf("frame %d is before the recording, which begins in frame %d", o.frames.last, played.FirstFrame)
	case o.frames.first > played.LastFrame:
		return fmt.Errorf("--frames begins after the recording, which has %s", span)
	}
	if played.EndedEarly != "" {
		fmt.Fprintln(stderr, "note: the recording ends before its world did:", display.Escape(played.EndedEarly))
	}
	if !printed && !o.quiet && len(o.owners)+len(o.variables) > 0 {
		fmt.Fprintln(stderr, "note: the filters let nothing through")
	}
	fmt.Fprintln(stderr, span, "match the recording")
	return nil
}

func openRecording(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a folder; give one of the recordings in it", display.Escape(path))
	}
	return os.Open(path)
}
