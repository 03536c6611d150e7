package store_test

import (
	"bytes"
	"os"
	"reflect"
	"testing"

	"github.com/frametide/frametide/internal/store"
	"github.com/frametide/frametide/internal/store/storetest"
)

// The commit that gives a world format 2 writes some pages, and then one of the two meta pages. This opens the
// file as a kill after each of those writes would leave it.
func TestAFolderThatIsKilledAtAnyStepOfAMigrationOpensWhole(t *testing.T) {
	fail := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	s := site(t.TempDir())
	folder, err := s.Open()
	fail(err)
	fail(folder.Create("w", store.Header{Settings: []byte("old")}))
	world, _, err := folder.Open(ctx, "w")
	fail(err)
	var files [][]byte
	for _, change := range storetest.Migration() {
		fail(world.Commit(change))
		file, err := os.ReadFile(s.file())
		fail(err)
		files = append(files, file)
	}
	fail(folder.Close())

	size, after := os.Getpagesize(), files[1]
	killed := append(bytes.Clone(files[0]), make([]byte, len(after)-len(files[0]))...)
	var formats []int
	for i := range len(after) / size {
		page := (i + 2) % (len(after) / size) * size
		if bytes.Equal(killed[page:][:size], after[page:][:size]) {
			continue
		}
		copy(killed[page:][:size], after[page:])
		remains := site(t.TempDir())
		fail(os.WriteFile(remains.file(), killed, 0o600))
		formats = append(formats, storetest.WantWholeMigration(t, remains))
	}
	if len(formats) < 3 || !reflect.DeepEqual(formats[len(formats)-2:], []int{1, 2}) {
		t.Errorf("the steps left the formats %v", formats)
	}
}
