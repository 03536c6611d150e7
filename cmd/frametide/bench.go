package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"

	"github.com/frametide/frametide/internal/loadgen"
	"github.com/frametide/frametide/server"
)

func newBenchCommand() *cobra.Command {
	var (
		remote connection
		load   loadgen.Load
	)
	command := &cobra.Command{
		Use:   "bench",
		Short: "Measure how many delays a server runs, and how late they end",
		Long: `Measure how many delays a server runs, and how late they end.

The clients share a new real-time world at 60 frames a second, so a delay ends up to
17 ms late with no load at all. Without --addr they use a server inside this process.`,
		Args:    cobra.NoArgs,
		PreRunE: flagsFromEnvironment,
		RunE: func(command *cobra.Command, _ []string) error {
			if min(load.Clients, load.Batch, load.Pending, load.Tasks) < 1 || load.Duration <= 0 {
				return errors.New("--clients, --batch, --pending, --tasks and --duration must each be more than 0")
			}
			load.World = benchName("bench")
			if remote.address != "" {
				return bench(command.Context(), command.OutOrStdout(), &remote, load)
			}
			return withOwnServer(command.Context(), server.Config{}, func(own *connection, _ string) error {
				return bench(command.Context(), command.OutOrStdout(), own, load)
			})
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.IntVar(&load.Clients, "clients", 4, "clients, each with its own connection")
	flags.IntVar(&load.Batch, "batch", 500, "delays in a request")
	flags.IntVar(&load.Pending, "pending", 10_000, "delays that each client keeps running")
	flags.DurationVar(&load.Delay, "delay", 50*time.Millisecond, "length of each delay")
	flags.DurationVar(&load.Duration, "duration", 5*time.Second, "how long to submit for")
	flags.IntVar(&load.Tasks, "tasks", 100_000_000, "the most delays that each client submits")
	remote.addFlags(command, "")
	command.AddCommand(newGameCommand(), newSoakCommand())
	return command
}

// benchName is a name that no world has yet.
func benchName(prefix string) string { return prefix + "-" + strings.ToLower(rand.Text()[:8]) }

// withOwnServer runs a server on loopback for as long as it is used.
func withOwnServer(ctx context.Context, config server.Config, use func(own *connection, httpAddress string) error) error {
	var listeners [2]net.Listener
	for i := range listeners {
		var err error
		if listeners[i], err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			return err
		}
		defer listeners[i].Close()
	}
	s, err := server.New(config)
	if err != nil {
		return err
	}
	served := make(chan error, 1)
	go func() { served <- s.Serve(listeners[0], listeners[1]) }()
	return errors.Join(use(&connection{address: listeners[0].Addr().String()}, listeners[1].Addr().String()), s.Shutdown(ctx), <-served)
}

func bench(ctx context.Context, out io.Writer, remote *connection, load loadgen.Load) error {
	options, err := remote.dialOptions()
	if err != nil {
		return err
	}
	result, err := loadgen.Run(ctx, load, func() (*grpc.ClientConn, error) { return grpc.NewClient(remote.address, options...) })
	if err != nil {
		return fmt.Errorf("bench against %s: %s", remote.address, remote.explain(err))
	}
	late := func(quantile float64) time.Duration { return result.Lateness(quantile).Round(100 * time.Microsecond) }
	fmt.Fprintf(out, "%d clients, batches of %d, %d pending each, delays of %v\n", load.Clients, load.Batch, load.Pending, load.Delay)
	fmt.Fprintf(out, "ended    %d delays in %v\n", result.Tasks, result.Elapsed.Round(time.Millisecond))
	fmt.Fprintf(out, "rate     %.0f delays a second\n", float64(result.Tasks)/result.Elapsed.Seconds())
	fmt.Fprintf(out, "late by  %v at the median, %v at the 99th percentile, %v at most\n", late(0.5), late(0.99), late(1))
	return nil
}
