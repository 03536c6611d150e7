// Frametide is an async scheduling microkernel, controlled over gRPC.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/frametide/frametide/cmd/frametide/internal/display"
	"github.com/frametide/frametide/internal/version"
)

func main() {
	ctx, release := catchSignal()
	command, err := newRootCommand().ExecuteContextC(ctx)
	status := 0
	if err != nil {
		status = report(os.Stderr, err)
	}
	if sig := release(); sig != nil && !endsBySignal(command, err) {
		dieBy(sig)
	}
	if status != 0 {
		os.Exit(status)
	}
}

// report prints an error, which may quote a server, and returns the exit status for it.
func report(stderr io.Writer, err error) int {
	lines := strings.Split(strings.TrimSpace(err.Error()), "\n")
	for i, line := range lines {
		lines[i] = display.Message(strings.ReplaceAll(line, "\t", "  "))
	}
	fmt.Fprintln(stderr, "frametide:", strings.Join(lines, "\n"))
	switch {
	case errors.As(err, new(unsuccessfulError)):
		return 2
	case errors.As(err, new(timeoutError)):
		return 124 // as timeout(1) does
	}
	return 1
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "frametide",
		Short:         "An async scheduling microkernel: a frame loop, promises and a voxel world over gRPC",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, command.CommandPath())
	})
	root.AddCommand(newServeCommand(), newHealthCommand(), withTimeout(newRunCommand()), withTimeout(newAnswerCommand()),
		withTimeout(newWorldsCommand()), withTimeout(newInspectCommand()), withTimeout(newDisconnectCommand()), withTimeout(newStepCommand()),
		newTraceCommand(), newReplayCommand(), newBackupCommand(), newCopyCommand(), newImportCommand(), newExportCommand(),
		newTokenCommand(), newDemoCommand(), newBenchCommand(), newVersionCommand())
	completeWorldFlags(root)
	doubtFlags(root)
	return root
}

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run: func(command *cobra.Command, _ []string) {
			fmt.Fprintf(command.OutOrStdout(), "frametide %s (%s, %s/%s)\n", version.String(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	}
}

// typedOnly annotates a flag that has no variable, since a forgotten one would do harm.
const typedOnly = "typed-only"

func markTypedOnly(command *cobra.Command, names ...string) {
	for _, name := range names {
		command.Flags().Lookup(name).Annotations = map[string][]string{typedOnly: {}}
	}
}

func variableOf(flag string) string {
	return "FRAMETIDE_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// flagsFromEnvironment fills each flag that was not given from its variable, such as
// FRAMETIDE_LISTEN for --listen. An empty variable counts as unset.
func flagsFromEnvironment(command *cobra.Command, _ []string) (err error) {
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		name := variableOf(flag.Name)
		value := strings.TrimSpace(os.Getenv(name))
		if value == "" || flag.Changed || flag.Annotations[typedOnly] != nil || err != nil {
			return
		}
		if setErr := command.Flags().Set(flag.Name, value); setErr != nil {
			err = fmt.Errorf("%s: %w", name, setErr)
		}
	})
	return err
}
