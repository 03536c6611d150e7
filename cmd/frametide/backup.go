package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/frametide/frametide/cmd/frametide/internal/display"
)

func newBackupCommand() *cobra.Command {
	var (
		server connection
		world  string
	)
	command := &cobra.Command{
		Use:   "backup [flags] FOLDER",
		Short: "Copy a running world to a new data folder",
		Long: `Copy a persistent world from a running server, with every edit that has succeeded.

FOLDER must not exist. It appears once it is whole, and 'serve --data FOLDER' opens it.
Each flag is also an environment variable: --addr is FRAMETIDE_ADDR.`,
		Args: func(command *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("backup takes one argument, the folder to make; see '%s --help'", command.CommandPath())
			}
			return nil
		},
		PreRunE: flagsFromEnvironment,
		RunE: func(command *cobra.Command, args []string) error {
			if err := backUp(command.Context(), &server, world, args[0]); err != nil {
				return fmt.Errorf("no backup was made: %s", server.explain(err))
			}
			fmt.Fprintf(command.OutOrStdout(), "copied world %s to %s\n", display.Quote(world), args[0])
			return nil
		},
	}
	server.addFlags(command, defaultAddress)
	command.Flags().StringVar(&world, "world", "default", "`name` of the world")
	return command
}

func backUp(ctx context.Context, server *connection, world, folder string) error {
	admin, err := server.admin()
	if err != nil {
		return err
	}
	defer admin.Close()
	return admin.BackupWorld(ctx, world, folder)
}
