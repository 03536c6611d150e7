package store

// Key returns the key of a chunk's record in a folder.
func Key(pos Pos) []byte { return keyOf(placeOf(pos)) }

// Seal appends the checksum of data.
var Seal = seal
