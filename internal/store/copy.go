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
	// state comes in the order of its keys, and likewise. Read it after the entries.
	state iter.Seq2[stateEntry, error]
}

// entry is a chunk's record, which is never nil and which its receiver may keep.
type entry struct {
	at     place
	sealed []byte
}

var errEnough = errors.New("no more are wanted")

// visiting makes a sequence of a function that calls visit until that fails.
func visiting[T any](each func(visit func(T) error) error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		err := each(func(item T) error {
			if !yield(item, nil) {
				return errEnough
			}
			return nil
		})
		if err != nil && !errors.Is(err, errEnough) {
			var none T
			yield(none, err)
		}
	}
}

// reading follows an image, to tell the source's failure from the destination's.
type reading struct {
	chunks int
	err    error
}

func (r *reading) watch(from image) image {
	return image{from.header, watch(from.entries, &r.chunks, &r.err), watch(from.state, new(int), &r.err)}
}

func watch[T any](items iter.Seq2[T, error], count *int, failure *error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for item, err := range items {
			*count, *failure = *count+1, err
			if !yield(item, err) {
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

func (l Location) open(ctx context.Context, onlyReads bool) (porter, error) {
	if isPostgresURL(l.Store) {
		return OpenPostgres(ctx, PostgresConfig{URL: l.Store, OnlyReads: onlyReads})
	}
	return OpenFolder(l.Store)
}

// Copy makes a new world that is as another was at one moment, and counts its edited chunks.
func Copy(ctx context.Context, from, to Location) (chunks int, err error) {
	if !isPostgresURL(from.Store) {
		// Opening it would make it.
		if _, err := os.Stat(filepath.Join(from.Store, databaseName)); err != nil {
			return 0, fmt.Errorf("the source is not a data folder: %w", err)
		}
	}
	source, err := from.open(ctx, true)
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
		original.header = encodeHeader(to.World, header)
		failed = to.adopt(ctx, read.watch(original))
		return read.err
	})
	if err != nil {
		return 0, fmt.Errorf("the source: %w", inWorld(from.World, err))
	} else if failed != nil {
		return 0, fmt.Errorf("the destination: %w", failed)
	}
	return read.chunks, nil
}

func (l Location) adopt(ctx context.Context, from image) error {
	store, err := l.open(ctx, false)
	if err != nil {
		return err
	}
	return errors.Join(inWorld(l.World, store.adopt(ctx, l.World, from)), store.Close())
}
