package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/frametide/frametide/cmd/frametide/internal/display"
	"github.com/frametide/frametide/cmd/frametide/internal/taskfile"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

type updateOptions struct {
	server connection
	rules  settingsFile
	saved  savedFlags
	json   bool
}

func newUpdateCommand() *cobra.Command {
	var o updateOptions
	command := &cobra.Command{
		Use:   "update [flags] NAME",
		Short: "Replace a world's player rules, or its list of saved variables",
		Long: `Replace a world's player rules, or its list of saved variables. What is not given stays as it is.

New rules apply to running sessions at once. A variable that the new list leaves out is taken off the disk.`,
		Example: `  frametide worlds update --rules rules.yaml arena
  frametide worlds update --saved bag/,score arena`,
		Args:              oneWorldName,
		ValidArgsFunction: completeWorldArgument,
		PreRunE:           flagsFromEnvironment,
		RunE:              func(command *cobra.Command, args []string) error { return o.update(command, args[0]) },
	}
	command.Flags().SortFlags = false
	o.rules.addFlag(command, "rules", taskfile.ReadRules, rulesUsage)
	markTypedOnly(command, "rules")
	o.saved.addFlags(command)
	command.Flags().BoolVar(&o.json, "json", false, "print the world's report as a line of JSON")
	o.server.addFlags(command, defaultAddress)
	return command
}

const rulesUsage = "YAML or JSON `file` of what signed players may do; - is standard input"

func (o *updateOptions) update(command *cobra.Command, world string) error {
	saved, err := o.saved.message(command)
	if err != nil {
		return err
	}
	var config pb.WorldConfig
	err = o.rules.mergeInto(&config, command)
	if err != nil {
		return err
	}
	if saved == nil && config.GetPlayers() == nil {
		return fmt.Errorf("update needs --rules, --saved or --saved-none; see '%s --help'", command.CommandPath())
	}
	request := &pb.UpdateWorldRequest{World: world, Players: config.GetPlayers(), Saved: saved}
	response, err := callWorlds(command.Context(), &o.server, pb.WorldServiceClient.UpdateWorld, request)
	if err != nil {
		return o.rules.locate(err)
	}
	return showWorld(command, o.json, "updated", response.GetReport())
}

// showWorld prints what has been done to a world, and the settings that it then has.
func showWorld(command *cobra.Command, asJSON bool, done string, report *pb.Report) error {
	return show(command.OutOrStdout(), asJSON, report, done+" "+display.World(report)+"\n"+display.Settings(report.GetConfig()))
}
