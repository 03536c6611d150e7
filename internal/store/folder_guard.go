package store

import (
	"fmt"
	"runtime/debug"
)

// corruptError is damage to the database file itself. It matches ErrDamaged.
type corruptError string

func corrupt(format string, args ...any) error { return corruptError(fmt.Sprintf(format, args...)) }

func (e corruptError) Error() string      { return databaseName + " is damaged: " + string(e) }
func (corruptError) Is(target error) bool { return target == ErrDamaged }

// guard runs code that reads the memory map. bbolt trusts its pages, so on a corrupt one it
// panics or reads past the file, and a disk's read error arrives as a fault too.
func guard(read func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = corrupt("%v", cause)
		}
	}()
	return read()
}
