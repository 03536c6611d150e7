package server

import (
	"log/slog"
	"os"
	"path/filepath"
)

// warnOfSecretAssets only warns, since a server that has no players may be set up so.
func warnOfSecretAssets(config Config, logger *slog.Logger) {
	for _, path := range []string{config.DataDir, config.AdminTokenFile, config.PlayerTokenFile, config.JWTKeyFile, config.TLSKeyFile} {
		if path != "" && config.AssetDir != "" && isWithin(path, config.AssetDir) {
			logger.Warn("any player can load this, since it is within the asset folder; move it out", "path", path)
		}
	}
}

// isWithin reports whether a path is a folder, or is below it. Both must exist.
func isWithin(inner, outer string) bool {
	outerInfo, err := os.Stat(outer)
	if err == nil {
		inner, err = filepath.Abs(inner)
	}
	if err == nil {
		inner, err = filepath.EvalSymlinks(inner)
	}
	for below := ""; err == nil && inner != below; inner, below = filepath.Dir(inner), inner {
		if info, err := os.Stat(inner); err == nil && os.SameFile(info, outerInfo) {
			return true
		}
	}
	return false
}
