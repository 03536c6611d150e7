package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
)

// timeoutError says that a command's --timeout passed.
type timeoutError time.Duration

func (e timeoutError) Error() string {
	return fmt.Sprintf("gave up after %v (--timeout)", time.Duration(e))
}

// withTimeout gives --timeout to a command and its subcommands.
func withTimeout(command *cobra.Command) *cobra.Command {
	for _, child := range command.Commands() {
		withTimeout(child)
	}
	limit := command.Flags().Duration("timeout", 0, "give up after this much wall time, with exit status 124")
	markTypedOnly(command, "timeout") // FRAMETIDE_TIMEOUT is for health.
	run := command.RunE
	command.RunE = func(command *cobra.Command, args []string) error {
		if !command.Flags().Changed("timeout") {
			return run(command, args)
		} else if *limit <= 0 {
			return fmt.Errorf("--timeout is %v; give a positive duration, or leave it out for no limit", *limit)
		}
		// gRPC would send a deadline to the server, whose own error could then come first.
		ctx, cancel := context.WithCancelCause(command.Context())
		defer cancel(nil)
		timer := time.AfterFunc(*limit, func() { cancel(timeoutError(*limit)) })
		defer timer.Stop()
		command.SetContext(ctx)
		err := run(command, args)
		if cause := context.Cause(ctx); err != nil && errors.As(cause, new(timeoutError)) {
			return cause
		}
		return err
	}
	return command
}
