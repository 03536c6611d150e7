package store_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"testing"

	"github.com/frametide/frametide/internal/store"
)

// stalledBackup returns a backup of "w" whose reader has taken one byte.
func stalledBackup(t *testing.T, folder *store.Folder) io.Reader {
	r, w := io.Pipe()
	t.Cleanup(func() { r.Close() })
	go func() { w.CloseWithError(folder.Backup(t.Context(), "w", w)) }()
	first := make([]byte, 1)
	_, err := r.Read(first)
	must(t, err)
	return io.MultiReader(bytes.NewReader(first), r)
}

func restore(t *testing.T, backup io.Reader) site {
	data, err := io.ReadAll(backup)
	must(t, err)
	s := site(t.TempDir())
	must(t, os.WriteFile(s.file(), data, 0o600))
	return s
}

func TestAStalledBackupHoldsUpNothingAndKeepsItsMoment(t *testing.T) {
	records, positions := row(400, 1, 256) // more than one batch
	s := filled(t, records)
	folder, world := s.world(t)
	must(t, folder.Create("other", store.Header{}))
	backup := stalledBackup(t, folder)

	later, _ := row(500, 2, 2)
	must(t, world.Commit(store.Change{Revision: 2, Records: later}))
	must(t, folder.Close()) // This would wait for an open transaction.
	if entries, err := os.ReadDir(string(s)); err != nil || len(entries) != 1 {
		t.Errorf("the data folder holds %v, %v", entries, err)
	}

	copied, world := restore(t, backup).world(t)
	if headers, err := copied.Worlds(ctx); err != nil || len(headers) != 1 || headers["w"].Revision != 1 {
		t.Errorf("the copy holds %+v, %v", headers, err)
	}
	if damaged := readEach(t, world, records, positions); damaged != 0 {
		t.Errorf("%d records are damaged", damaged)
	}
	must(t, world.Commit(store.Change{Revision: 2, Records: later}))
}

func TestABackupKeepsADamagedRecordAndMendsADamagedKey(t *testing.T) {
	records, positions := row(3, 1, 4)
	s, garbage := filled(t, records), []byte("not what was written")
	must(t, s.RewriteRecord("w", positions[0], func([]byte) []byte { return garbage }))
	s.change(t, func(data []byte) []byte { return bytes.ReplaceAll(data, store.Key(positions[2]), make([]byte, 16)) })
	folder, _ := s.world(t)

	copied := restore(t, stalledBackup(t, folder))
	_, world := copied.world(t)
	if damaged := readEach(t, world, records, positions); damaged != 1 || !bytes.Contains(copied.bytes(t), garbage) {
		t.Errorf("%d records are damaged, want the one as it was", damaged)
	}
}

func TestBackupRefusals(t *testing.T) {
	records, _ := row(1, 1, 1)
	folder, _ := filled(t, records).world(t)
	if folder.Backup(t.Context(), "unknown", io.Discard) == nil {
		t.Error("an unknown world was copied")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := folder.Backup(ctx, "w", io.Discard); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled backup gave %v", err)
	}
	var backup io.Reader
	for range 4 {
		backup = stalledBackup(t, folder)
	}
	if err := folder.Backup(t.Context(), "w", io.Discard); !errors.Is(err, store.ErrBusy) {
		t.Errorf("a fifth backup gave %v", err)
	}
	restore(t, backup)
	must(t, folder.Backup(t.Context(), "w", io.Discard))
}

func TestABackupNeedsNoRoomInTheDataFolder(t *testing.T) {
	records, positions := row(3, 1, 4)
	s := filled(t, records)
	folder, _ := s.world(t)
	if err := os.RemoveAll(string(s)); err != nil { // No file can be made there now.
		t.Skip("this system cannot remove an open file:", err)
	}
	_, world := restore(t, stalledBackup(t, folder)).world(t)
	if damaged := readEach(t, world, records, positions); damaged != 0 {
		t.Errorf("%d records are damaged", damaged)
	}
}
