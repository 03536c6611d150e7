package main

import (
	"github.com/spf13/cobra"

	"github.com/frametide/frametide/cmd/frametide/internal/display"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

func newInspectCommand() *cobra.Command {
	var (
		server connection
		world  string
		asJSON bool
	)
	command := &cobra.Command{
		Use:   "inspect [flags] [WORLD]",
		Short: "Show a world's tasks as a tree, and what each waits for",
		Long: `Show a world's clocks, settings and variables, and each owner's player, memory, worker time and tasks, with what
they wait for. Owner 0 is the world itself, with the tasks that were spawned.

Each flag is also an environment variable: --addr is FRAMETIDE_ADDR.`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeWorldArgument,
		PreRunE:           flagsFromEnvironment,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 1 {
				world = args[0]
			}
			response, err := callWorlds(command.Context(), &server, pb.WorldServiceClient.InspectWorld, &pb.InspectWorldRequest{World: world})
			if err != nil {
				return err
			}
			return show(command.OutOrStdout(), asJSON, response.GetReport(), display.Report(response.GetReport()))
		},
	}
	command.Flags().SortFlags = false
	command.Flags().StringVar(&world, "world", "default", "`name` of the world, if it is not the argument")
	command.Flags().BoolVar(&asJSON, "json", false, "print the report as a line of JSON")
	server.addFlags(command, defaultAddress)
	return command
}
