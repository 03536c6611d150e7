package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	frametide "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/cmd/frametide/internal/display"
	"github.com/frametide/frametide/cmd/frametide/internal/export"
	"github.com/frametide/frametide/cmd/frametide/internal/progress"
)

type exportOptions struct {
	server         connection
	world          string
	radius         int
	origin, center cubeFlag
}

func newExportCommand() *cobra.Command {
	var options exportOptions
	command := &cobra.Command{
		Use:   "export [flags] OUT.glb|OUT.vox",
		Short: "Save part of a running world as glTF or as a MagicaVoxel scene",
		Long: `Save a box of chunks from a running server, in the format that the extension names.

A .glb is a closed mesh, for Blender or a game engine. A .vox is cells, for MagicaVoxel
or 'import'. A file of that name is replaced, once the new one is whole.
Each flag is also an environment variable: --addr is FRAMETIDE_ADDR.`,
		Example: "  frametide export --radius 4 world.glb",
		Args: func(command *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("export takes one argument, a .glb or .vox file to write; see '%s --help'", command.CommandPath())
			}
			return nil
		},
		PreRunE: flagsFromEnvironment,
		RunE: func(command *cobra.Command, args []string) error {
			if !command.Flags().Changed("center") {
				options.center = options.origin
			}
			summary, err := options.run(command.Context(), args[0], command.ErrOrStderr())
			if err != nil {
				return fmt.Errorf("nothing was exported: %s", options.server.explain(err))
			}
			for _, note := range summary.Notes {
				fmt.Fprintln(command.ErrOrStderr(), "note:", note)
			}
			fmt.Fprintf(command.OutOrStdout(), "wrote %s to %s, from cubes %s of world %s\n", summary.Size, args[0], options.region(), display.Quote(options.world))
			return nil
		},
	}
	flags := command.Flags()
	options.server.addFlags(command, defaultAddress)
	flags.StringVar(&options.world, "world", "default", "`name` of the world")
	flags.IntVar(&options.radius, "radius", 4, "`chunks`, of 16 cubes, to take on each side of the centre chunk")
	flags.Var(&options.origin, "origin", "the cube that becomes the file's origin")
	flags.Var(&options.center, "center", "a cube of the centre chunk")
	flags.Lookup("center").DefValue = "--origin"
	return command
}

func (o *exportOptions) region() export.Region {
	return export.Region{Center: frametide.ChunkOf(frametide.Int3(o.center)), Radius: o.radius, Origin: frametide.Int3(o.origin)}
}

func (o *exportOptions) run(ctx context.Context, path string, stderr io.Writer) (summary export.Summary, err error) {
	if o.radius < 0 {
		return summary, fmt.Errorf("--radius is %d; it must be 0 or more", o.radius)
	}
	format, err := export.FormatOf(path)
	if err != nil {
		return summary, err
	}
	session, err := o.server.connect(ctx, frametide.WithWorld(o.world), frametide.WithClientName("export"))
	if err != nil {
		return summary, err
	}
	defer session.Close()
	noteIfManual(stderr, o.world, session.Info().Config)
	model := format(o.world, o.region(), session.Info().Config.Materials)

	bar := progress.New(stderr)
	defer bar.Clear()
	err = export.ReplaceFile(path, func(file io.Writer) error {
		if err := o.load(ctx, session, model, bar); err != nil {
			return err
		}
		// Materials are only ever added, so those read last cover every chunk.
		materials, err := session.Run(ctx, frametide.GetMaterials())
		if err != nil {
			return err
		}
		bar.Show("writing", 0, 0)
		if summary, err = model.Write(file, materials.Colors); err != nil {
			return err
		}
		return ctx.Err()
	})
	if errors.Is(err, export.ErrEmpty) {
		err = fmt.Errorf("%w in cubes %s of world %q; give a larger --radius or another --center", err, o.region(), o.world)
	}
	return summary, err
}

func (o *exportOptions) load(ctx context.Context, session *frametide.Session, model export.Model, bar *progress.Bar) error {
	side := 2*uint64(o.radius) + 1
	var done uint64
	for chunk, err := range session.Start(ctx, frametide.LoadChunks(o.region().Center, o.radius, model.Content())).Chunks(ctx) {
		if err != nil {
			return err
		}
		if err := model.Add(chunk); err != nil {
			return err
		}
		done++
		bar.Show("loading", done, side*side*side)
	}
	return nil
}
