//go:build linux && !race

package clustertest_test

import (
	"errors"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	ft "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/internal/credential/credentialtest"
	"github.com/frametide/frametide/internal/signed/signedtest"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

func signedPlayerIsKnownOnEveryServer(c *cluster) {
	c.flags = append(c.flags, "--admin-token-file="+credentialtest.File(c, "admin"), "--jwt-key-file="+signedtest.KeyFile(c), "--max-player-variables=1",
		"--player-token-file="+credentialtest.File(c, "static"))
	for range 2 {
		c.newNode().Start()
	}
	as := func(token string, more ...string) []string { return append(more, "authorization", "Bearer "+token) }
	ctx := patiently(c)
	config := &pb.WorldConfig{Players: &pb.PlayerRules{Write: []string{"bag/{player}/"}}}
	_, err := pb.NewWorldServiceClient(c.nodes[0].dial()).CreateWorld(metadata.AppendToOutgoingContext(ctx, as("admin")...),
		&pb.CreateWorldRequest{World: "match", Config: config})
	must(c, err)

	// One server has the world, and the other forwards or redirects. Each player's quota is one variable.
	for _, n := range c.nodes {
		for _, player := range []string{"zoë|" + n.address(), "ann|" + n.address()} {
			token := signedtest.Token(c, player)
			set := func(name string) error {
				claiming := metadata.AppendToOutgoingContext(ctx, as(token, "frametide-player-bin", "eve")...)
				_, err := n.run(claiming, "match", `set {variable: "bag/`+player+`/`+name+`" value {flag: true}}`)
				return err
			}
			must(c, set("first"))
			if set("second") == nil {
				c.Errorf("%s went past its quota", player)
			}
			n.join("match", ft.WithToken(token))
		}
	}

	// A player with a static token has one quota, that of its address, whichever server it calls.
	for i, n := range c.nodes {
		claiming := metadata.AppendToOutgoingContext(ctx, as("static", "frametide-remote-bin", "192.0.2.1:0")...)
		_, err := n.run(claiming, "default", `set {variable: "`+n.address()+`" value {flag: true}}`)
		if i == 0 {
			must(c, err)
		} else if !strings.Contains(status.Convert(err).Message(), "the players at 127.0.0.1 would have too many variables") {
			c.Errorf("a second variable, through the other server, gave %v", err)
		}
	}

	for _, n := range c.nodes {
		worlds, admin := pb.NewWorldServiceClient(n.dial()), metadata.AppendToOutgoingContext(ctx, as("admin")...)
		_, err := worlds.UpdateWorld(admin, &pb.UpdateWorldRequest{World: "match", Players: &pb.PlayerRules{Allowed: []string{n.address()}}})
		must(c, err)
		_, err = n.run(metadata.AppendToOutgoingContext(ctx, as(signedtest.Token(c, "eve"))...), "match", nextFrame)
		wantEnding(c, err, codes.PermissionDenied, "DENIED")
		session := n.join("match", ft.WithToken(signedtest.Token(c, n.address())))
		_, err = worlds.DisconnectOwner(admin, &pb.DisconnectOwnerRequest{World: "match", Player: n.address()})
		must(c, err)
		if err := ending(c, session); !errors.Is(err, ft.ErrKicked) {
			c.Errorf("the session ended with %v", err)
		}
	}
}
