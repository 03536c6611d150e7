package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/frametide/frametide/cmd/frametide/internal/taskfile"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

type createOptions struct {
	server             connection
	config             pb.WorldConfig
	from, terrain      string
	recording          string
	frame              uint64
	maxDelta, patience time.Duration
	lockstep, json     bool
	lockstepSeed       uint64
	rules, materials   settingsFile
	saved              savedFlags
}

func newCreateCommand() *cobra.Command {
	var o createOptions
	command := &cobra.Command{
		Use:   "create [flags] NAME",
		Short: "Create a world, which stays until it is deleted",
		Example: `  frametide worlds create --manual --terrain flat arena
  frametide worlds create --from arena --lockstep match
  frametide worlds create --rules rules.yaml --saved bag/,score --materials materials.yaml realm`,
		Args:              oneWorldName,
		ValidArgsFunction: cobra.NoFileCompletions,
		PreRunE:           flagsFromEnvironment,
		RunE: func(command *cobra.Command, args []string) error {
			request, err := o.request(command, args[0])
			if err != nil {
				return err
			}
			if o.recording != "" {
				request.FromRecording, err = recordedFrame(command.Context(), o.recording, givenFrame(command, "frame", &o.frame))
				if err != nil {
					return err
				}
			}
			response, err := callWorlds(command.Context(), &o.server, pb.WorldServiceClient.CreateWorld, request)
			if err != nil {
				return o.rules.locate(o.materials.locate(err))
			}
			return showWorld(command, o.json, "created", response.GetReport())
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&o.from, "from", "", "`name` of a world whose clocks, variables, cubes and spawned tasks to start with")
	flags.StringVar(&o.recording, "from-recording", "", "as --from, with a `file` that 'serve --record' wrote as the source")
	flags.Uint64Var(&o.frame, "frame", 0, "the `frame` of --from-recording at whose end to start (default the last)")
	markTypedOnly(command, "from-recording", "frame")
	flags.BoolVar(&o.config.Manual, "manual", false, "run frames only when they are stepped")
	flags.BoolVar(&o.lockstep, "lockstep", false, "as --manual, and frames also wait for clients to finish reacting")
	flags.Uint64Var(&o.lockstepSeed, "lockstep-seed", 0, "`number` that shuffles the order of turns, or 0 for that of names; implies --lockstep")
	flags.DurationVar(&o.patience, "patience", 0, "how long a client library waits for code that it woke; implies --lockstep (default 250ms)")
	flags.BoolVar(&o.config.Persistent, "persistent", false, "save the world and its edits, as --saved implies")
	o.saved.addFlags(command)
	o.rules.addFlag(command, "rules", taskfile.ReadRules, rulesUsage)
	o.materials.addFlag(command, "materials", taskfile.ReadMaterials, "YAML or JSON `file` of materials to add or replace; - is standard input")
	flags.StringVar(&o.config.Generator, "generator", "", "`name` of one of the server's generators, in place of --terrain")
	markTypedOnly(command, "generator") // FRAMETIDE_GENERATOR is for serve.
	flags.StringVar(&o.terrain, "terrain", "hills", "`kind` of terrain: hills, flat or empty")
	flags.Uint64Var(&o.config.Seed, "seed", 0, "`number` from which the terrain is generated")
	flags.Uint32Var(&o.config.FrameRate, "frame-rate", 60, "`frames` a second")
	flags.Uint32Var(&o.config.FixedRate, "fixed-rate", 50, "fixed `steps` a second")
	flags.DurationVar(&o.maxDelta, "max-delta", 0, "the most that a frame adds to scaled time (default a third of a second)")
	flags.BoolVar(&o.json, "json", false, "print the world's report as a line of JSON")
	o.server.addFlags(command, defaultAddress)
	completeFlag(command, "from", completeWorld)
	completeFlag(command, "generator", cobra.NoFileCompletions)
	completeFlag(command, "terrain", cobra.FixedCompletions([]string{"hills", "flat", "empty"}, cobra.ShellCompDirectiveNoFileComp))
	return command
}

// request leaves out the settings that were not given, so that a copy takes them from its source.
func (o *createOptions) request(command *cobra.Command, world string) (*pb.CreateWorldRequest, error) {
	flags, config := command.Flags(), &o.config
	switch {
	case flags.Changed("from") && o.from == "":
		return nil, errors.New("--from needs a world's name")
	case flags.Changed("from-recording") && (o.recording == "" || o.from != ""):
		return nil, errors.New("--from-recording needs a file's name, and takes the place of --from")
	case flags.Changed("frame") && o.recording == "":
		return nil, errors.New("--frame is for --from-recording; for frames a second, give --frame-rate")
	case flags.Changed("generator") && config.GetGenerator() == "":
		return nil, errors.New("--generator needs a generator's name")
	case flags.Changed("generator") && flags.Changed("terrain"):
		return nil, errors.New("--generator takes the place of --terrain; give only one")
	case o.rules.path == "-" && o.materials.path == "-":
		return nil, errors.New("only one of --rules and --materials can be standard input")
	}
	saved, savedErr := o.saved.message(command)
	config.Saved, config.Persistent = saved, config.GetPersistent() || saved != nil
	err := errors.Join(savedErr, o.rules.mergeInto(config, command), o.materials.mergeInto(config, command))
	if err != nil {
		return nil, err
	}
	if flags.Changed("terrain") {
		kind, err := taskfile.ParseEnum(config.Terrain.Descriptor(), o.terrain)
		if err != nil {
			return nil, fmt.Errorf("--terrain: %w", err)
		}
		config.Terrain = pb.TerrainKind(kind)
	}
	if !flags.Changed("frame-rate") {
		config.FrameRate = 0
	}
	if !flags.Changed("fixed-rate") {
		config.FixedRate = 0
	}
	config.MaxDelta = givenDuration(flags, "max-delta", o.maxDelta)
	if o.lockstep || flags.Changed("lockstep-seed") || flags.Changed("patience") {
		config.Manual = true
		config.Lockstep = &pb.Lockstep{Seed: o.lockstepSeed, Patience: givenDuration(flags, "patience", o.patience)}
	}
	return &pb.CreateWorldRequest{World: world, Config: config, From: o.from}, nil
}
