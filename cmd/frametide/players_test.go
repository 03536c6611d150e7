//go:build unix

package main

import (
	"strings"
	"testing"

	"github.com/frametide/frametide/internal/credential/credentialtest"
	"github.com/frametide/frametide/internal/signed/signedtest"
)

const (
	exampleRules     = "--rules=../../examples/settings/rules.yaml"
	exampleMaterials = "--materials=../../examples/settings/materials.yaml"
)

func TestAWorldIsGivenItsSettingsAndUpdated(t *testing.T) {
	t.Parallel()
	term := terminal{T: t, address: startServe(t, nil, "--data="+t.TempDir()).grpc}
	const (
		world     = `world "realm": manual at 60 Hz, hills terrain, persistent `
		materials = ` materials ├─ 7 #4689c4a0 "water" transparent passable └─ 100 #b5533cff "brick"`
		rules     = `player rules ├─ allowed: ann, 007, 76561198000000001 ├─ max_players: 4 ├─ read: pos/, bag/{player}/, online/
			├─ write: pos/{player} ├─ call: craft └─ presence_prefix: online/ `
	)
	term.prints("created "+world+rules+"saved variables: bag/, score"+materials, "worlds", "create", "realm", "--manual", exampleRules, exampleMaterials, "--saved=bag/, score")
	term.prints("updated "+world+rules+"saved clocks, and no variables"+materials, "worlds", "update", "realm", "--saved-none")
	term.stdin = "edit: yes"
	term.prints("updated "+world+"player rules ├─ any signed player may join └─ edit: true saved clocks, and no variables"+materials, "worlds", "update", "realm", "--rules=-")

	term.stdin = "edit: yes\nwrite:\n- a\n- pos/*"
	term.fails(1, `--rules: line 4: world config: players.write[1] is "pos/*"`, "worlds", "update", "realm", "--rules=-")
	term.fails(1, `frametide: --rules: line 4: world config: players.write[1]`, "worlds", "create", "other", "--rules=-", exampleMaterials)
	term.stdin = "- {id: 1, name: a}\n- name: b\n  id: 5000"
	term.fails(1, "frametide: --materials: line 3: world config: materials[1].id is 5000", "worlds", "create", "other", exampleRules, "--materials=-")
	term.fails(1, "update needs --rules", "worlds", "update", "realm")
	term.fails(1, "--saved has an empty name", "worlds", "update", "realm", "--saved=")
	term.fails(1, "--rules needs the name of a file", "worlds", "create", "other", "--rules=")
	term.fails(1, "none.yaml: no such file", "worlds", "create", "other", "--rules=none.yaml")
	term.fails(1, "takes the place of --terrain", "worlds", "create", "other", "--generator=isles", "--terrain=flat")
	term.fails(1, `"isles"`, "worlds", "create", "other", "--generator=isles")
}

func TestAPlayerIsShownAndDisconnected(t *testing.T) {
	t.Parallel()
	adminFile := credentialtest.File(t, "admin-0123456789abcdef")
	admin, bond := "--token-file="+adminFile, "--token-file="+credentialtest.File(t, signedtest.Token(t, "007"))
	server := startServe(t, nil, "--data=", "--admin-token-file="+adminFile, "--jwt-key-file="+signedtest.KeyFile(t))
	term := terminal{T: t, address: server.grpc}
	says := func(want string, args ...string) {
		t.Helper()
		if _, stdout, stderr := term.run(append(args, admin, "--addr", server.grpc)...); !strings.Contains(stdout, want) {
			t.Errorf("%q printed\n%s%swithout %s", args, stdout, stderr, want)
		}
	}
	says("created", "worlds", "create", "realm", exampleRules)
	left := make(chan struct{})
	go func() {
		defer close(left)
		term.fails(1, "an admin disconnected", "run", "--world=realm", "promise", bond)
	}()
	says("succeeded", "run", "--world=realm", "[wait_until: online/007, spawn: {key: craft/007, saved: true, delay: 1h}]")
	says(`"frametide run", player 007: `, "inspect", "realm")
	says(`└─ delay, key "craft/007", saved, since`, "inspect", "realm")
	if _, offered, _ := term.run("__complete", "disconnect", admin, "--addr", server.grpc, "--world=realm", "--player", ""); !strings.HasPrefix(offered, "007\n:") {
		t.Errorf("completion offered %q", offered)
	}
	term.fails(1, `has no player "7"`, "disconnect", admin, "--world=realm", "--player=7")
	term.fails(1, "has no owner 99", "disconnect", admin, "--world=realm", "--owner=99")
	term.fails(1, "owner 0 is the world itself", "disconnect", admin, "--world=realm", "--owner=0")
	term.fails(1, "either --player ID or --owner NUMBER", "disconnect", admin, "007")
	term.prints(`disconnected player "007" from world "realm"`, "disconnect", admin, "--world=realm", "--player=007")
	<-left
	says("succeeded value=1", "run", "--world=realm", "cancel: {spawned: craft/007}")
}
