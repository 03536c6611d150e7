package main

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// completeWorldFlags completes the --world of every command that talks to a server.
func completeWorldFlags(command *cobra.Command) {
	if command.Flags().Lookup("world") != nil && command.Flags().Lookup("addr") != nil {
		completeFlag(command, "world", completeWorld)
	}
	for _, child := range command.Commands() {
		completeWorldFlags(child)
	}
}

func completeFlag(command *cobra.Command, name string, complete cobra.CompletionFunc) {
	if err := command.RegisterFlagCompletionFunc(name, complete); err != nil {
		panic(err) // There is no such flag, or it has a function already.
	}
}

func completeWorldArgument(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return completeWorld(command, args, typed)
}

// shellWord matches the names that every shell takes as they are. Any player can name a world.
var shellWord = regexp.MustCompile(`^[\pL\pN][\pL\pN_./@+-]*$`)

func completeWorld(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	return completeFromServer(command, args, typed, func(ctx context.Context, server *connection) (names []string) {
		list, _ := callWorlds(ctx, server, pb.WorldServiceClient.ListWorlds, &pb.ListWorldsRequest{}) // With no answer, nothing is offered.
		for _, report := range list.GetWorlds() {
			names = append(names, report.GetWorld())
		}
		return names
	})
}

func completePlayer(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	return completeFromServer(command, args, typed, func(ctx context.Context, server *connection) (ids []string) {
		_ = flagsFromEnvironment(command, args) // A bad variable is reported when the command runs.
		request := &pb.InspectWorldRequest{World: command.Flag("world").Value.String()}
		response, _ := callWorlds(ctx, server, pb.WorldServiceClient.InspectWorld, request) // With no answer, nothing is offered.
		for _, owner := range response.GetReport().GetOwners() {
			ids = append(ids, owner.GetPlayer())
		}
		return ids
	})
}

// completeFromServer offers the names that ask gets from the server that the flags typed so far, and the environment, lead to.
func completeFromServer(command *cobra.Command, args []string, typed string, ask func(context.Context, *connection) []string) ([]string, cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(command.Context(), 2*time.Second)
	defer cancel()
	server, err := connectionOf(command, args)
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	names := slices.DeleteFunc(ask(ctx, server), func(name string) bool { return !strings.HasPrefix(name, typed) || !shellWord.MatchString(name) })
	slices.Sort(names)
	return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
}

// connectionOf copies the connection that a command keeps to itself, by way of its flags.
func connectionOf(command *cobra.Command, args []string) (*connection, error) {
	server, twin := &connection{}, &cobra.Command{}
	server.addFlags(twin, defaultAddress)
	var err error
	command.Flags().Visit(func(flag *pflag.Flag) {
		if twin.Flags().Lookup(flag.Name) != nil {
			err = errors.Join(err, twin.Flags().Set(flag.Name, flag.Value.String()))
		}
	})
	return server, errors.Join(err, flagsFromEnvironment(twin, args))
}
