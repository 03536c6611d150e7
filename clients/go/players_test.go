package frametide_test

import (
	"reflect"
	"testing"
	"testing/synctest"
	"time"

	ft "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/internal/credential/credentialtest"
	"github.com/frametide/frametide/internal/signed/signedtest"
	"github.com/frametide/frametide/server"
)

const refereeToken = "the-referee-0123456789abcdef0123456789"

// serveSigned starts a server for signed players, and returns its admin.
func serveSigned(t *testing.T) (host, *ft.Admin) {
	t.Helper()
	h := serveConfig(t, server.Config{JWTKeyFile: signedtest.KeyFile(t), AdminTokenFile: credentialtest.File(t, refereeToken)})
	admin, err := ft.NewAdmin(inProcess, h.dialer, ft.WithToken(refereeToken), ft.WithPlaintextToken())
	must(t, err)
	t.Cleanup(func() { admin.Close() })
	return h, admin
}

func TestRulesHoldASignedPlayer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := t.Context()
		h, admin := serveSigned(t)
		rules := &ft.PlayerRules{
			Allowed: []string{"ann"}, MaxPlayers: 4, Read: []string{"pos/"}, Write: []string{"pos/{player}"},
			Listen: []string{"chat/"}, Emit: []string{"chat/{player}"}, Call: []string{"dig"}, Edit: true, PresencePrefix: "online/",
		}
		_, err := admin.CreateWorld(ctx, "match", ft.WorldConfig{Players: rules})
		must(t, err)
		ann := h.connect(t, ft.WithWorld("match"), ft.WithToken(signedtest.Token(t, "ann")), ft.WithPlaintextToken())
		rules.Allowed = nil // A player is not told who else may join.
		if info := ann.Info(); info.Player != "ann" || !reflect.DeepEqual(info.Config.Players, rules) {
			t.Errorf("player %q has the rules %+v", info.Player, info.Config.Players)
		}
		chat, err := ann.Listen(ctx, "chat/")
		must(t, err)
		must(t, ann.Forget(ctx, ft.Emit("chat/ann", "hi")))
		for signal, err := range chat.Signals(ctx) {
			if err != nil || signal.Sender.Player != "ann" {
				t.Errorf("got %+v, %v", signal, err)
			}
			break
		}

		wantErr(t, waitErr(t, ann.Start(ctx, ft.Set("pos/bob", 1))), ft.ErrDenied)
		report, err := admin.UpdateWorld(ctx, "match", ft.WorldUpdate{Players: &ft.PlayerRules{Write: []string{"pos/"}}})
		must(t, err)
		must(t, waitErr(t, ann.Start(ctx, ft.Set("pos/bob", 1))))
		report, err = admin.InspectWorld(ctx, report.World)
		must(t, err)
		if len(report.Owners) != 1 || report.Owners[0].Player != "ann" {
			t.Errorf("the owners are %+v", report.Owners)
		}

		wantErr(t, admin.DisconnectPlayer(ctx, "match", "bob"), ft.ErrUnknownOwner)
		must(t, admin.DisconnectPlayer(ctx, "match", "ann"))
		<-ann.Done()
		wantErr(t, ann.Err(), ft.ErrKicked)
	})
}

func TestASpawnOutlivesItsSession(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := t.Context()
		h := serve(t, nil)
		// The named repeat and the WhenEach would have ids in a session's own tree.
		grow := ft.WhenEach(ft.Every(time.Second, ft.Forever, ft.Add("wheat", 1)).Named("grow"))
		first := h.connect(t)
		must(t, waitErr(t, first.Start(ctx, ft.Transaction(ft.Spawn(grow, ft.SpawnConfig{Key: "field"})))))
		wantErr(t, waitErr(t, first.Start(ctx, ft.Spawn(grow, ft.SpawnConfig{Key: "field"}))), ft.ErrDuplicate)
		must(t, waitErr(t, first.Start(ctx, ft.Spawn(grow, ft.SpawnConfig{Key: "field", Replace: true, Saved: true}))))
		first.Close()

		s := h.connect(t)
		_, err := s.Run(ctx, ft.WaitUntil(ft.Var("wheat").AtLeast(5)))
		must(t, err)
		report, err := h.admin(t).InspectWorld(ctx, "default")
		must(t, err)
		var spawned []ft.TaskReport
		for _, owner := range report.Owners {
			if owner.OwnerID == 0 {
				spawned = owner.Tasks
			}
		}
		if len(spawned) != 1 || spawned[0].Key != "field" || !spawned[0].Saved {
			t.Errorf("the world's tasks are %+v", spawned)
		}
		for _, want := range []float64{1, 0} {
			result, err := s.Run(ctx, ft.CancelSpawned("field"))
			if err != nil || result.Value.Number() != want {
				t.Errorf("cancelled %v, %v; want %v", result.Value, err, want)
			}
		}
	})
}
