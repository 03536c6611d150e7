//go:build unix

package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"go.etcd.io/bbolt"

	ft "github.com/frametide/frametide/clients/go"
)

func serveData(t *testing.T, data string) servingProcess {
	t.Helper()
	return startServe(t, nil, "--data", data)
}

func (p servingProcess) join(t *testing.T, world string, options ...ft.Option) *ft.Session {
	t.Helper()
	s, err := ft.Connect(patiently(t), p.grpc, append(options, ft.WithWorld(world))...)
	check(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func (p servingProcess) kill(t *testing.T) {
	t.Helper()
	check(t, p.Process.Kill())
	_ = p.Wait() // Its error is the signal.
}

func (p servingProcess) stop(t *testing.T) {
	t.Helper()
	check(t, p.Process.Signal(syscall.SIGTERM))
	check(t, p.Wait())
}

// emptyWorld creates a persistent world of air, with short frames so that edits end soon.
var emptyWorld = ft.WithCreate(ft.WorldConfig{Persistent: true, Terrain: ft.Empty, FrameRate: 1000})

func at(x, y, z int32) ft.Int3 { return ft.Int3{X: x, Y: y, Z: z} }

func setCube(t *testing.T, s *ft.Session, position ft.Int3, c ft.Cube) (revision uint64) {
	t.Helper()
	result, err := s.Run(patiently(t), ft.Edit(ft.FillCube(position, c)))
	check(t, err)
	return result.Revision
}

func wantCube(t *testing.T, s *ft.Session, position ft.Int3, want ft.Cube) {
	t.Helper()
	result, err := s.Run(patiently(t), ft.GetCube(position))
	if got := result.Value.Cube(); err != nil || got != want {
		t.Errorf("the cube at %v is %#x with %v, want %#x", position, got, err, want)
	}
}

func wantStorageFailure(t *testing.T, s *ft.Session, task ft.Task, damaged bool, saying string) ft.Result {
	t.Helper()
	result, err := s.Run(patiently(t), task)
	if e, ok := errors.AsType[*ft.TaskError](err); !ok || e.Reason != ft.ErrStorage || e.Damaged != damaged || !strings.Contains(e.Message, saying) {
		t.Errorf("got %#v, want STORAGE with damaged %v, saying %q", err, damaged, saying)
	}
	return result
}

// wantRefusal runs a command that must fail.
func wantRefusal(t *testing.T, saying string, args ...string) {
	t.Helper()
	command := process(t, "frametide", nil, args...)
	if output, err := command.CombinedOutput(); command.ProcessState.ExitCode() != 1 || !strings.Contains(string(output), saying) {
		t.Errorf("%v gave %v and %q, want %q", args, err, output, saying)
	}
}

// These follow docs/stored-format.md, and share no code with the store.

func sealed(data []byte) []byte {
	return binary.LittleEndian.AppendUint32(data, crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)))
}

func recordPath(world string, chunk ft.Int3) []string {
	var key []byte
	for _, coordinate := range []int32{chunk.X, chunk.Y, chunk.Z} {
		key = binary.BigEndian.AppendUint32(key, uint32(coordinate)+1<<31)
	}
	return []string{"worlds", world, "chunks", string(sealed(key))}
}

// swapStored replaces the value at a path of buckets and a key, and returns the old one.
func swapStored(t *testing.T, data string, path []string, value []byte) (old []byte) {
	t.Helper()
	db, err := bbolt.Open(filepath.Join(data, "worlds.db"), 0o600, nil)
	check(t, err)
	defer db.Close()
	check(t, db.Update(func(tx *bbolt.Tx) error {
		bucket, key := tx.Bucket([]byte(path[0])), []byte(path[len(path)-1])
		for _, name := range path[1 : len(path)-1] {
			bucket = bucket.Bucket([]byte(name))
		}
		old = bytes.Clone(bucket.Get(key))
		return bucket.Put(key, value)
	}))
	return old
}

