package world

import (
	"errors"

	"github.com/frametide/frametide/internal/tape"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/server/internal/wire"
)

// Driver is a kernel's driver as a server runs it.
type Driver struct {
	// Kernel is nil if the world is to go without.
	Kernel kernel.Driver
	// Codec is nil for a driver that only calls reach.
	Codec wire.Codec
	// Link, if set, is given all of the world's drivers once they are open.
	Link func(all []kernel.Driver)
	// Close, if set, is called after the kernel has closed or has panicked. It fails if it could not
	// save something.
	Close func() error
	// Snapshot, if set, is called on the loop to take the driver's state. Restore gives that to the same
	// driver of a new world, before it has a kernel.
	Snapshot func() DriverState
	Restore  func(DriverState) error
	// Record, if set, is called once the kernel of a recorded world exists. It has the driver note its own state.
	Record func(*tape.Tape)
	// Storage is set by one driver of a persistent world.
	Storage Storage
}

// OpenDriver makes the Driver of one world.
type OpenDriver func(world string, config wire.WorldConfig) (Driver, error)

// DriverOf returns the world's first driver that is a T.
func DriverOf[T any](w *World) (driver T, found bool) {
	for _, d := range w.drivers {
		if driver, found = d.Kernel.(T); found {
			break
		}
	}
	return driver, found
}

type drivers []Driver

func openDrivers(openers []OpenDriver, world string, config wire.WorldConfig) (opened drivers, _ error) {
	for _, open := range openers {
		d, err := open(world, config)
		if err != nil {
			return nil, opened.abandon(err)
		}
		if d.Kernel != nil {
			opened = append(opened, d)
		}
	}
	for _, d := range opened {
		if d.Link != nil {
			d.Link(opened.forKernel())
		}
	}
	return opened, nil
}

func (all drivers) forKernel() (list []kernel.Driver) {
	for _, d := range all {
		list = append(list, d.Kernel)
	}
	return list
}

func (all drivers) codecs() (list []wire.Codec) {
	for _, d := range all {
		if d.Codec != nil {
			list = append(list, d.Codec)
		}
	}
	return list
}

// abandon closes the drivers of a world that failed to open, and returns why it did.
func (all drivers) abandon(cause error) error {
	err := all.close()
	if err != nil {
		return errors.Join(cause, err)
	}
	return cause
}

func (all drivers) close() (err error) {
	for _, d := range all {
		if d.Close != nil {
			err = errors.Join(err, d.Close())
		}
	}
	return err
}
