package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
)

// catchSignal returns a context that SIGINT or SIGTERM cancels. A second signal ends the process at once.
// release stops catching, and returns the signal that came, or nil.
func catchSignal() (_ context.Context, release func() os.Signal) {
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, os.Interrupt, syscall.SIGTERM)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() {
		stop()
		signal.Stop(caught)
	})
	return ctx, func() os.Signal {
		signal.Stop(caught) // It waits for a signal that is on its way.
		stop()
		select {
		case sig := <-caught:
			return sig
		default:
			return nil
		}
	}
}

// endsBySignal reports whether a signal is the ordinary way to end a command. Its exit status then says
// how that went: whether the server saved its worlds, or the trace was written.
func endsBySignal(command *cobra.Command, err error) bool {
	return command.Name() == "serve" || command.Name() == "trace" && err == nil
}

// ignoresInterrupt says that the process began with SIGINT ignored, as a script's background job does, and so cannot die by it.
var ignoresInterrupt = signal.Ignored(os.Interrupt)

// dieBy ends the process by a signal. A shell stops its loop or script only if the command that it waits for dies so.
func dieBy(sig os.Signal) {
	self, err := os.FindProcess(os.Getpid())
	if err == nil && (sig != os.Interrupt || !ignoresInterrupt) && self.Signal(sig) == nil {
		time.Sleep(time.Second) // Another thread may take the signal.
	}
	// Where it cannot, as on Windows, it gives the status that a shell would show.
	const shellOffset = 128
	os.Exit(shellOffset + int(sig.(syscall.Signal)))
}
