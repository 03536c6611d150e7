package store

import (
	"errors"

	"go.etcd.io/bbolt"
)

var stampKey = []byte("stamp")

// A stamp vouches for a folder's tallies as of one transaction. The first release keeps no tallies,
// so any write of its own leaves the stamp behind, and the records are then counted again.
type stamp struct {
	Transaction uint64
	// Worlds is of the worlds' names.
	Worlds digest
}

// readStamp also reports whether the last transaction to be committed wrote the stamp.
func readStamp(tx *bbolt.Tx) (s stamp, current bool) {
	last := uint64(tx.ID())
	if tx.Writable() {
		last--
	}
	sound := unsealFields(tx.Bucket(folderBucket).Get(stampKey), &s)
	return s, sound && s.Transaction == last
}

// writeStamped runs a write transaction. One that adds or removes a world must move the sequence of worlds.
func writeStamped(db *bbolt.DB, do func(worlds *bbolt.Bucket) error) error {
	return transact(db.Update, func(worlds *bbolt.Bucket) error {
		tx, sequence := worlds.Tx(), worlds.Sequence()
		s, current := readStamp(tx)
		if !current {
			for _, name := range namesOf(worlds) {
				// A world whose own page is damaged must not fail the commits of the others.
				_ = guard(func() error {
					world := worlds.Bucket([]byte(name))
					return world.Put(tallyKey, sealFields(countRecords(world)))
				})
			}
		}
		if err := do(worlds); err != nil {
			return err
		}
		if !current || worlds.Sequence() != sequence {
			s.Worlds = digestOfNames(namesOf(worlds))
		}
		s.Transaction = uint64(tx.ID())
		return tx.Bucket(folderBucket).Put(stampKey, sealFields(&s))
	})
}

func namesOf(worlds *bbolt.Bucket) (names []string) {
	cursor := worlds.Cursor()
	for key, _ := cursor.First(); key != nil; key, _ = cursor.Next() {
		names = append(names, string(key[:min(len(key), bbolt.MaxKeySize)])) // Only damage makes one longer.
	}
	return names
}

func digestOfNames(names []string) (d digest) {
	for _, name := range names {
		d.add(worldsBucket, []byte(name))
	}
	return d
}

// worldID tells a world from a later one of the same name.
type worldID struct {
	name   string
	serial uint64
}

// audit has the error of each world that had lost records when its folder was opened.
type audit map[worldID]error

func (a audit) check(name string, world *bbolt.Bucket) error {
	return a[worldID{name, world.Sequence()}]
}

// auditWorlds fails if the list of worlds is damaged. A world might then be missing, and its next user
// would get an empty one of the same name.
func auditWorlds(db *bbolt.DB) (audit, error) {
	found, errList := audit{}, corrupt("its list of worlds is not what was written")
	return found, transact(db.View, func(worlds *bbolt.Bucket) error {
		names := namesOf(worlds)
		s, current := readStamp(worlds.Tx())
		if current && s.Worlds != digestOfNames(names) {
			return errList
		}
		for _, name := range names {
			world := worlds.Bucket([]byte(name))
			if world == nil {
				return errList
			}
			err := guard(func() error {
				if current {
					return checkTally(world)
				}
				_, err := decodeHeader(name, world.Get(headerKey))
				return err
			})
			if errors.Is(err, errMisnamed) {
				return errList
			} else if err != nil && current {
				found[worldID{name, world.Sequence()}] = err
			}
		}
		return nil
	})
}
