// flags.sh compiles this file into cmd/frametide, which then lists its commands and
// flags and exits. The help text will not do, since it hides most flags' types.

package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func init() {
	root := newRootCommand()
	root.InitDefaultCompletionCmd()
	printCommandAndFlags(root)
	os.Exit(0)
}

func printCommandAndFlags(command *cobra.Command) {
	path := command.CommandPath()
	fmt.Println(path)
	for _, alias := range command.Aliases {
		fmt.Println(command.Parent().CommandPath(), alias)
	}
	printFlag := func(flag *pflag.Flag) {
		fmt.Printf("%s --%s takes %s\n", path, flag.Name, flag.Value.Type())
		if flag.Shorthand != "" {
			fmt.Printf("%s -%s is --%s\n", path, flag.Shorthand, flag.Name)
		}
	}
	command.LocalFlags().VisitAll(printFlag)
	command.InheritedFlags().VisitAll(printFlag)
	for _, child := range command.Commands() {
		printCommandAndFlags(child)
	}
}
