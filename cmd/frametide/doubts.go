package main

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/frametide/frametide/cmd/frametide/internal/display"
	"github.com/frametide/frametide/cmd/frametide/internal/spelling"
	"github.com/frametide/frametide/cmd/frametide/internal/taskfile"
)

func warn(stderr io.Writer, text string) { fmt.Fprintln(stderr, "warning:", display.Message(text)) }

// warnOfText prints a text's warnings. prefix names its file.
func warnOfText(stderr io.Writer, prefix string, warnings []taskfile.Error) {
	for _, warning := range warnings {
		warn(stderr, prefix+warning.Error())
	}
}

// nameFlags are matched against names in the server, and so are the arguments of nameCommands.
var (
	nameFlags    = []string{"world", "from", "as", "hold", "player", "participants", "until-done", "saved", "client-name", "jwt-issuer", "jwt-audience", "variable", "owner"}
	nameCommands = []string{"answer", "inspect", "token", "create", "update", "delete"}
)

// doubtFlags makes a command and its subcommands warn of flags and arguments that may not be read as they were meant.
// None is refused, since a script may depend on how it is read.
func doubtFlags(command *cobra.Command) {
	for _, child := range command.Commands() {
		doubtFlags(child)
	}
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if slices.Contains([]string{"int", "uint32", "uint64"}, flag.Value.Type()) {
			flag.Value = wholeFlag{flag.Value, flag.Name, command}
		}
	})
	run := command.RunE
	if run == nil {
		return
	}
	command.RunE = func(command *cobra.Command, args []string) error {
		doubtNames(command, args)
		return run(command, args)
	}
}

func doubtNames(command *cobra.Command, args []string) {
	stderr := command.ErrOrStderr()
	command.Flags().Visit(func(flag *pflag.Flag) {
		if !slices.Contains(nameFlags, flag.Name) {
			return
		}
		names := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			names = list.GetSlice()
		}
		for _, name := range names {
			doubtName(stderr, "--"+flag.Name, name)
		}
	})
	if dash := command.ArgsLenAtDash(); command.Name() == "answer" && dash >= 0 {
		args = args[:dash]
	}
	for _, name := range args {
		if slices.Contains(nameCommands, command.Name()) {
			doubtName(stderr, command.Name(), name)
		}
	}
}

func doubtName(stderr io.Writer, where, name string) {
	use := spelling.Exact
	switch where {
	case "--saved":
		name, use = strings.TrimSpace(name), spelling.Entry
	case "token", "--player", "--owner":
		use = spelling.PlayerID
	case "--variable":
		if name == "*" {
			return
		}
		use = spelling.Topics
	case "--jwt-issuer", "--jwt-audience": // Each may be a URL that ends in a slash.
		use = spelling.Prefix
	}
	problem := spelling.Check(name, use).Problem
	switch {
	case name == "" && (where == "--world" || where == "inspect"):
		problem = `is empty, as from an unset variable, and so means "default"`
	case name == "" && where == "--hold":
		problem = "is empty, as from an unset variable, so nothing is held"
	case strings.HasPrefix(name, "--"):
		problem = "looks like a flag, but is read as the name"
	case (name == "true" || name == "false") && !strings.HasPrefix(where, "--"):
		problem = "is read as a name; a switch takes its value after an equals sign, as in --json=false"
	case where == "answer" && strings.ContainsAny(name, ", "):
		problem = "is read as one method; give each as an argument of its own"
	case (where == "--saved" || where == "--participants") && problem == "" && strings.Contains(name, " "):
		problem = "is read as one name; put commas between several"
	}
	if problem != "" {
		warn(stderr, fmt.Sprintf("%s: %.80q %s", where, name, problem))
	}
}

// wholeFlag warns of a leading zero, with which pflag reads a number as octal.
type wholeFlag struct {
	pflag.Value
	name    string
	command *cobra.Command
}

var leadingZero = regexp.MustCompile(`^\+?0+([1-9]\d*)$`)

func (f wholeFlag) Set(text string) error {
	err := f.Value.Set(text)
	padded := leadingZero.FindStringSubmatch(text)
	switch {
	case err != nil:
		return fmt.Errorf("give a whole number that fits a %s, in plain digits with no leading zero", f.Type())
	case padded != nil && padded[1] != f.String():
		warn(f.command.ErrOrStderr(), fmt.Sprintf("--%s: %s is read as octal, and so is %s; for %s leave out the leading zero", f.name, text, f.String(), padded[1]))
	}
	return nil
}
