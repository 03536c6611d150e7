package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	"github.com/frametide/frametide/cmd/frametide/internal/taskfile"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// settingsFile is a flag that names a file, which gives one field of a world's config.
type settingsFile struct {
	flag, path string
	read       func(io.Reader) (*taskfile.Settings, error)
	// settings is nil until the file has been read.
	settings *taskfile.Settings
}

func (f *settingsFile) addFlag(command *cobra.Command, name string, read func(io.Reader) (*taskfile.Settings, error), usage string) {
	f.flag, f.read = name, read
	command.Flags().StringVar(&f.path, name, "", usage)
	completeFlag(command, name, cobra.FixedCompletions([]string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt))
}

// mergeInto adds the file's field to a config, if the flag was given.
func (f *settingsFile) mergeInto(config *pb.WorldConfig, command *cobra.Command) error {
	if !command.Flags().Changed(f.flag) {
		return nil
	} else if f.path == "" {
		return fmt.Errorf("--%s needs the name of a file", f.flag)
	}
	settings, err := interruptible(command.Context(), func() (*taskfile.Settings, error) {
		if f.path == "-" {
			return f.read(command.InOrStdin())
		}
		file, err := os.Open(f.path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		return f.read(file)
	})
	if named, ok := errors.AsType[*fs.PathError](err); ok {
		err = named.Err // The prefix has the path.
	}
	if err != nil {
		return fmt.Errorf("%s: %w", f.name(), err)
	}
	f.settings = settings
	warnOfText(command.ErrOrStderr(), f.name()+": ", settings.Warnings)
	proto.Merge(config, settings.Config)
	return nil
}

func (f *settingsFile) name() string {
	if f.path == "-" {
		return "--" + f.flag
	}
	return f.path
}

// refusedPath matches the path of the field with which a server begins its refusal of a config.
var refusedPath = regexp.MustCompile(`^(?:world config: )?((?:players|materials)[\w.\[\]]*)`)

// locate adds the file and the line to an error, if the server has refused something that the file gave.
func (f *settingsFile) locate(err error) error {
	if f.settings == nil || !errors.As(err, new(badRequestError)) {
		return err
	}
	found := refusedPath.FindStringSubmatch(err.Error())
	if found == nil || f.settings.Line(found[1]) == 0 {
		return err
	}
	return fmt.Errorf("%s: line %d: %w", f.name(), f.settings.Line(found[1]), err)
}

// savedFlags are those that give a world's list of saved variables.
type savedFlags struct {
	entries []string
	none    bool
}

func (s *savedFlags) addFlags(command *cobra.Command) {
	command.Flags().StringSliceVar(&s.entries, "saved", nil, "`names` of the variables to save, with commas between; bag/ is a prefix, and '*' is all")
	command.Flags().BoolVar(&s.none, "saved-none", false, "save the clocks, and no variable")
	markTypedOnly(command, "saved", "saved-none")
	completeFlag(command, "saved", cobra.NoFileCompletions)
}

// message returns nil if neither flag was given. It refuses an empty list, as from an unset shell
// variable, since an update would then take every variable off the disk.
func (s *savedFlags) message(command *cobra.Command) (*pb.Saved, error) {
	entries := make([]string, len(s.entries))
	for i, entry := range s.entries {
		entries[i] = strings.TrimSpace(entry)
	}
	switch listed := command.Flags().Changed("saved"); {
	case listed && s.none:
		return nil, errors.New("give only one of --saved and --saved-none")
	case listed && (len(entries) == 0 || slices.Contains(entries, "")):
		return nil, errors.New("--saved has an empty name; to save no variable, give --saved-none")
	case listed || s.none:
		return &pb.Saved{Variables: entries}, nil
	}
	return nil, nil
}
