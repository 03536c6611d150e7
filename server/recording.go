package server

import (
	"fmt"

	"github.com/frametide/frametide/internal/tape/tapefile"
	"github.com/frametide/frametide/server/internal/world"
)

// openRecordings returns nil for a server that records nothing.
func openRecordings(config Config, env *world.Environment) (*tapefile.Folder, error) {
	if config.RecordDir == "" {
		return nil, nil
	}
	folder, err := tapefile.OpenFolder(tapefile.Config{
		Path: config.RecordDir, FileBytes: int64(env.Limits.RecordFileBytes), FolderBytes: int64(env.Limits.RecordFolderBytes), Logger: env.Logger,
	})
	if err == nil && config.AssetDir != "" && isWithin(config.RecordDir, config.AssetDir) {
		return nil, fmt.Errorf("the folder for recordings, %s, is within the asset folder, so any player could load them; use another", config.RecordDir)
	}
	return folder, err
}
