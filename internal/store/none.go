package store

import (
	"context"
	"errors"
	"io"
)

// ErrNoStore is the error of saving or opening a world when the Config named nowhere to keep it.
var ErrNoStore = errors.New("there is no data folder to save it in")

// none is the Store of the zero Config. It is always empty.
type none struct{ unshared }

func (none) Worlds(context.Context) (map[string]Header, error)   { return map[string]Header{}, nil }
func (none) Create(string, Header) error                         { return ErrNoStore }
func (none) Open(context.Context, string) (World, Header, error) { return nil, Header{}, ErrNoStore }
func (none) Erase(string) error                                  { return ErrNoStore }
func (none) BeginShutdown()                                      {}
func (none) Close() error                                        { return nil }

func (none) Header(_ context.Context, name string) (Header, error) {
	return Header{}, inWorld(name, ErrNoWorld)
}

func (none) Backup(context.Context, string, io.Writer) error {
	return errors.New("there is no data folder to copy it from")
}

// unshared is the part of a Store that is empty unless servers share it.
type unshared struct{}

func (unshared) ID() string                                             { return "" }
func (unshared) LastOpenedBy(context.Context, string) ([]string, error) { return nil, nil }
func (unshared) WithState(context.Context, byte) ([]string, error)      { return nil, nil }
