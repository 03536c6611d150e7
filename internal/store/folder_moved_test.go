//go:build unix

package store_test

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/frametide/frametide/internal/store"
)

func TestNothingIsConfirmedInAFileThatTheNextStartWouldNotRead(t *testing.T) {
	records, positions := row(3, 1, 4)
	other := filled(t, nil).bytes(t)
	replace := func(s site) error {
		return errors.Join(os.WriteFile(s.file()+".tmp", other, 0o600), os.Rename(s.file()+".tmp", s.file()))
	}
	for name, tt := range map[string]struct {
		harm, undo func(site) error
		want       string
	}{
		"folder removed": {func(s site) error { return os.RemoveAll(string(s)) }, nil, "no longer in the data folder"},
		"file removed":   {func(s site) error { return os.Remove(s.file()) }, nil, "no longer in the data folder"},
		"folder renamed": {
			func(s site) error { return os.Rename(string(s), string(s)+".old") },
			func(s site) error { return os.Rename(string(s)+".old", string(s)) }, "no longer in the data folder",
		},
		"file replaced":    {replace, nil, "no longer the open database"},
		"file overwritten": {func(s site) error { return os.WriteFile(s.file(), other, 0o600) }, nil, "has overwritten"},
		"file emptied":     {func(s site) error { return os.Truncate(s.file(), 0) }, nil, "has overwritten"},
	} {
		t.Run(name, func(t *testing.T) {
			s := filled(t, records)
			folder, world := s.world(t)
			must(t, world.Commit(store.Change{Revision: 2}))
			must(t, folder.Check(ctx))
			must(t, tt.harm(s))
			before, _ := os.ReadFile(s.file()) // There may be none.
			for i, err := range []error{world.Commit(store.Change{Revision: 3}), folder.Create("new", store.Header{}), folder.Erase("w"), folder.Check(ctx)} {
				if err == nil || !strings.Contains(err.Error(), tt.want) {
					t.Errorf("call %d gave %v, want %q", i, err, tt.want)
				}
			}
			if after, _ := os.ReadFile(s.file()); !bytes.Equal(after, before) {
				t.Error("the file in the folder was changed")
			}
			if tt.want == "has overwritten" {
				if _, err := world.Read(ctx, positions); err == nil {
					t.Error("another database was read")
				}
				return
			}
			if _, rescued := restore(t, stalledBackup(t, folder)).world(t); readEach(t, rescued, records, positions) != 0 {
				t.Error("a backup does not rescue the world")
			}
			if tt.undo != nil {
				must(t, tt.undo(s))
				must(t, errors.Join(folder.Check(ctx), world.Commit(store.Change{Revision: 3})))
			}
		})
	}
}

func TestACommitDuringWhichTheFileGoesIsNotConfirmed(t *testing.T) {
	s := filled(t, nil)
	folder, _ := s.world(t)
	if err := folder.WriteWhile(func() error { return os.Remove(s.file()) }); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}
