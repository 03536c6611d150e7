//go:build unix

package main

import (
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/frametide/frametide/cmd/frametide/internal/banktest"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

func (p servingProcess) worlds(t *testing.T) pb.WorldServiceClient {
	return pb.NewWorldServiceClient(banktest.Dial(t, p.grpc))
}

func (p servingProcess) openBank(t *testing.T) *banktest.Bank {
	t.Helper()
	_, err := p.worlds(t).CreateWorld(patiently(t), &pb.CreateWorldRequest{World: "bank", Config: banktest.Config()})
	check(t, err)
	return banktest.New(t, "bank")
}

func TestCubesVariablesAndSpawnsAgreeAfterAKillOrAStop(t *testing.T) {
	t.Parallel()
	data, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	server := serveData(t, data)
	bank := server.openBank(t)
	for round := range 8 {
		stop := bank.Trade(server.grpc)
		bank.Await(1 + random.IntN(100))
		if round%4 == 3 {
			server.stop(t)
		} else {
			server.kill(t)
		}
		stop()
		server = serveData(t, data)
		if round%2 == 1 { // Otherwise the jobs have to outlive two servers.
			bank.Audit(server.grpc)
		}
	}
}

func TestABackupOrACopyOfABusyWorldIsOfOneInstant(t *testing.T) {
	t.Parallel()
	data, backup, copied := t.TempDir(), filepath.Join(t.TempDir(), "backup"), t.TempDir()
	server := serveData(t, data)
	bank := server.openBank(t)
	stop := bank.Trade(server.grpc)
	bank.Await(60)
	promised := bank.Confirmed()
	_, err := server.worlds(t).CreateWorld(patiently(t), &pb.CreateWorldRequest{World: "twin", From: "bank", Config: banktest.Config()})
	check(t, err)
	check(t, process(t, "frametide", nil, "backup", "--addr", server.grpc, "--world", "bank", backup).Run())
	server.kill(t)
	stop()
	check(t, process(t, "frametide", nil, "copy", "--world", "bank", "--as", "copy", backup, copied).Run())

	for folder, world := range map[string]string{data: "twin", backup: "bank", copied: "copy"} {
		bank.AuditCopy(serveData(t, folder).grpc, world, promised)
	}
}

func TestAWorldOfFormat1StartsToSaveVariables(t *testing.T) {
	t.Parallel()
	data := unpackSaved(t, "format1")
	server := serveData(t, data)
	_, err := banktest.Run(patiently(t), banktest.Dial(t, server.grpc), "cuts", `set {variable: "kept" value {number: 7}}`)
	check(t, err)
	_, err = server.worlds(t).UpdateWorld(patiently(t), &pb.UpdateWorldRequest{World: "cuts", Saved: &pb.Saved{Variables: []string{"kept"}}})
	check(t, err)
	server.kill(t)

	server = serveData(t, data)
	response, err := banktest.Run(patiently(t), banktest.Dial(t, server.grpc), "cuts", `get: "kept"`)
	if check(t, err); response.GetCompletion().GetValue().GetNumber() != 7 {
		t.Errorf("the variable is %v", response.GetCompletion())
	}
	wantCube(t, server.join(t, "cuts"), at(-1, 0, 0), 9)
}

func TestAWorldWhoseStateIsDamagedOrNewerIsRefusedAlone(t *testing.T) {
	t.Parallel()
	data, path := unpackSaved(t, "format2"), []string{"worlds", "kept", "state", "vs/number"}
	for saying, record := range map[string][]byte{
		"the checksum does not match": []byte("\x01 flipped bits"),
		"under another key":           sealed([]byte("\x01\x01x")),
		"a newer Frametide wrote it":  sealed([]byte("\x02")),
		"its checksum is wrong":       sealed([]byte("\x01\x09vs/number and the kernel's part")),
	} {
		swapStored(t, data, path, record)
		server := serveData(t, data)
		if _, err := banktest.Run(patiently(t), banktest.Dial(t, server.grpc), "kept", `get: "s/flag"`); err == nil || !strings.Contains(err.Error(), saying) {
			t.Errorf("got %v, want %q", err, saying)
		}
		wantCube(t, server.join(t, "default"), at(0, 100, 0), 7)
		server.stop(t)
	}
}
