// Package tapetest keeps a tape in memory, for tests.
package tapetest

import (
	"io"
	"slices"

	"github.com/frametide/frametide/internal/tape"
)

// Memory is a tape.Sink, and then a tape.Source. It cuts the tape wherever it may be cut.
type Memory struct {
	// Pieces each end with a check.
	Pieces [][]byte
	// Aborted is the reason that Abort was given.
	Aborted string
}

// Write implements tape.Sink.
func (m *Memory) Write(entries []byte, check tape.Check) bool {
	m.Pieces = append(m.Pieces, check.Append(slices.Clone(entries)))
	return true
}

// Abort implements tape.Sink.
func (m *Memory) Abort(reason string) { m.Aborted = reason }

// Next implements tape.Source. It removes the piece that it returns.
func (m *Memory) Next() (piece []byte, _ error) {
	if len(m.Pieces) == 0 {
		return nil, io.EOF
	}
	piece, m.Pieces = m.Pieces[0], m.Pieces[1:]
	return piece, nil
}
