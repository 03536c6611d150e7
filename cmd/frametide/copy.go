package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/frametide/frametide/cmd/frametide/internal/display"
	"github.com/frametide/frametide/kernel/chunks"
)

func newCopyCommand() *cobra.Command {
	var world, as string
	command := &cobra.Command{
		Use:   "copy [flags] FROM TO",
		Short: "Copy a saved world between data folders and PostgreSQL",
		Long: `Copy a persistent world from one store to another, whole or not at all.

FROM and TO are each a data folder that no server is using, or a postgres:// URL. A cluster
may be running. TO is made if need be, and must have no world of that name.
Leave the password out of a URL, and it is taken from PGPASSWORD or ~/.pgpass.`,
		Example: "  frametide copy --world default --as lobby ./frametide-data postgres://frametide@db/frametide",
		Args: func(command *cobra.Command, args []string) error {
			if len(args) != 2 || args[0] == "" || args[1] == "" {
				return fmt.Errorf("copy takes two arguments, each a data folder or a postgres:// URL; see '%s --help'", command.CommandPath())
			}
			return nil
		},
		PreRunE: flagsFromEnvironment,
		RunE: func(command *cobra.Command, args []string) error {
			from, to := chunks.WorldLocation{Store: args[0], World: world}, chunks.WorldLocation{Store: args[1], World: cmp.Or(as, world)}
			if to.World != strings.ToValidUTF8(to.World, "") {
				return fmt.Errorf("no copy was made: the name %q is not UTF-8", to.World)
			}
			count, err := chunks.CopyWorld(command.Context(), from, to)
			if err != nil {
				return fmt.Errorf("no copy was made: %w", err)
			}
			fmt.Fprintf(command.OutOrStdout(), "copied world %s as %s; edited chunks: %d\n", display.Quote(from.World), display.Quote(to.World), count)
			return nil
		},
	}
	command.Flags().StringVar(&world, "world", "default", "`name` of the world")
	command.Flags().StringVar(&as, "as", "", "`name` of the copy, if not the same")
	return command
}
