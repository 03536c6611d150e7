package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/frametide/frametide/cmd/frametide/internal/answer"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

type answerOptions struct {
	server            connection
	world, clientName string
	config            answer.Config
	grace             time.Duration
}

func newAnswerCommand() *cobra.Command {
	var options answerOptions
	command := &cobra.Command{
		Use:   "answer [flags] METHOD... [-- COMMAND [ARGUMENT...]]",
		Short: "Serve methods from a script, with calls and replies as lines of JSON",
		Long: `Serve methods until the replies end. Each call goes to the command's standard input, and
each line of its standard output is a reply. With no command, they are this program's own
output and input.

  a call    {"call":1,"method":"double","value":21,"sender":{"ownerId":3,"admin":true}}
            (a signed player's id is in sender.player)
  a reply   {"call":1,"value":42}
  an error  {"call":1,"error":"that is not a number"}

The command must not buffer its output. Each flag is also an environment variable: --addr is FRAMETIDE_ADDR.`,
		Example: `  frametide answer double -- jq -c --unbuffered '.value *= 2'
  frametide answer --world arena --hold referee/ready dig build -- ./referee.sh`,
		ValidArgsFunction: cobra.NoFileCompletions,
		PreRunE:           flagsFromEnvironment,
		RunE: func(command *cobra.Command, args []string) error {
			methods, program := args, []string(nil)
			if dash := command.ArgsLenAtDash(); dash >= 0 {
				methods, program = args[:dash], args[dash:]
			}
			if len(methods) == 0 || slices.Contains(methods, "") || command.ArgsLenAtDash() == len(args) {
				return fmt.Errorf("answer takes the names of methods, and then perhaps -- and a command; see '%s --help'", command.CommandPath())
			}
			options.config.Methods = methods
			if len(program) == 0 {
				script := answer.Script{Calls: command.OutOrStdout(), Replies: command.InOrStdin()}
				outcome, err := options.serve(command.Context(), script, command.ErrOrStderr())
				return judge(outcome, err)
			}
			return options.serveWith(command.Context(), program, command.ErrOrStderr())
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&options.world, "world", "default", "`name` of the world")
	flags.StringVar(&options.config.Hold, "hold", "", "`variable` to hold true while the methods are served, for callers to wait on")
	flags.BoolVar(&options.config.Cancellations, "cancellations", false, "also write a line when a caller stops waiting")
	flags.StringVar(&options.clientName, "client-name", "frametide answer", "`name` of this owner in reports")
	addGraceFlag(command, &options.grace)
	options.server.addFlags(command, defaultAddress)
	return command
}

func (o *answerOptions) serve(ctx context.Context, script answer.Script, stderr io.Writer) (outcome answer.Outcome, err error) {
	o.server.notes = stderr
	request := &pb.SessionRequest{Hello: &pb.Hello{World: o.world, ClientName: o.clientName, Grace: askedGrace(o.grace)}, Tasks: o.config.Tasks()}
	err = o.server.converse(ctx, request, func(stream sessionStream) (joined bool, _ error) {
		first, err := stream.Recv()
		if err != nil {
			return false, err
		}
		outcome, err = o.config.Serve(ctx, stream, first, script, stderr)
		return true, err
	})
	return outcome, err
}

// serveWith runs a program as the script, and ends it with the session.
func (o *answerOptions) serveWith(ctx context.Context, program []string, stderr io.Writer) error {
	// exitGrace is how long the program has to exit after its input is closed, before it is killed.
	const exitGrace = 5 * time.Second
	running, stop := context.WithCancel(ctx)
	defer stop()
	child := exec.CommandContext(running, program[0], program[1:]...)
	calls, inErr := child.StdinPipe()
	replies, outErr := child.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return err
	}
	child.Stderr, child.WaitDelay = stderr, exitGrace
	child.Cancel = func() error {
		_ = calls.Close()        // It may be closed already.
		return os.ErrProcessDone // So that Wait gives the program's own result.
	}
	if err := child.Start(); err != nil {
		return err
	}
	outcome, err := o.serve(ctx, answer.Script{Calls: calls, Replies: replies}, stderr)
	stop()
	exit := child.Wait()
	if err == nil && exit != nil {
		err = fmt.Errorf("%s: %w", program[0], exit)
	}
	return judge(outcome, err)
}

// judge makes an error of replies that were bad or missing.
func judge(outcome answer.Outcome, err error) error {
	if err == nil && outcome != (answer.Outcome{}) {
		return unsuccessfulError(fmt.Sprintf("the replies have ended (bad replies: %d, unanswered calls: %d)", outcome.BadReplies, outcome.Unanswered))
	}
	return err
}
