package store_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"reflect"
	"testing"

	"go.etcd.io/bbolt"

	"github.com/frametide/frametide/internal/store"
)

var flips = flag.Int("flips", 200, "how many bits to flip, one at a time, in a folder's file")

// sample is a folder of three worlds, of which "w" has state and "small" fits in its parent's page.
type sample struct {
	site
	chunks map[string][]store.Record
	state  []store.StateRecord
}

func newSample(t *testing.T) sample {
	records, _ := row(150, 1, 1)
	s := sample{site: filled(t, nil), chunks: map[string][]store.Record{"w": records, "default": records[:60], "small": records[:2]}}
	for i := range 150 {
		s.state = append(s.state, store.StateRecord{Key: fmt.Sprintf("v%03d", i), Value: []byte{byte(i)}})
	}
	folder, world := s.world(t)
	must(t, world.Commit(store.Change{Revision: 1, Records: records, State: s.state}))
	for _, name := range []string{"default", "small"} {
		must(t, folder.Create(name, store.Header{}))
		world, _, err := folder.Open(ctx, name)
		must(t, err)
		must(t, world.Commit(store.Change{Revision: 1, Records: s.chunks[name]}))
	}
	must(t, folder.Close())
	return s
}

const silentLoss = "silent loss"

// outcome opens the folder, reads all of it, and names the worst that it meets.
func (s sample) outcome(t *testing.T) string {
	folder, err := s.Open()
	if err != nil {
		return "folder refused"
	}
	defer func() { must(t, folder.Close()) }()
	outcome := "harmless"
	for _, name := range []string{"default", "small", "w"} {
		world, _, err := folder.Open(ctx, name)
		var state []store.StateRecord
		if err == nil {
			state, err = world.ReadState(ctx)
		}
		if errors.Is(err, store.ErrNoWorld) || err == nil && name == "w" && !reflect.DeepEqual(state, s.state) {
			return silentLoss
		} else if err != nil {
			outcome = "world refused"
			continue
		}
		for _, want := range s.chunks[name] {
			found, err := world.Read(ctx, []store.Pos{want.Pos})
			if err == nil && found[0].Err == nil && !reflect.DeepEqual(found[0].Record, &want) {
				return silentLoss
			} else if (err != nil || found[0].Err != nil) && outcome == "harmless" {
				outcome = "chunks fail"
			}
		}
	}
	return outcome
}

// structure returns the offsets of the bytes in use that no checksum covers: all of a page's header and
// elements, and all that is filled of a page that holds buckets.
func (s sample) structure(t *testing.T) (offsets []int) {
	data, size := s.bytes(t), os.Getpagesize()
	db, err := bbolt.Open(s.file(), 0o600, nil)
	must(t, err)
	defer db.Close()
	must(t, db.View(func(tx *bbolt.Tx) error {
		for id := 0; ; id++ {
			info, err := tx.Page(id)
			if info == nil {
				return err
			} else if info.Type != "leaf" && info.Type != "branch" {
				continue
			}
			page, end := data[id*size:][:size], 16+16*info.Count
			if info.Type == "branch" || binary.NativeEndian.Uint32(page[16:]) == 1 {
				end = len(bytes.TrimRight(page, "\x00"))
			}
			for i := range end {
				offsets = append(offsets, id*size+i)
			}
		}
	}))
	return offsets
}

func TestAFlippedBitLosesNothingInSilence(t *testing.T) {
	t.Parallel()
	s := newSample(t)
	offsets, sound := s.structure(t), s.bytes(t)
	file, err := os.OpenFile(s.file(), os.O_WRONLY, 0)
	must(t, err)
	defer file.Close()
	outcomes, order := map[string]int{}, rand.New(rand.NewPCG(1, 2)).Perm(8*len(offsets))
	for _, n := range order[:min(*flips, len(order))] {
		at, bit := offsets[n/8], n%8
		_, err := file.WriteAt([]byte{sound[at] ^ 1<<bit}, int64(at))
		must(t, err)
		outcome := s.outcome(t)
		if outcomes[outcome]++; outcome == silentLoss {
			t.Errorf("bit %d of byte %d hides a record", bit, at)
		}
		_, err = file.WriteAt(sound[at:][:1], int64(at))
		must(t, err)
	}
	t.Logf("of %d bits: %v", len(order), outcomes)
	if got := s.outcome(t); got != "harmless" {
		t.Errorf("with every bit put back: %s", got)
	}
}

