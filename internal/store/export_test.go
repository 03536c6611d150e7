package store

import "go.etcd.io/bbolt"

// Key returns the key of a chunk's record in a folder.
func Key(pos Pos) []byte { return keyOf(placeOf(pos)) }

// Seal appends the checksum of data.
var Seal = seal

// HangWrites is a write that stays in progress until a channel is closed, as on a hung disk.
func (f *Folder) HangWrites(until <-chan struct{}) error {
	return f.update(func(*bbolt.Bucket) error {
		<-until
		return nil
	})
}

// WriteWhile is a write that calls a function before it commits.
func (f *Folder) WriteWhile(do func() error) error {
	return f.update(func(*bbolt.Bucket) error { return do() })
}
