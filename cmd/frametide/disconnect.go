package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/frametide/frametide/cmd/frametide/internal/display"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

func newDisconnectCommand() *cobra.Command {
	var (
		server  connection
		request pb.DisconnectOwnerRequest
	)
	command := &cobra.Command{
		Use:   "disconnect [flags] --player ID | --owner NUMBER",
		Short: "End the session of a player or an owner, and cancel its tasks",
		Long: `End the session of a player or an owner, and cancel its tasks. 'frametide inspect' lists both.

A player can join again. To keep one out, take its id off the rules' allowed with 'frametide worlds update'.`,
		Example: `  frametide disconnect --world arena --player ann
  frametide disconnect --world arena --owner 3`,
		// A player's id may be a number, so a bare argument could mean either.
		Args: func(command *cobra.Command, args []string) error {
			if len(args) > 0 || command.Flags().Changed("player") == command.Flags().Changed("owner") {
				return fmt.Errorf("disconnect takes either --player ID or --owner NUMBER; see '%s --help'", command.CommandPath())
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		PreRunE:           flagsFromEnvironment,
		RunE: func(command *cobra.Command, _ []string) error {
			who := "player " + display.Quote(request.GetPlayer())
			switch byOwner := command.Flags().Changed("owner"); {
			case byOwner && request.GetOwnerId() == 0:
				return errors.New("owner 0 is the world itself; end one of its tasks with: frametide run 'cancel: {spawned: KEY}'")
			case byOwner:
				who = fmt.Sprint("owner ", request.GetOwnerId())
			case request.GetPlayer() == "":
				return errors.New("--player needs a player's id")
			}
			_, err := callWorlds(command.Context(), &server, pb.WorldServiceClient.DisconnectOwner, &request)
			if err != nil {
				return err
			}
			fmt.Fprintf(command.OutOrStdout(), "disconnected %s from world %s\n", who, display.Quote(request.GetWorld()))
			return nil
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&request.World, "world", "default", "`name` of the world")
	flags.StringVar(&request.Player, "player", "", "`id` of a signed player")
	flags.Uint64Var(&request.OwnerId, "owner", 0, "`number` of an owner")
	markTypedOnly(command, "player", "owner")
	server.addFlags(command, defaultAddress)
	completeFlag(command, "player", completePlayer)
	completeFlag(command, "owner", cobra.NoFileCompletions)
	return command
}
