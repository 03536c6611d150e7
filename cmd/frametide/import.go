package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	frametide "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/cmd/frametide/internal/display"
	"github.com/frametide/frametide/cmd/frametide/internal/progress"
)

type importOptions struct {
	server connection
	world  string
	origin cubeFlag
}

func newImportCommand() *cobra.Command {
	var options importOptions
	command := &cobra.Command{
		Use:   "import [flags] FILE.vox",
		Short: "Place a MagicaVoxel scene in a running world",
		Long: `Send a MagicaVoxel file to a running server, which places it in a world as one edit.

The scene's z axis becomes the world's y, which is up. Its empty cells change nothing.
Each flag is also an environment variable: --addr is FRAMETIDE_ADDR.`,
		Example: "  frametide import --origin 0,64,0 examples/assets/lighthouse.vox",
		Args: func(command *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("import takes one argument, a .vox file; see '%s --help'", command.CommandPath())
			}
			return nil
		},
		PreRunE: flagsFromEnvironment,
		RunE: func(command *cobra.Command, args []string) error {
			result, err := options.run(command.Context(), args[0], command.ErrOrStderr())
			if err != nil {
				return fmt.Errorf("%s %s: %s", args[0], fateOfImport(result, err), options.server.explain(err))
			}
			fmt.Fprintf(command.OutOrStdout(), "placed %.0f cubes in world %s at %s\n", result.Value.Number(), display.Quote(options.world), &options.origin)
			return nil
		},
	}
	options.server.addFlags(command, defaultAddress)
	command.Flags().StringVar(&options.world, "world", "default", "`name` of the world")
	command.Flags().Var(&options.origin, "origin", "the cube at which the scene's origin is put")
	return command
}

// errUndecided marks an import that broke off once the server may have had the whole file.
var errUndecided = errors.New("undecided")

func (o *importOptions) run(ctx context.Context, path string, stderr io.Writer) (result frametide.Result, err error) {
	file, err := os.Open(path)
	if err != nil {
		return result, errors.Unwrap(err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return result, err
	} else if info.IsDir() {
		return result, errors.New("it is a folder")
	}
	admin, err := o.server.admin()
	if err != nil {
		return result, err
	}
	defer admin.Close()
	report, err := admin.InspectWorld(ctx, o.world)
	if err != nil {
		return result, err
	}
	noteIfManual(stderr, o.world, report.Config)

	bar := progress.New(stderr)
	defer bar.Clear()
	upload := &upload{file: file, size: uint64(info.Size()), bar: bar}
	result, err = admin.ImportScene(ctx, o.world, frametide.Int3(o.origin), upload, func(p frametide.Progress) {
		bar.Show("placing", p.Done, p.Total)
	})
	if err != nil && upload.whole && (ctx.Err() != nil || status.Code(err) == codes.Unavailable) {
		err = errors.Join(err, errUndecided)
	}
	return result, err
}

func fateOfImport(result frametide.Result, err error) string {
	switch {
	case result.Revision != 0:
		return "was placed, but may not be saved"
	case errors.Is(err, errUndecided):
		return "was placed either whole or not at all"
	default:
		return "was not imported"
	}
}

// upload shows how much of a file has been read.
type upload struct {
	file       io.Reader
	done, size uint64
	whole      bool
	bar        *progress.Bar
}

func (u *upload) Read(p []byte) (int, error) {
	n, err := u.file.Read(p)
	u.done, u.whole = u.done+uint64(n), errors.Is(err, io.EOF)
	u.bar.Show("sending", u.done, u.size)
	return n, err
}

// noteIfManual explains what would look like a hang. Stepping is left to whoever owns the world's clock.
func noteIfManual(stderr io.Writer, world string, config frametide.WorldConfig) {
	if config.Manual {
		fmt.Fprintf(stderr, "note: world %s is manual, so this ends only once something steps it\n", display.Quote(world))
	}
}

// cubeFlag is the position of a cube, written x,y,z.
type cubeFlag frametide.Int3

func (*cubeFlag) Type() string { return "x,y,z" }

func (c *cubeFlag) String() string { return fmt.Sprintf("%d,%d,%d", c.X, c.Y, c.Z) }

func (c *cubeFlag) Set(text string) error {
	const worldBits = 31 // Chunks have 27.
	fields := strings.Split(text, ",")
	if len(fields) != 3 {
		return errors.New("want three whole numbers, as in 0,64,-16")
	}
	for i, coordinate := range []*int32{&c.X, &c.Y, &c.Z} {
		n, err := strconv.ParseInt(strings.TrimSpace(fields[i]), 10, worldBits)
		if err != nil {
			return fmt.Errorf("%q is not a whole number from %d to %d", fields[i], -1<<(worldBits-1), 1<<(worldBits-1)-1)
		}
		*coordinate = int32(n)
	}
	return nil
}