func TestWorldsComeBackAfterARestart(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	server := serveData(t, data)
	flat := ft.WithCreate(ft.WorldConfig{Persistent: true, Terrain: ft.Flat, Seed: 7, FrameRate: 500})
	setCube(t, server.join(t, "default"), at(0, 100, 0), 5)
	setCube(t, server.join(t, "flat", flat), at(-1, -1, -1), ft.Air)
	setCube(t, server.join(t, "passing", ft.WithCreate(ft.WorldConfig{})), at(0, 0, 0), 5)
	setCube(t, server.join(t, "erased", emptyWorld), at(0, 0, 0), 5)
	admin, err := ft.NewAdmin(server.grpc)
	check(t, err)
	check(t, errors.Join(admin.EraseWorld(patiently(t), "erased"), admin.Close()))
	server.stop(t)

	server = serveData(t, data)
	wantCube(t, server.join(t, "default"), at(0, 100, 0), 5)
	s := server.join(t, "flat")
	wantCube(t, s, at(-1, -1, -1), ft.Air)
	wantCube(t, s, at(0, -1, 0), 1)
	server.join(t, "flat", flat) // This fails unless the config is the same.
	for _, name := range []string{"passing", "erased"} {
		if _, err := ft.Connect(patiently(t), server.grpc, ft.WithWorld(name)); !errors.Is(err, ft.ErrUnknownWorld) {
			t.Errorf("joining %q gave %v", name, err)
		}
	}
}

func TestASecondServerLeavesTheFirstAlone(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	first := serveData(t, data)
	s := first.join(t, "w", emptyWorld)
	setCube(t, s, at(0, 0, 0), 1)
	wantRefusal(t, "data folder "+data+" is in use by another server", "serve", "--data", data)
	setCube(t, s, at(1, 0, 0), 2)
	first.kill(t)

	s = serveData(t, data).join(t, "w")
	wantCube(t, s, at(0, 0, 0), 1)
	wantCube(t, s, at(1, 0, 0), 2)
}

func TestAnUnreadableRecordFailsOnlyTheTasksThatNeedIt(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		record  []byte
		damaged bool
		saying  string
	}{
		"damaged": {[]byte("not what was written"), true, "chunk (-2, 0, 0): its stored record is damaged"},
		"newer":   {sealed([]byte("\x02from the future")), false, "chunk (-2, 0, 0): a newer Frametide wrote it"},
	} {
		t.Run(name, func(t *testing.T) {
			data, lost, beside := t.TempDir(), at(-17, 0, 0), at(-16, 0, 0)
			server := serveData(t, data)
			setCube(t, server.join(t, "w", emptyWorld), lost, 3)
			server.kill(t)
			path := recordPath("w", at(-2, 0, 0))
			original := swapStored(t, data, path, tt.record)

			server = serveData(t, data)
			s := server.join(t, "w")
			for _, task := range []ft.Task{
				ft.GetCube(lost),
				ft.LoadChunks(at(-1, 0, 0), 1),
				ft.LoadChunks(at(-1, 0, 0), 0, ft.Meshes),
				ft.Edit(ft.FillBox(lost, beside, 4)),
				ft.Edit(ft.FillBox(at(-32, 0, 0), at(-17, 15, 15), 4)),
			} {
				wantStorageFailure(t, s, task, tt.damaged, tt.saying)
			}
			wantCube(t, s, beside, ft.Air)
			setCube(t, s, beside, 5)
			server.stop(t)

			if got := swapStored(t, data, path, original); !bytes.Equal(got, tt.record) {
				t.Errorf("the record was overwritten with %x", got)
			}
			s = serveData(t, data).join(t, "w")
			wantCube(t, s, lost, 3)
			wantCube(t, s, beside, 5)
		})
	}
}

func TestServeRefusesAFolderThatItCannotRead(t *testing.T) {
	t.Parallel()
	for saying, tt := range map[string]struct {
		path  []string
		value []byte
	}{
		"a newer Frametide wrote it, in format 2": {[]string{"frametide", "format"}, sealed([]byte{2})},
	} {
		data := unpackSaved(t, "format1")
		swapStored(t, data, tt.path, tt.value)
		before, err := os.ReadFile(filepath.Join(data, "worlds.db"))
		check(t, err)
		wantRefusal(t, saying, "serve", "--data", data)
		if after, err := os.ReadFile(filepath.Join(data, "worlds.db")); err != nil || !bytes.Equal(after, before) {
			t.Errorf("%s: the file was changed, or %v", saying, err)
		}
	}
}
