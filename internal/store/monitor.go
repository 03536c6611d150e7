package store

import (
	"context"
	"fmt"
)

// Monitor tells how a store is doing.
type Monitor interface {
	// Check fails if the store as a whole can take no commit that its next opening would read.
	Check(ctx context.Context) error
	// Bytes is the room that the store takes, with its indexes and free pages.
	Bytes(ctx context.Context) (uint64, error)
	// WorldBytes is the size of a world's records. It may be from a moment ago.
	WorldBytes(ctx context.Context, name string) (uint64, error)
}

func (none) Check(context.Context) error           { return nil }
func (none) Bytes(context.Context) (uint64, error) { return 0, nil }

func (none) WorldBytes(_ context.Context, name string) (uint64, error) {
	return 0, inWorld(name, ErrNoWorld)
}

// worldError is an error about one world.
type worldError struct {
	name string
	err  error
}

func (e *worldError) Error() string { return fmt.Sprintf("world %q: %v", e.name, e.err) }
func (e *worldError) Unwrap() error { return e.err }

func inWorld(name string, err error) error {
	if err == nil {
		return nil
	}
	return &worldError{name, err}
}

// WorldsIn returns the names of the worlds that an error of [Store.Worlds] is about.
func WorldsIn(err error) (names []string) {
	switch err := err.(type) { //nolint:errorlint // errors.As would find only the first.
	case *worldError:
		return []string{err.name}
	case interface{ Unwrap() error }:
		return WorldsIn(err.Unwrap())
	case interface{ Unwrap() []error }:
		for _, part := range err.Unwrap() {
			names = append(names, WorldsIn(part)...)
		}
	}
	return names
}
