package store

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
)

// image is a world as of one moment, in the bytes that any store keeps. Records are not decoded,
// so a damaged or newer one stays as it is.
type image struct {
	header []byte
	// entries come in the order of their places, and end after an error.
	entries iter.Seq2[entry, error]
}

// entry is a chunk's record, which is never nil and which its receiver may keep.
type entry struct {
	at     place
	sealed []byte
}

// reading follows an image's entries, to tell the source's failure from the destination's.
type reading struct {
	count int
	err   error
}

func (r *reading) watch(entries iter.Seq2[entry, error]) iter.Seq2[entry, error] {
	return func(yield func(entry, error) bool) {
		for e, err := range entries {
			r.count, r.err = r.count+1, err
			if !yield(e, err) {
				return
			}
		}
	}
}

// A porter is a store that whole worlds can be copied out of and into.
type porter interface {
	// export calls use with an image, which is good until use returns.
	export(ctx context.Context, name string, use func(image) error) error
	// adopt saves all of an image as a new world, or none of it.
	adopt(ctx context.Context, name string, from image) error
	Close() error
}

// Location is a world in a store that is not open.
type Location struct {
	// Store is the path of a data folder, or a PostgreSQL URL.
	Store string
	World string
}

func (l Location) open(ctx context.Context) (porter, error) {
	if IsPostgresURL(l.Store) {
		return OpenPostgres(ctx, PostgresConfig{URL: l.Store})
	}
	return OpenFolder(l.Store)
}

// Copy makes a new world that is as another was at one moment, and counts its edited chunks.
func Copy(ctx context.Context, from, to Location) (chunks int, err error) {
	if !IsPostgresURL(from.Store) {
		// Opening it would make it.
		if _, err := os.Stat(filepath.Join(from.Store, databaseName)); err != nil {
			return 0, fmt.Errorf("the source is not a data folder: %w", err)
		}
	}
	source, err := from.open(ctx)
	if err != nil {
		return 0, fmt.Errorf("the source: %w", err)
	}
	defer func() { err = errors.Join(err, source.Close()) }()

	var (
		read   reading
		failed error
	)
	err = source.export(ctx, from.World, func(original image) error {
		header, err := decodeHeader(from.World, original.header)
		if err != nil {
			return err
		}
		failed = to.adopt(ctx, image{encodeHeader(to.World, header), read.watch(original.entries)})
		return read.err
	})
	if err != nil {
		return 0, fmt.Errorf("the source: %w", inWorld(from.World, err))
	} else if failed != nil {
		return 0, fmt.Errorf("the destination: %w", failed)
	}
	return read.count, nil
}

func (l Location) adopt(ctx context.Context, from image) error {
	store, err := l.open(ctx)
	if err != nil {
		return err
	}
	return errors.Join(inWorld(l.World, store.adopt(ctx, l.World, from)), store.Close())
}
