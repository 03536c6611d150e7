package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/bits"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"go.etcd.io/bbolt"

	"github.com/frametide/frametide/internal/durable"
)

const (
	databaseName = "worlds.db"
	folderFormat = 1

	// lockWait lets a server that has just been killed finish dying.
	lockWait = 250 * time.Millisecond
	// growStep replaces bbolt's 16 MiB, which would be most of a small world's file.
	growStep = 1 << 20
)

// openDatabase also returns the database's file, which the database closes.
func openDatabase(folder string) (db *bbolt.DB, file *os.File, err error) {
	path := filepath.Join(folder, databaseName)
	_, err = os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = createDatabase(path)
	}
	if err != nil {
		return nil, nil, err
	}
	size, err := vetDatabase(path)
	if err != nil {
		return nil, nil, err
	}
	options := &bbolt.Options{Timeout: lockWait, NoStatistics: true, InitialMmapSize: mapSize(size)}
	options.OpenFile = func(name string, flag int, mode os.FileMode) (_ *os.File, err error) {
		file, err = os.OpenFile(name, flag&^os.O_CREATE, mode)
		return file, err
	}
	db, err = bbolt.Open(path, 0o600, options)
	if errors.Is(err, syscall.ENOMEM) { // The address space is limited.
		options.InitialMmapSize = 0
		db, err = bbolt.Open(path, 0o600, options)
	}
	if err != nil {
		return nil, nil, err
	}
	db.AllocSize = growStep
	return db, file, nil
}

// mapSize leaves a file room to grow in its memory map, which costs only address space. A
// commit that outgrows the map waits for every reader, and a backup reads for long.
func mapSize(fileSize int64) int {
	if bits.UintSize < 64 || runtime.GOOS == "windows" { // Windows grows the file to match.
		return 0
	}
	return int(fileSize + 64<<30)
}

// createDatabase builds a database under another name, so that a file with the real name is
// always whole, and one that is empty or short is known to be damaged.
func createDatabase(path string) error {
	folder := filepath.Dir(path)
	if err := durable.MkdirAll(folder); err != nil {
		return err
	}
	draft, err := os.CreateTemp(folder, databaseName+".new-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	db, err := initDatabase(draft)
	if err != nil {
		return err
	}
	if err := db.Close(); err != nil {
		return err
	}
	// If another server got there first, the lock decides which of the two runs.
	if err := durable.Publish(draft.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// initDatabase takes over an empty file, and makes it a database with no worlds.
func initDatabase(file *os.File) (*bbolt.DB, error) {
	db, err := bbolt.Open(file.Name(), 0o600, &bbolt.Options{
		OpenFile: func(string, int, os.FileMode) (*os.File, error) { return file, nil },
	})
	if err != nil {
		return nil, err
	}
	err = db.Update(func(tx *bbolt.Tx) error {
		folder, err := tx.CreateBucket(folderBucket)
		if err != nil {
			return err
		}
		_, err = tx.CreateBucket(worldsBucket)
		return errors.Join(err, folder.Put(formatKey, seal([]byte{folderFormat})))
	})
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// vetDatabase checks a file without writing to it, and returns its size.
func vetDatabase(path string) (size int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	if err := checkStart(file); err != nil {
		return 0, err
	}
	// This takes the lock, and trusts no more of the file than its two meta pages.
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{ReadOnly: true, Timeout: lockWait})
	if err != nil {
		return 0, fmt.Errorf("%s: %w", databaseName, err)
	}
	defer db.Close()
	if size, err = checkPages(file, db.Info().PageSize); err != nil {
		return 0, err
	}
	return size, guard(func() error { return db.View(checkFormat) })
}

var errForeign = errors.New(databaseName + " is not a Frametide database, or its start is overwritten")

// checkStart tells apart the files for which bbolt has only "invalid database".
func checkStart(file *os.File) error {
	start := make([]byte, leastFileSize)
	n, err := file.ReadAt(start, 0)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case n > 0 && native.Uint32(start[pageHeaderLen:]) != boltMagic:
		return errForeign
	case n < len(start):
		return corrupt("it is cut short at %d bytes", n)
	}
	return nil
}

func checkFormat(tx *bbolt.Tx) error {
	folder := tx.Bucket(folderBucket)
	if folder == nil {
		return errForeign
	}
	_, err := unsealFormat(folder.Get(formatKey), folderFormat)
	if errors.Is(err, ErrDamaged) {
		return corrupt("its format number is unreadable")
	}
	return err
}
