//go:build linux

package postgrestest_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"reflect"

	"github.com/frametide/frametide/internal/store"
)

func (s site) folder(path string, use func(*store.Folder)) {
	s.Helper()
	folder, err := store.OpenFolder(path)
	must(s, err)
	defer func() { must(s, folder.Close()) }()
	use(folder)
}

// wantScattered checks a world that create has made of scattered chunks.
func wantScattered(s site, in store.Store, name string) {
	s.Helper()
	world, header, err := in.Open(ctx, name)
	must(s, err)
	if want := (store.Header{Settings: []byte("settings"), TerrainVersion: 3, Revision: 1, Colors: []uint32{7}}); !reflect.DeepEqual(header, want) {
		s.Errorf("the header is %+v", header)
	}
	wantRecords(s, world, scattered()...)
}

func worldIsCopiedBothWays(s site) {
	first, second := s.TempDir(), filepath.Join(s.TempDir(), "new")
	s.folder(first, func(f *store.Folder) { create(s, f, scattered()...) })
	stops := []store.Location{{Store: first, World: "w"}, {Store: s.url, World: "in"}, {Store: s.url, World: "twin"}, {Store: second, World: "out"}}
	for i, to := range stops[1:] {
		if count, err := store.Copy(s.Context(), stops[i], to); err != nil || count != len(scattered()) {
			s.Fatalf("copying to %q gave %d chunks and %v", to.World, count, err)
		}
		_, err := store.Copy(s.Context(), stops[i], to)
		wantError(s, err, "the destination: world \""+to.World+"\": it is in the store already")
	}
	wantScattered(s, s.connect(nil), "in")
	s.folder(second, func(f *store.Folder) { wantScattered(s, f, "out") })
}

func failedCopyLeavesNothing(s site) {
	folder, missing := s.TempDir(), filepath.Join(s.TempDir(), "missing")
	s.folder(folder, func(f *store.Folder) { create(s, f, scattered()...) })
	p := s.connect(nil)
	s.exec(`ALTER TABLE frametide_chunks ADD CHECK (x < 100)`)
	for want, route := range map[string][2]string{
		"violates check constraint":         {folder, s.url},
		"the source is not a data folder":   {missing, s.url},
		`the source: world "w": it is not `: {s.url, missing},
	} {
		_, err := store.Copy(s.Context(), store.Location{Store: route[0], World: "w"}, store.Location{Store: route[1], World: "w"})
		wantError(s, err, want)
	}
	if worlds, err := p.Worlds(ctx); err != nil || len(worlds) > 0 {
		s.Errorf("the database has %v, with %v", worlds, err)
	}
	if _, err := os.Stat(missing); !errors.Is(err, os.ErrNotExist) {
		s.Errorf("a folder was made: %v", err)
	}
}

func backupIsADataFolder(s site) {
	world := create(s, s.connect(nil), append(scattered(), edit(1).Records...)...)
	must(s, s.RewriteRecord("w", store.Pos{}, func(record []byte) []byte { return record[:0] }))
	var file bytes.Buffer
	must(s, s.connect(&claims{lost: true}).Backup(s.Context(), "w", &file))
	must(s, world.Commit(edit(2)))

	folder := s.TempDir()
	must(s, os.WriteFile(filepath.Join(folder, "worlds.db"), file.Bytes(), 0o600))
	s.folder(folder, func(f *store.Folder) {
		wantScattered(s, f, "w")
		if found, err := open(s, f, "w").Read(ctx, []store.Pos{{}}); err != nil || !errors.Is(found[0].Err, store.ErrDamaged) {
			s.Errorf("the damaged record became %+v, with %v", found, err)
		}
	})
}
