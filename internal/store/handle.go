package store

import "context"

// Handle carries an open world through an exported Config to its driver. It has no exported field
// or method, so other modules can neither make one nor come to depend on [World].
type Handle struct{ opened *Opened }

// Opened is what a Handle carries.
type Opened struct {
	Name  string
	World World
	// Header is as of the opening.
	Header Header
	// Scan is nil if the store cannot list a world's chunks.
	Scan Scan
}

// OpenHandle opens a world for a driver.
func OpenHandle(ctx context.Context, from Store, name string) (Handle, error) {
	world, header, err := from.Open(ctx, name)
	if err != nil {
		return Handle{}, err
	}
	opened := Opened{Name: name, World: world, Header: header}
	if scanner, ok := from.(interface{ scanOf(string) Scan }); ok {
		opened.Scan = scanner.scanOf(name)
	}
	return Wrap(opened), nil
}

// Wrap returns the Handle of a world that is open already.
func Wrap(opened Opened) Handle { return Handle{&opened} }

// Unwrap returns what a Handle carries, or nil for the zero Handle.
func Unwrap(h Handle) *Opened { return h.opened }
