package storetest

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/frametide/frametide/internal/store"
)

func (f *fixture) wantState(world store.World, want map[string]string) {
	f.Helper()
	records, err := world.ReadState(ctx)
	f.must(err)
	got := map[string]string{}
	for _, r := range records {
		got[r.Key] = string(r.Value)
	}
	if len(records) != len(want) || !maps.Equal(got, want) {
		f.Errorf("the state is %d records, %.300q; want %d, %.300q", len(records), fmt.Sprint(got), len(want), fmt.Sprint(want))
	}
}

func (f *fixture) commitState(world store.World, state map[string]string) {
	f.Helper()
	var change store.Change
	for key, value := range state {
		change.State = append(change.State, store.StateRecord{Key: key, Value: []byte(value)})
	}
	f.must(world.Commit(change))
}

func stateComesBack(f *fixture) {
	long := strings.Repeat("k", 40_000)
	want := map[string]string{"a": "1", "empty": "", "\x00\xff": "bytes", long[:64]: "64", long[:65]: "65", long + "a": "a", long + "b": "b"}
	world := f.create("w")
	f.wantState(world, nil)
	f.commitState(world, want)
	f.wantState(world, want)

	f.must(world.Commit(store.Change{State: []store.StateRecord{
		{Key: "a"}, {Key: "a", Value: []byte("2")}, {Key: long + "a", Value: []byte("x")}, {Key: long + "a"}, {Key: "never there"},
	}}))
	want["a"] = "2"
	delete(want, long+"a")
	f.restart()
	f.wantState(f.open("w"), want)
}

func stateGoesWithItsWorld(f *fixture) {
	// It is more than one batch of a backup.
	want := map[string]string{}
	for i := range 40 {
		want[fmt.Sprint("key", i)] = strings.Repeat(fmt.Sprint(i), 30_000)
	}
	f.commitState(f.create("w"), want)
	f.commitState(f.create("other"), map[string]string{"key1": "other"})

	var backup bytes.Buffer
	f.must(f.store.Backup(ctx, "w", &backup))
	folder := f.TempDir()
	f.must(os.WriteFile(filepath.Join(folder, "worlds.db"), backup.Bytes(), 0o600))
	restored, err := store.OpenFolder(folder)
	f.must(err)
	defer restored.Close()
	world, header, err := restored.Open(ctx, "w")
	f.must(err)
	f.wantState(world, want)
	if !header.Extended {
		f.Error("the backup of a world with state has format 1")
	}

	f.must(f.store.Erase("w"))
	f.wantState(f.create("w"), nil)
	f.wantState(f.open("other"), map[string]string{"key1": "other"})
}

func onlyNewThingsExtend(f *fixture) {
	f.create("plain")
	f.commitState(f.create("state"), map[string]string{"a": "1"})
	f.must(f.open("state").Commit(store.Change{Revision: 2}))
	f.must(f.create("updated").Commit(store.Change{Revision: 1, Settings: []byte("new")}))
	f.must(f.store.Create("born", store.Header{Extended: true}))
	f.restart()
	f.wantHeader("plain", store.Header{Revision: 1})
	f.wantHeader("state", store.Header{Extended: true, Revision: 2})
	f.wantHeader("updated", store.Header{Extended: true, Revision: 1, Settings: []byte("new")})
	f.wantHeader("born", store.Header{Extended: true})
	f.wantState(f.open("updated"), nil)
	f.wantState(f.open("born"), nil)
}
