package main

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	ft "github.com/frametide/frametide/clients/go"
)

// fillDisk has the operating system refuse the server's writes past the start of any file,
// and returns a function that makes room again.
func (p servingProcess) fillDisk(t *testing.T) (makeRoom func()) {
	var before unix.Rlimit
	check(t, unix.Prlimit(p.Process.Pid, unix.RLIMIT_FSIZE, nil, &before))
	// The two meta pages stay writable, as they do on a full disk.
	full := unix.Rlimit{Cur: uint64(2 * os.Getpagesize()), Max: before.Max}
	check(t, unix.Prlimit(p.Process.Pid, unix.RLIMIT_FSIZE, &full, nil))
	return func() { check(t, unix.Prlimit(p.Process.Pid, unix.RLIMIT_FSIZE, &before, nil)) }
}

func (p servingProcess) awaitLog(t *testing.T, message string) {
	t.Helper()
	for {
		line, err := p.log.ReadString('\n')
		check(t, err)
		if strings.Contains(line, message) {
			return
		}
	}
}

func TestAnEditOnAFullDiskIsSavedOnceThereIsRoom(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	server := serveData(t, data)
	s := server.join(t, "w", emptyWorld)
	setCube(t, s, at(0, 0, 0), 1)

	makeRoom := server.fillDisk(t)
	applied := wantStorageFailure(t, s, ft.Edit(ft.FillBox(at(-1, 1, 0), at(0, 1, 0), 2)), false, "applied but not yet saved")
	refused := wantStorageFailure(t, s, ft.Edit(ft.FillCube(at(0, 2, 0), 3)), false, "refused")
	if applied.Revision != 2 || refused.Revision != 0 {
		t.Errorf("the applied edit has revision %d, and the refused one %d", applied.Revision, refused.Revision)
	}
	wantCube(t, s, at(0, 1, 0), 2)

	makeRoom()
	server.awaitLog(t, "saving works again")
	if revision := setCube(t, s, at(100, 0, 0), 4); revision != 3 {
		t.Errorf("the next edit has revision %d", revision)
	}
	server.kill(t)

	s = serveData(t, data).join(t, "w")
	for position, want := range map[ft.Int3]ft.Cube{at(0, 0, 0): 1, at(-1, 1, 0): 2, at(0, 1, 0): 2, at(0, 2, 0): ft.Air, at(100, 0, 0): 4} {
		wantCube(t, s, position, want)
	}
}

func TestACrashOnAFullDiskKeepsWhatWasConfirmed(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	server := serveData(t, data)
	s := server.join(t, "w", emptyWorld)
	setCube(t, s, at(0, 0, 0), 1)
	server.fillDisk(t)
	wantStorageFailure(t, s, ft.Edit(ft.FillCube(at(0, 0, 0), 2)), false, "applied but not yet saved")
	wantRefusal(t, `copying world "w"`, "backup", "--addr", server.grpc, "--world", "w", "copy")
	server.kill(t)

	wantCube(t, serveData(t, data).join(t, "w"), at(0, 0, 0), 1)
}

func TestCubesVariablesAndSpawnsAgreeAfterAFullDisk(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	server := serveData(t, data)
	bank := server.openBank(t)
	stop := bank.Trade(server.grpc)
	bank.Await(40)
	makeRoom := server.fillDisk(t)
	server.awaitLog(t, "saving failed")
	makeRoom()
	server.awaitLog(t, "saving works again")
	bank.Await(40)
	server.fillDisk(t)
	server.awaitLog(t, "saving failed")
	server.kill(t)
	stop()
	bank.Audit(serveData(t, data).grpc)
}
