package server_test

import (
	"maps"
	"testing"

	"github.com/frametide/frametide/internal/credential/credentialtest"
	"github.com/frametide/frametide/server"
)

func init() {
	maps.Copy(limitCases, map[string]limitCase{
		"max-player-sessions": asPlayer(limitCases["max-sessions"]),
		"max-player-worlds": asPlayer(limitCase{limit: 3, try: func(f *fixture, size int) string {
			for range size - 1 {
				f.join(manualWorld(""))
			}
			return f.refusalOf(f.refusal(manualWorld("")))
		}}),
		"max-player-tasks": asPlayer(limitCase{limit: 5, try: func(f *fixture, size int) string {
			p := f.join(nil)
			p.submit(numbered(`id: %d promise {}`, size-1)...)
			return p.try(spec(`next_frame {}`))
		}}),
		"max-player-variables":      asPlayer(limitCases["max-variables"]),
		"max-player-variable-bytes": asPlayer(limitCases["max-variable-bytes"]),
		"max-player-unsaved-bytes":  asPlayer(limitCases["max-unsaved-bytes"]),
		// Each of these chunks counts 512 bytes for its cubes, 8 for its palette and 512 for its record.
		"max-player-stored-bytes": asPlayer(limitCase{limit: 3 * 1032, within: 3, past: 4, try: func(f *fixture, size int) string {
			return f.join(nil).try(specf(`edit {fills {min {y: 4096} max {x: %d y: 4096} cube: 1}}`, 16*size-1))
		}}),
	})
}

// asPlayer is a case in which the fixture's connection is a player's, and the default world is persistent.
func asPlayer(c limitCase) limitCase {
	try := c.try
	c.config = func(t *testing.T, _ int) server.Config {
		return server.Config{PlayerTokenFile: credentialtest.File(t, playerToken), DataDir: t.TempDir()}
	}
	c.try = func(f *fixture, size int) string {
		f.conn = f.dialAs(playerToken)
		return try(f, size)
	}
	return c
}
