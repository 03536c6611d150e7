package store_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"go.etcd.io/bbolt"

	"github.com/frametide/frametide/internal/store"
	"github.com/frametide/frametide/internal/store/storetest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// row returns records along the x axis, with a gap after each.
func row(n int, revision uint64, values int) (records []store.Record, positions []store.Pos) {
	record := storetest.Record(store.Pos{}, revision, values)
	for x := range int32(n) {
		record.Pos.X = 2 * x
		records, positions = append(records, record), append(positions, record.Pos)
	}
	return records, positions
}

// filled returns a closed folder whose world "w" holds some records.
func filled(t testing.TB, records []store.Record) site {
	s := site(t.TempDir())
	folder, err := s.Open()
	must(t, err)
	must(t, folder.Create("w", store.Header{}))
	world, _, err := folder.Open(ctx, "w")
	must(t, err)
	must(t, errors.Join(world.Commit(store.Change{Revision: 1, Records: records}), folder.Close()))
	return s
}

// world opens the folder, and its world "w", until the test ends.
func (s site) world(t testing.TB) (*store.Folder, store.World) {
	t.Helper()
	folder, err := store.OpenFolder(string(s))
	must(t, err)
	t.Cleanup(func() { must(t, folder.Close()) })
	world, _, err := folder.Open(ctx, "w")
	must(t, err)
	return folder, world
}

func (s site) bytes(t testing.TB) []byte {
	data, err := os.ReadFile(s.file())
	must(t, err)
	return data
}

func (s site) change(t testing.TB, change func([]byte) []byte) {
	must(t, os.WriteFile(s.file(), change(s.bytes(t)), 0o600))
}

// pageOf returns the offset of the last page in use of a type, such as "branch".
func (s site) pageOf(t *testing.T, kind string) (offset int) {
	db, err := bbolt.Open(s.file(), 0o600, nil)
	must(t, err)
	defer db.Close()
	must(t, db.View(func(tx *bbolt.Tx) error {
		for id := 0; ; id++ {
			page, err := tx.Page(id)
			if page == nil {
				return err
			}
			if page.Type == kind {
				offset = id * os.Getpagesize()
			}
		}
	}))
	return offset
}

func TestABadFileIsRefusedAndLeftAlone(t *testing.T) {
	page := os.Getpagesize()
	cutTo := func(size int) func(*testing.T, site) {
		return func(t *testing.T, s site) { must(t, os.Truncate(s.file(), int64(size))) }
	}
	flip := func(kind string, at int) func(*testing.T, site) {
		return func(t *testing.T, s site) {
			offset := s.pageOf(t, kind) + at
			s.change(t, func(data []byte) []byte { data[offset] ^= 0x40; return data })
		}
	}
	format := func(value []byte) func(*testing.T, site) {
		return func(t *testing.T, s site) {
			must(t, s.rewrite(func([]byte) []byte { return value }, []byte("format"), "frametide"))
		}
	}
	records, _ := row(100, 1, 4)
	for name, tt := range map[string]struct {
		harm func(*testing.T, site)
		want string
	}{
		"empty":           {cutTo(0), "is damaged: it is cut short"},
		"one page":        {cutTo(page), "is damaged: it is cut short"},
		"truncated":       {cutTo(5 * page), "is damaged: it is cut short"},
		"meta page":       {flip("meta", 40), "meta page 1 does not match its checksum"},
		"freelist's type": {flip("freelist", 8), "list of free pages"},
		"freelist's size": {flip("freelist", 15), "is past the end"},
		"freelist's page": {flip("freelist", 20), "list of free pages"},
		"newer":           {format(store.Seal([]byte{2})), "a newer Frametide wrote it, in format 2; this one reads up to format 1"},
		"format":          {format([]byte{2, 0, 0, 0, 0}), "format number is unreadable"},
		"a cycle": {func(t *testing.T, s site) {
			branch := s.pageOf(t, "branch")
			s.change(t, func(data []byte) []byte { copy(data[branch+24:], data[branch:][:8]); return data })
		}, "has two uses"},
		"a low count": {func(t *testing.T, s site) {
			branch := s.pageOf(t, "branch")
			s.change(t, func(data []byte) []byte { data[branch+10]--; return data })
		}, "miscounts its entries"},
		"zeroed": {func(t *testing.T, s site) {
			s.change(t, func(data []byte) []byte { clear(data[2*page:]); return data })
		}, "is damaged"},
		"text": {func(t *testing.T, s site) {
			s.change(t, func([]byte) []byte { return bytes.Repeat([]byte("text"), page) })
		}, "not a Frametide database"},
		"another program's": {func(t *testing.T, s site) {
			must(t, os.Remove(s.file()))
			db, err := bbolt.Open(s.file(), 0o600, nil)
			must(t, err)
			must(t, db.Close())
		}, "not a Frametide database"},
	} {
		t.Run(name, func(t *testing.T) {
			s := filled(t, records)
			tt.harm(t, s)
			before := s.bytes(t)
			if _, err := s.Open(); err == nil || !strings.Contains(err.Error(), tt.want) || !strings.Contains(err.Error(), string(s)) {
				t.Errorf("got %v, want the folder's path and %q", err, tt.want)
			}
			if !bytes.Equal(s.bytes(t), before) {
				t.Error("the file was changed")
			}
		})
	}
}

