// Frametide is an async scheduling microkernel, controlled over gRPC.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/frametide/frametide/cmd/frametide/internal/display"
	"github.com/frametide/frametide/internal/version"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// After the first signal a second one ends the process at once.
	context.AfterFunc(ctx, stop)
	if err := newRootCommand().ExecuteContext(ctx); err != nil {
		os.Exit(report(os.Stderr, err))
	}
}

// report prints an error, which may quote a server, and returns the exit status for it.
func report(stderr io.Writer, err error) int {
	lines := strings.Split(strings.TrimSpace(err.Error()), "\n")
	for i, line := range lines {
		lines[i] = display.Escape(strings.ReplaceAll(line, "\t", "  "))
	}
	fmt.Fprintln(stderr, "frametide:", strings.Join(lines, "\n"))
	if errors.As(err, new(unsuccessfulError)) {
		return 2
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
	root.AddCommand(newServeCommand(), newHealthCommand(), newRunCommand(), newAnswerCommand(), newWorldsCommand(), newInspectCommand(),
		newDisconnectCommand(), newStepCommand(), newTraceCommand(), newBackupCommand(), newCopyCommand(), newImportCommand(), newExportCommand(),
		newTokenCommand(), newDemoCommand(), newBenchCommand(), newVersionCommand())
	completeWorldFlags(root)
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
