package storetest

import (
	"strings"
	"testing"

	"github.com/frametide/frametide/internal/store"
)

var migratedState = map[string]string{"a": "1", "b": strings.Repeat("2", 10_000)}

// Migration returns two commits for a world "w" with the settings "old". The second gives it format 2.
func Migration() [2]store.Change {
	extending := store.Change{Revision: 2, Records: []store.Record{Record(store.Pos{}, 2, 7)}, Settings: []byte("new")}
	for key, value := range migratedState {
		extending.State = append(extending.State, store.StateRecord{Key: key, Value: []byte(value)})
	}
	return [2]store.Change{{Revision: 1, Records: []store.Record{Record(store.Pos{}, 1, 5)}}, extending}
}

// WantWholeMigration checks that a site has all of the second commit of Migration or none, and returns the
// format of its world.
func WantWholeMigration(t *testing.T, site Site) (format int) {
	t.Helper()
	f := &fixture{T: t, site: site}
	f.start()
	defer func() { f.must(f.store.Close()) }()
	world, header, err := f.store.Open(ctx, "w")
	f.must(err)
	format, want, state := 1, store.Header{Revision: 1, Settings: []byte("old")}, map[string]string{}
	if header.Extended {
		format, want, state = 2, store.Header{Extended: true, Revision: 2, Settings: []byte("new")}, migratedState
	}
	f.wantState(world, state)
	f.wantRecords(world, Migration()[format-1].Records...)
	f.wantHeader("w", want)
	return format
}