func TestAFolderIsUsedByOneAtATime(t *testing.T) {
	s := filled(t, nil)
	_, world := s.world(t)
	if _, err := s.Open(); err == nil || !strings.Contains(err.Error(), "in use by another server") {
		t.Errorf("got %v", err)
	}
	must(t, world.Commit(store.Change{Revision: 2}))
}

func TestAnUnusableFolderIsNamed(t *testing.T) {
	path := filepath.Join(filled(t, nil).file(), "below-a-file")
	if _, err := store.OpenFolder(path); err == nil || !strings.Contains(err.Error(), "data folder "+path) {
		t.Errorf("got %v", err)
	}
	readOnly := t.TempDir()
	must(t, os.Chmod(readOnly, 0o500))
	if os.Geteuid() <= 0 {
		t.Skip("permissions do not bind this user")
	}
	if _, err := store.OpenFolder(readOnly); !errors.Is(err, os.ErrPermission) {
		t.Errorf("got %v", err)
	}
}

// readEach reads a row of "w", which must be as it was written or else damaged, and
// returns how much of it is damaged.
func readEach(t *testing.T, world store.World, records []store.Record, positions []store.Pos) (damaged int) {
	t.Helper()
	found, err := world.Read(ctx, positions)
	must(t, err)
	for i, got := range found {
		if errors.Is(got.Err, store.ErrDamaged) && strings.Contains(got.Err.Error(), positions[i].String()) {
			damaged++
		} else if !reflect.DeepEqual(got.Record, &records[i]) {
			t.Fatalf("chunk %v is %+v", positions[i], got)
		}
	}
	return damaged
}

func TestADamagedKeyNeverHidesARecord(t *testing.T) {
	records, positions := row(100, 1, 1)
	sound := filled(t, records).bytes(t)
	for _, victim := range []int{0, 41, 99} {
		key := store.Key(positions[victim])
		for i := range key {
			s, harmed := site(t.TempDir()), bytes.Clone(key)
			harmed[i] ^= 0x80
			must(t, os.WriteFile(s.file(), bytes.ReplaceAll(sound, key, harmed), 0o600))
			_, world := s.world(t)
			if damaged := readEach(t, world, records, positions); damaged == 0 || damaged > len(records)/2 {
				t.Errorf("byte %d of key %d damaged %d records", i, victim, damaged)
			}
		}
	}
}

func TestACorruptPageFailsOnlyItsChunks(t *testing.T) {
	records, positions := row(100, 1, 1)
	for name, harm := range map[string]func(entry []byte){
		"panic": func(entry []byte) { binary.NativeEndian.PutUint64(entry[8:], 0) },     // a meta page
		"fault": func(entry []byte) { binary.NativeEndian.PutUint64(entry[8:], 1<<12) }, // past the file
	} {
		s := filled(t, records)
		branch := s.pageOf(t, "branch")
		s.change(t, func(data []byte) []byte { harm(data[branch+16:]); return data })
		_, world := s.world(t)
		if damaged := readEach(t, world, records, positions); damaged == 0 || damaged > len(records)/2 {
			t.Errorf("%s: %d records are damaged", name, damaged)
		}
		if err := world.Commit(store.Change{Records: records[:1]}); !errors.Is(err, store.ErrDamaged) {
			t.Errorf("%s: a commit to the page gave %v", name, err)
		}
		must(t, world.Commit(store.Change{Records: records[99:]}))
	}
}
