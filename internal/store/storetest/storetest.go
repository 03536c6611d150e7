// Package storetest checks that a store keeps the promises of [store.Store].
package storetest

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/frametide/frametide/internal/store"
)

var ctx = context.Background()

// A Site is somewhere to keep a store, such as a folder or a database.
type Site interface {
	// Open opens the store there.
	Open() (store.Store, error)
	// RewriteRecord and RewriteHeader change stored bytes while the store is closed.
	RewriteRecord(world string, pos store.Pos, change func([]byte) []byte) error
	RewriteHeader(world string, change func([]byte) []byte) error
}

// Run runs every check, each at a new and empty site.
func Run(t *testing.T, newSite func(*testing.T) Site) {
	for name, check := range map[string]func(*fixture){
		"worlds are created once and listed": worldsAreListed,
		"commits come back":                  commitsComeBack,
		"the last record of a chunk wins":    lastRecordWins,
		"an erased world is gone":            erasedWorldIsGone,
		"sizes are reported":                 sizesAreReported,
		"readers see whole commits":          readersSeeWholeCommits,
		"a damaged record fails alone":       damagedRecordFailsAlone,
		"a damaged header is named":          damagedHeaderIsNamed,
		"a shutdown lets calls finish":       shutdownLetsCallsFinish,
		"a cancelled call reads nothing":     cancelledCallsFail,
		"state comes back":                   stateComesBack,
		"state goes with its world":          stateGoesWithItsWorld,
		"only new things need format 2":      onlyNewThingsExtend,
		"a closed store fails":               closedStoreFails,
	} {
		t.Run(name, func(t *testing.T) {
			f := &fixture{T: t, site: newSite(t)}
			f.start()
			defer func() { f.must(f.store.Close()) }()
			check(f)
		})
	}
}

type fixture struct {
	*testing.T
	site  Site
	store store.Store
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) start() {
	f.Helper()
	opened, err := f.site.Open()
	f.must(err)
	f.store = opened
}

func (f *fixture) restart() {
	f.Helper()
	f.must(f.store.Close())
	f.start()
}

func (f *fixture) open(name string) store.World {
	f.Helper()
	world, _, err := f.store.Open(ctx, name)
	f.must(err)
	return world
}

// create makes a world that holds some records.
func (f *fixture) create(name string, records ...store.Record) store.World {
	f.Helper()
	f.must(f.store.Create(name, store.Header{}))
	world := f.open(name)
	f.must(world.Commit(store.Change{Revision: 1, Records: records}))
	return world
}

func (f *fixture) read(world store.World, positions ...store.Pos) []store.Found {
	f.Helper()
	found, err := world.Read(ctx, positions)
	f.must(err)
	if len(found) != len(positions) {
		f.Fatalf("%d positions gave %d results", len(positions), len(found))
	}
	return found
}

// wantRecords reads each record with the chunk after it, which must not be stored.
func (f *fixture) wantRecords(world store.World, records ...store.Record) {
	f.Helper()
	var positions []store.Pos
	for _, r := range records {
		positions = append(positions, r.Pos, store.Pos{X: r.Pos.X, Y: r.Pos.Y, Z: r.Pos.Z + 1})
	}
	found := f.read(world, positions...)
	for i, want := range records {
		if got := found[2*i]; got.Err != nil || !reflect.DeepEqual(got.Record, &want) {
			f.Errorf("chunk %v is not as committed; its error is %v", want.Pos, got.Err)
		}
		if got := found[2*i+1]; got != (store.Found{}) {
			f.Errorf("the chunk after %v is %+v", want.Pos, got)
		}
	}
}

func (f *fixture) wantHeader(name string, want store.Header) {
	f.Helper()
	_, opened, err := f.store.Open(ctx, name)
	f.must(err)
	listed, err := f.store.Worlds(ctx)
	f.must(err)
	found, err := f.store.Header(ctx, name)
	f.must(err)
	for _, got := range []store.Header{opened, listed[name], found} {
		if !slices.Equal(got.Settings, want.Settings) || !slices.Equal(got.Colors, want.Colors) ||
			got.Extended != want.Extended || got.Revision != want.Revision || got.TerrainVersion != want.TerrainVersion {
			f.Errorf("the header of %q is %+v, want %+v", name, got, want)
		}
	}
}

func (f *fixture) wantDamaged(err error, naming string) {
	f.Helper()
	if !errors.Is(err, store.ErrDamaged) || !strings.Contains(err.Error(), naming) {
		f.Errorf("got %v, want ErrDamaged naming %s", err, naming)
	}
}
