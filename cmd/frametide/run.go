package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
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
	server                connection
	world, clientName     string
	manual, dryRun, lines bool
	grace                 time.Duration
	output                outputOptions
}

func newRunCommand() *cobra.Command {
	var options runOptions
	command := &cobra.Command{
		Use:   "run [flags] TASK|FILE|-",
		Short: "Run a task, written in YAML or JSON, and print its events",
		Long: `Run a task, or a list of tasks, and print their events until all have ended.

The task is YAML or JSON: the argument itself, the file that it names, or standard input.
The exit status is 0 if every task succeeded, 2 if one did not, 124 after --timeout, and 1 for any other error.
Most flags are also environment variables: --addr is FRAMETIDE_ADDR.`,
		Example: `  frametide run 'delay: 500ms'
  frametide run 'when_any: [delay: 1m, wait_until: door/open]'
  frametide run 'spawn: {key: dawn, saved: true, sequence: [delay: 10m, emit: dawn]}'
  frametide run --world arena --json round.yaml
  frametide run --value --max-events 3 --timeout 1m 'listen: chat/'
  tail -f tasks.log | frametide run --lines`,
		Args: func(command *cobra.Command, args []string) error {
			if len(args) > 1 {
				return fmt.Errorf("run takes one argument, so put the task in quotes, as in 'delay: 1s'; see '%s --help'", command.CommandPath())
			}
			return nil
		},
		PreRunE: flagsFromEnvironment,
		RunE:    options.execute,
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&options.world, "world", "default", "`name` of the world")
	flags.BoolVar(&options.manual, "manual", false, "use a new manual world instead, and step it until the tasks end")
	flags.StringVar(&options.clientName, "client-name", "frametide run", "`name` of this owner in reports")
	addGraceFlag(command, &options.grace)
	flags.BoolVar(&options.output.json, "json", false, "print each event as a line of JSON")
	flags.BoolVar(&options.output.valuesOnly, "value", false, "print only values, one a line: of tasks, signals, calls and watched variables")
	flags.Uint64Var(&options.output.maxEvents, "max-events", 0, "stop after printing this `number` of events or values")
	flags.BoolVar(&options.lines, "lines", false, "start the tasks on each line of standard input as it arrives")
	markTypedOnly(command, "value", "max-events", "lines")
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

func (o *runOptions) execute(command *cobra.Command, args []string) error {
	ctx, stderr := command.Context(), &lockedWriter{out: command.ErrOrStderr()}
	switch {
	case command.Flags().Changed("max-events") && o.output.maxEvents == 0:
		return errors.New("--max-events is 0; give at least 1, or leave it out for no limit")
	case o.lines && (o.dryRun || len(args) > 0 && args[0] != "-"):
		return errors.New("--lines reads standard input and runs it, so it takes no task, file or --dry-run")
	}
	if o.manual && o.world != "default" && o.world != os.Getenv("FRAMETIDE_WORLD") {
		warn(stderr, "--manual makes a new world, so --world is not used; to run in a manual world that exists, leave out --manual")
	}
	o.server.notes = stderr
	r := &runner{
		runOptions: o, stderr: stderr, verdict: newVerdict(), stopNote: func() {},
		printer: printer{outputOptions: o.output, out: bufio.NewWriter(command.OutOrStdout())},
	}
	if o.lines {
		return r.runLines(ctx, command.InOrStdin())
	}
	source, err := readTasks(ctx, args, command.InOrStdin())
	if err != nil {
		return err
	}
	source.warn(stderr)
	request := r.prepare(source)
	if o.dryRun {
		return show(command.OutOrStdout(), true, request, "")
	}
	return r.finish(o.server.submit(ctx, request, r.handle))
}

func (o *runOptions) hello() *pb.Hello {
	hello := &pb.Hello{World: o.world, ClientName: o.clientName, Grace: askedGrace(o.grace)}
	if o.manual {
		hello.World, hello.Create = "", &pb.WorldConfig{Manual: true}
	}
	return hello
}

// runner is one run's session.
type runner struct {
	*runOptions
	stderr  io.Writer
	printer printer
	verdict *verdict
	// stepperID is that of the steps that --manual adds. Each ends before the next starts, so they can share it.
	// The ownIDs that follow it are printed as 0.
	stepperID, ownIDs uint64
	// mayStep says that the run steps its world itself.
	mayStep  bool
	stopNote func()
}

// prepare returns the one request that runs a source.
func (r *runner) prepare(source taskSource) *pb.SessionRequest {
	request := &pb.SessionRequest{Hello: r.hello(), Tasks: slices.Clone(source.Tasks)}
	r.stepperID = source.SpareID()
	for _, task := range source.Tasks {
		r.verdict.start(task, func(path string) string {
			return fmt.Sprintf("%sline %d: task #%d", source.prefix(), source.Line(task, path), task.GetId())
		})
		r.mayStep = r.mayStep || r.manual || task.GetStep() != nil
		if r.manual {
			request.Tasks = append(request.Tasks, stepUntil(r.stepperID, task.GetId()))
		}
	}
	return request
}

func stepUntil(id, root uint64) *pb.TaskSpec {
	return &pb.TaskSpec{Id: id, Forget: true, Kind: &pb.TaskSpec_Step{Step: &pb.Step{Length: &pb.Step_Until{Until: root}}}}
}

func (r *runner) shownID(id uint64) uint64 {
	if id > r.stepperID && id-r.stepperID <= r.ownIDs {
		return 0
	}
	return id
}

func (r *runner) handle(response *pb.SessionResponse) error {
	if welcome := response.GetWelcome(); welcome.GetConfig().GetManual() && !r.mayStep {
		r.stopNote = noteLater(r.stderr, fmt.Sprintf("world %s is manual, so its frames run only with 'frametide step'", display.Quote(welcome.GetWorld())))
	}
	for _, event := range response.GetEvents() {
		c := event.GetCompletion()
		if c.GetId() == r.stepperID {
			if c.GetReason() == pb.Reason_REASON_LIMIT {
				return unsuccessfulError("a task is still running after an hour of frames; for longer, list a step after it, such as 'step: 24h'")
			}
			continue
		}
		ended := r.verdict.hear(c)
		if ended.hides(c) {
			continue
		}
		if r.ownIDs > 0 {
			renumber(event, r.shownID)
		}
		if err := r.printer.print(event, ended); err != nil {
			return err
		}
	}
	return r.printer.out.Flush()
}

// finish returns the result of a run whose session ended with err.
func (r *runner) finish(err error) error {
	r.stopNote()
	flushErr := r.printer.out.Flush()
	if err != nil && !errors.Is(err, errEnough) {
		return errors.Join(err, flushErr)
	}
	return errors.Join(r.verdict.err(err == nil), flushErr)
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
