package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/frametide/frametide/cmd/frametide/internal/display"
	"github.com/frametide/frametide/cmd/frametide/internal/taskfile"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

type stepOptions struct {
	server           connection
	world, untilDone string
	participants     []string
	delta, maxWait   time.Duration
	maxFrames        uint64
	json             bool
}

func newStepCommand() *cobra.Command {
	var o stepOptions
	command := &cobra.Command{
		Use:   "step [flags] [FRAMES|DURATION]",
		Short: "Run frames of a manual world",
		Long: `Run frames of a manual world: one, a number of them, or as many as a duration takes.
In a lockstep world each frame waits for the participants to end their turns.

Each flag is also an environment variable: --addr is FRAMETIDE_ADDR.`,
		Example: `  frametide step --world arena 10
  frametide step --world arena 1m30s
  frametide step --world match --participants referee,ada --until-done ada`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		PreRunE:           flagsFromEnvironment,
		RunE: func(command *cobra.Command, args []string) error {
			step, err := o.step(command.Flags(), args)
			if err != nil {
				return err
			}
			now, err := runStep(command.Context(), &o.server, o.world, step)
			if err != nil {
				return err
			}
			return show(command.OutOrStdout(), o.json, now, display.Now(now)+"\n")
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&o.world, "world", "default", "`name` of the world")
	flags.DurationVar(&o.delta, "delta", 0, "how long each frame lasts instead of one period, to stage a stall")
	flags.StringSliceVar(&o.participants, "participants", nil, "client `names` that must have joined a lockstep world before the step begins")
	flags.StringVar(&o.untilDone, "until-done", "", "step a lockstep world until the participant of this `name` has finished or left")
	flags.Uint64Var(&o.maxFrames, "max-frames", 0, "with --until-done, fail after this many `frames` (default 216000)")
	flags.DurationVar(&o.maxWait, "max-wait", 0, "fail if a participant keeps the step waiting this long (default 30s)")
	flags.BoolVar(&o.json, "json", false, "print the world's time as a line of JSON")
	o.server.addFlags(command, defaultAddress)
	return command
}

func (o *stepOptions) step(flags *pflag.FlagSet, args []string) (*pb.Step, error) {
	step, err := parseStep(args)
	switch {
	case err != nil:
		return nil, err
	case flags.Changed("until-done") && o.untilDone == "":
		return nil, errors.New("--until-done needs a participant's name")
	case o.untilDone != "" && len(args) > 0:
		return nil, errors.New("give a length or --until-done, not both; --max-frames bounds such a step")
	case o.untilDone != "":
		step.Length = &pb.Step_UntilDone{UntilDone: o.untilDone}
	case flags.Changed("max-frames"):
		return nil, errors.New("--max-frames goes with --until-done")
	}
	step.Participants, step.MaxFrames = o.participants, o.maxFrames
	step.Delta, step.MaxWait = givenDuration(flags, "delta", o.delta), givenDuration(flags, "max-wait", o.maxWait)
	return step, nil
}

// givenDuration returns nil for a flag that was not given, which leaves its default to the server.
func givenDuration(flags *pflag.FlagSet, name string, value time.Duration) *durationpb.Duration {
	if !flags.Changed(name) {
		return nil
	}
	return durationpb.New(value)
}

func parseStep(args []string) (*pb.Step, error) {
	if len(args) == 0 {
		return &pb.Step{}, nil
	}
	if frames, err := strconv.ParseUint(args[0], 10, 64); err == nil {
		return &pb.Step{Length: &pb.Step_Frames{Frames: frames}}, nil
	}
	if duration, err := taskfile.ParseDuration(args[0]); err == nil {
		return &pb.Step{Length: &pb.Step_Duration{Duration: durationpb.New(duration)}}, nil
	}
	return nil, fmt.Errorf("%q is neither a number of frames nor a duration such as 1m30s; a world is named with --world", args[0])
}

// runStep returns the world's time after the step.
func runStep(ctx context.Context, server *connection, world string, step *pb.Step) (now *pb.Now, err error) {
	request := &pb.SessionRequest{
		Hello: &pb.Hello{World: world, ClientName: "frametide step"},
		Tasks: []*pb.TaskSpec{{Kind: &pb.TaskSpec_Step{Step: step}}},
	}
	var manual bool
	var result *pb.Completion
	err = server.submit(ctx, request, func(response *pb.SessionResponse) error {
		manual = manual || response.GetWelcome().GetConfig().GetManual()
		for _, event := range response.GetEvents() {
			if c := event.GetCompletion(); c != nil {
				result, now = c, response.GetNow()
			}
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case result == nil:
		return nil, errors.New("the server ended the session without reporting the step")
	case result.GetOutcome() == pb.Outcome_OUTCOME_SUCCEEDED:
		return now, nil
	case !manual:
		return nil, fmt.Errorf("world %q runs in real time; give --world one made by 'frametide worlds create --manual'", world)
	}
	return nil, errors.New("the step " + display.Completion(result))
}
