//go:build unix

package main

import (
	"bytes"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	ft "github.com/frametide/frametide/clients/go"
)

func (p servingProcess) awaitHealth(t *testing.T, code int) {
	t.Helper()
	for ctx := patiently(t); ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		response, err := http.Get("http://" + p.http + "/healthz")
		check(t, err)
		check(t, response.Body.Close())
		if response.StatusCode == code {
			return
		}
	}
	t.Fatalf("health is never %d", code)
}

func TestAFolderThatIsMovedAwayTakesNoEditUntilItIsBack(t *testing.T) {
	t.Parallel()
	data := filepath.Join(t.TempDir(), "data")
	server := serveData(t, data)
	s := server.join(t, "w", emptyWorld)
	check(t, os.Rename(data, data+".old"))
	wantStorageFailure(t, s, ft.Edit(ft.FillCube(at(0, 0, 0), 3)), false, "no longer in the data folder")
	server.awaitHealth(t, http.StatusServiceUnavailable)

	check(t, os.Rename(data+".old", data))
	server.awaitHealth(t, http.StatusOK)
	server.stop(t)
	wantCube(t, serveData(t, data).join(t, "w"), at(0, 0, 0), 3)
}

func TestAWorldWithAnUnreadableHeaderIsRefusedAndTheOthersRun(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	server := serveData(t, data)
	for _, name := range []string{"sound", "hurt", "newer"} {
		setCube(t, server.join(t, name, emptyWorld), at(0, 0, 0), 3)
	}
	server.stop(t)
	const isDamaged = "header: its stored record is damaged"
	garbage, path := []byte("not what was written"), func(world string) []string { return []string{"worlds", world, "header"} }
	refused := map[string]string{"default": isDamaged, "hurt": isDamaged, "newer": "header: a newer Frametide"}
	swapStored(t, data, path("default"), garbage)
	swapStored(t, data, path("newer"), sealed([]byte{99}))
	original := swapStored(t, data, path("hurt"), garbage)

	server = serveData(t, data)
	setCube(t, server.join(t, "sound"), at(1, 0, 0), 4)
	admin, err := ft.NewAdmin(server.grpc)
	check(t, err)
	defer admin.Close()
	list := func() string {
		output, err := process(t, "frametide", nil, "worlds", "list", "--addr", server.grpc).CombinedOutput()
		check(t, err)
		return string(output)
	}
	listed := list()
	for name, why := range refused {
		_, joining := ft.Connect(patiently(t), server.grpc, ft.WithWorld(name))
		_, making := ft.Connect(patiently(t), server.grpc, ft.WithWorld(name), emptyWorld)
		_, creating := admin.CreateWorld(patiently(t), name, ft.WorldConfig{})
		for i, err := range []error{joining, making, creating, errors.New(listed)} {
			if err == nil || !strings.Contains(err.Error(), `"`+name+`": `+why) {
				t.Errorf("for %s, call %d gave %v", name, i, err)
			}
		}
	}
	check(t, process(t, "frametide", nil, "worlds", "delete", "--addr", server.grpc, "--erase", "default").Run())
	setCube(t, server.join(t, "default"), at(0, 100, 0), 5)
	if listed := list(); strings.Count(listed, "is refused") != 2 {
		t.Errorf("after an erasure the list is %s", listed)
	}
	server.stop(t)

	if got := swapStored(t, data, path("hurt"), original); !bytes.Equal(got, garbage) {
		t.Errorf("the header was overwritten with %x", got)
	}
	wantCube(t, serveData(t, data).join(t, "hurt"), at(0, 0, 0), 3)
}
