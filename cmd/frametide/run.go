package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/frametide/frametide/cmd/frametide/internal/display"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// unsuccessfulError says that the server ran a task, which failed or was cancelled.
type unsuccessfulError string

func (e unsuccessfulError) Error() string { return string(e) }

type runOptions struct {
	server               connection
	world, clientName    string
	manual, json, dryRun bool
	grace                time.Duration
}

func newRunCommand() *cobra.Command {
	var options runOptions
	command := &cobra.Command{
		Use:   "run [flags] TASK|FILE|-",
		Short: "Run a task, written in YAML or JSON, and print its events",
		Long: `Run a task, or a list of tasks, and print their events until all have ended.

The task is YAML or JSON: the argument itself, the file that it names, or standard input.
The exit status is 0 if every task succeeded, 2 if one did not, and 1 for any other error.
Each flag is also an environment variable: --addr is FRAMETIDE_ADDR.`,
		Example: `  frametide run 'delay: 500ms'
  frametide run 'when_any: [delay: 1m, wait_until: door/open]'
  frametide run 'spawn: {key: dawn, saved: true, sequence: [delay: 10m, emit: dawn]}'
  frametide run --world arena --json round.yaml`,
		Args: func(command *cobra.Command, args []string) error {
			if len(args) > 1 {
				return fmt.Errorf("run takes one argument, so put the task in quotes, as in 'delay: 1s'; see '%s --help'", command.CommandPath())
			}
			return nil
		},
		PreRunE: flagsFromEnvironment,
		RunE: func(command *cobra.Command, args []string) error {
			source, err := readTasks(command.Context(), args, command.InOrStdin())
			if err != nil {
				return err
			}
			if options.dryRun {
				return show(command.OutOrStdout(), true, options.request(source.Tasks), "")
			}
			return options.run(command.Context(), source, command.OutOrStdout(), command.ErrOrStderr())
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&options.world, "world", "default", "`name` of the world")
	flags.BoolVar(&options.manual, "manual", false, "use a new manual world instead, and step it until the tasks end")
	flags.StringVar(&options.clientName, "client-name", "frametide run", "`name` of this owner in reports")
	addGraceFlag(command, &options.grace)
	flags.BoolVar(&options.json, "json", false, "print each event as a line of JSON")
	flags.BoolVar(&options.dryRun, "dry-run", false, "print the request as JSON, and send nothing")
	options.server.addFlags(command, defaultAddress)
	command.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedName() == " " {
			return errors.New(`a list that begins with "- " looks like a flag; put -- before it`)
		}
		return command.Root().FlagErrorFunc()(command, err)
	})
	return command
}

// stepperID is that of the steps that --manual adds. Each ends before the next starts, so they can share it.
const stepperID = math.MaxUint64

func (o *runOptions) request(tasks []*pb.TaskSpec) *pb.SessionRequest {
	request := &pb.SessionRequest{Hello: &pb.Hello{World: o.world, ClientName: o.clientName, Grace: askedGrace(o.grace)}, Tasks: slices.Clone(tasks)}
	if o.manual {
		request.Hello.World, request.Hello.Create = "", &pb.WorldConfig{Manual: true}
		for _, task := range tasks {
			step := &pb.Step{Length: &pb.Step_Until{Until: task.GetId()}}
			request.Tasks = append(request.Tasks, &pb.TaskSpec{Id: stepperID, Forget: true, Kind: &pb.TaskSpec_Step{Step: step}})
		}
	}
	return request
}

func (o *runOptions) run(ctx context.Context, source taskSource, stdout, stderr io.Writer) error {
	out, result := bufio.NewWriter(stdout), newVerdict(source)
	stopNote := func() {}
	defer func() { stopNote() }()
	err := o.server.submit(ctx, o.request(source.Tasks), func(response *pb.SessionResponse) error {
		steps := o.manual || slices.ContainsFunc(source.Tasks, func(task *pb.TaskSpec) bool { return task.GetStep() != nil })
		if welcome := response.GetWelcome(); welcome.GetConfig().GetManual() && !steps {
			stopNote = noteLater(stderr, fmt.Sprintf("world %q is manual, so its frames run only with 'frametide step'", welcome.GetWorld()))
		}
		for _, event := range response.GetEvents() {
			if c := event.GetCompletion(); o.manual && c.GetId() == stepperID {
				if c.GetReason() == pb.Reason_REASON_LIMIT {
					return unsuccessfulError("a task is still running after an hour of frames; for longer, list a step after it, such as 'step: 24h'")
				}
				continue
			}
			result.hear(event.GetCompletion())
			if err := show(out, o.json, event, display.Event(event)); err != nil {
				return err
			}
		}
		return out.Flush()
	})
	if err != nil {
		return errors.Join(err, out.Flush())
	}
	return result.err()
}

// noteLater explains a wait that would look like a hang, unless it is stopped within a second.
func noteLater(stderr io.Writer, note string) (stop func()) {
	written := make(chan struct{})
	timer := time.AfterFunc(time.Second, func() {
		fmt.Fprintln(stderr, "note:", note)
		close(written)
	})
	return func() {
		if !timer.Stop() {
			<-written
		}
	}
}

// verdict follows the roots of a run.
type verdict struct {
	source  taskSource
	running map[uint64]*pb.TaskSpec
	failure error // the first
}

func newVerdict(source taskSource) *verdict {
	v := &verdict{source: source, running: map[uint64]*pb.TaskSpec{}}
	for _, task := range source.Tasks {
		v.running[task.GetId()] = task
	}
	return v
}

func (v *verdict) hear(c *pb.Completion) {
	root := v.running[c.GetId()]
	delete(v.running, c.GetId())
	if root == nil || v.failure != nil || c.GetOutcome() == pb.Outcome_OUTCOME_SUCCEEDED {
		return
	}
	// The contract puts the path of the field first in a malformed task's message. A raised message is a user's text.
	path, _, _ := strings.Cut(c.GetMessage(), ": ")
	if c.GetReason() == pb.Reason_REASON_RAISED {
		path = ""
	}
	v.failure = unsuccessfulError(fmt.Sprintf("%sline %d: task #%d %s", v.source.prefix(), v.source.Line(root, path), c.GetId(), display.Completion(c)))
}

func (v *verdict) err() error {
	if v.failure != nil {
		return v.failure
	}
	for _, task := range v.source.Tasks {
		if v.running[task.GetId()] != nil && !task.GetForget() {
			return fmt.Errorf("the server ended the session without reporting task #%d", task.GetId())
		}
	}
	return nil
}