// hide makes the second entry of the last leaf that holds a key show the first entry's bytes.
func hide(t *testing.T, s site, key []byte) {
	size := os.Getpagesize()
	s.change(t, func(data []byte) []byte {
		for at := 0; at < len(data); at += size {
			if page := data[at:][:size]; page[8] == 2 && page[16] == 0 && bytes.Contains(page, key) {
				copy(page[32:48], page[16:32])
				binary.NativeEndian.PutUint32(page[36:], binary.NativeEndian.Uint32(page[20:])-16)
			}
		}
		return data
	})
}

func TestAWorldThatHasLostARecordIsRefusedUntilItIsErased(t *testing.T) {
	t.Parallel()
	for name, key := range map[string][]byte{"chunk": store.Key(store.Pos{X: 280}), "state": []byte("v149")} {
		for _, inBackup := range []bool{false, true} {
			s := newSample(t).site
			if inBackup {
				folder, _ := s.world(t)
				s = restore(t, stalledBackup(t, folder))
			}
			hide(t, s, key)
			for start := range 2 { // The commits of other worlds do not make the folder forget.
				folder, err := s.Open()
				must(t, err)
				_, _, opening := folder.Open(ctx, "w")
				_, listing := folder.Worlds(ctx)
				for i, err := range []error{opening, listing, folder.Backup(ctx, "w", io.Discard)} {
					if !errors.Is(err, store.ErrDamaged) || !reflect.DeepEqual(store.WorldsIn(err), []string{"w"}) {
						t.Errorf("without a %s, call %d gave %v", name, i, err)
					}
				}
				must(t, folder.Create(fmt.Sprint("other", start), store.Header{}))
				if start == 1 {
					must(t, errors.Join(folder.Erase("w"), folder.Create("w", store.Header{})))
					_, _, err = folder.Open(ctx, "w")
					must(t, err)
				}
				must(t, folder.Close())
			}
		}
	}
}

func TestAWorldWhoseNameIsDamagedIsNotTakenForMissing(t *testing.T) {
	t.Parallel()
	for _, stamped := range []bool{true, false} {
		s := newSample(t)
		if !stamped {
			must(t, s.RewriteHeader("w", bytes.Clone))
		}
		s.change(t, func(data []byte) []byte { // The name in the list is followed by the number of a page.
			for root := range byte(64) {
				data = bytes.ReplaceAll(data, append([]byte("default"), root+2, 0, 0), append([]byte("defaulu"), root+2, 0, 0))
			}
			return data
		})
		if got := s.outcome(t); got != "folder refused" {
			t.Errorf("stamped %v: %s", stamped, got)
		}
	}
}

// The first release changes records and worlds, and leaves tallies and the stamp as they are.
func TestAnotherReleasesWritesAreNotDamage(t *testing.T) {
	t.Parallel()
	s := newSample(t)
	must(t, s.RewriteRecord("w", store.Pos{Y: 9}, func([]byte) []byte { return []byte("a new record") }))
	folder, world := s.world(t)
	must(t, errors.Join(world.Commit(store.Change{Revision: 2}), folder.Close()))
	if got := s.outcome(t); got != "harmless" {
		t.Errorf("after a commit: %s", got)
	}
	hide(t, s.site, store.Key(store.Pos{X: 280}))
	if got := s.outcome(t); got != "world refused" {
		t.Errorf("the new tally does not guard the world: %s", got)
	}
}
