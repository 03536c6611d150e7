// Package store declares the types behind chunks.Claims and chunks.WorldLocation. An alias is the
// type that it names, import path included, so these released types cannot move. The store itself
// is the module's internal/store.
package store

// Claims decides which of the servers that share a database may change a world.
type Claims interface {
	// Confirm fails unless this server has the claim to a world, as of some moment during the
	// call. It returns the server's name.
	Confirm(world string) (server string, err error)
	// Fenced hears that another server has opened or erased a world, so calls on it fail.
	Fenced(world string)
}

// Location is a world in a store that is not open.
type Location struct {
	// Store is the path of a data folder, or a PostgreSQL URL.
	Store string
	World string
}
