package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/frametide/frametide/cmd/frametide/internal/display"
	"github.com/frametide/frametide/cmd/frametide/internal/spelling"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

func newWorldsCommand() *cobra.Command {
	command := newListCommand()
	command.Use, command.Short = "worlds", "List, create, update and delete worlds"
	command.Args = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		if nearest := spelling.Nearest(args[0], []string{"list", "create", "update", "delete"}); nearest != "" {
			return fmt.Errorf("worlds has no command %q; did you mean %s?", args[0], nearest)
		}
		return fmt.Errorf("worlds has no command %q; choose from list, create, update and delete", args[0])
	}
	command.AddCommand(newListCommand(), newCreateCommand(), newUpdateCommand(), newDeleteCommand())
	return command
}

func newListCommand() *cobra.Command {
	var (
		server connection
		asJSON bool
	)
	command := &cobra.Command{
		Use:               "list",
		Short:             "List the worlds",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		PreRunE:           flagsFromEnvironment,
		RunE: func(command *cobra.Command, _ []string) error {
			list, err := callWorlds(command.Context(), &server, pb.WorldServiceClient.ListWorlds, &pb.ListWorldsRequest{})
			if err != nil {
				return err
			}
			for _, warning := range list.GetWarnings() {
				fmt.Fprintln(command.ErrOrStderr(), "note:", display.Escape(warning))
			}
			return show(command.OutOrStdout(), asJSON, list, display.Worlds(list))
		},
	}
	command.Flags().SortFlags = false
	command.Flags().BoolVar(&asJSON, "json", false, "print the list as a line of JSON")
	server.addFlags(command, defaultAddress)
	return command
}

func newDeleteCommand() *cobra.Command {
	var (
		server connection
		erase  bool
	)
	command := &cobra.Command{
		Use:               "delete [flags] NAME",
		Short:             "End a world's sessions and remove it",
		Args:              oneWorldName,
		ValidArgsFunction: completeWorldArgument,
		PreRunE:           flagsFromEnvironment,
		RunE: func(command *cobra.Command, args []string) error {
			_, err := callWorlds(command.Context(), &server, pb.WorldServiceClient.DeleteWorld, &pb.DeleteWorldRequest{World: args[0], Erase: erase})
			if err != nil {
				return err
			}
			fmt.Fprintf(command.OutOrStdout(), "deleted world %s\n", display.Quote(args[0]))
			return nil
		},
	}
	command.Flags().SortFlags = false
	command.Flags().BoolVar(&erase, "erase", false, "delete a persistent world too, with all that it has saved")
	markTypedOnly(command, "erase")
	server.addFlags(command, defaultAddress)
	return command
}

// oneWorldName refuses an empty name, as from an unset variable: the server would take it for "default".
func oneWorldName(command *cobra.Command, args []string) error {
	if len(args) != 1 || args[0] == "" {
		return fmt.Errorf("%s takes one argument, the world's name; see '%s --help'", command.Name(), command.CommandPath())
	}
	return nil
}
