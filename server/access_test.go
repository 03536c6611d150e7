package server_test

import (
	"encoding/base64"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/frametide/frametide/internal/credential"
	"github.com/frametide/frametide/internal/credential/credentialtest"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

// In base64 the player's token has both of the characters that base64url replaces, and padding.
const adminToken, playerToken, wrongToken = "s3cret-admin", "s3cret???>>>p", "s3cret-wrong"

// withTokens runs a test against a server with tokens, where the fixture's own connection is an admin's.
func withTokens(t *testing.T, config server.Config, test func(*fixture, server.Config)) {
	t.Helper()
	config.AdminTokenFile, config.PlayerTokenFile = credentialtest.File(t, adminToken), credentialtest.File(t, playerToken)
	withServer(t, config, func(f *fixture) {
		f.conn = f.dialAs(adminToken)
		f.worlds = pb.NewWorldServiceClient(f.conn)
		test(f, config)
	})
}

func (f *fixture) dialAs(token string) *grpc.ClientConn {
	if token == "" {
		return f.dial()
	}
	return f.dial(grpc.WithPerRPCCredentials(credential.Bearer{Token: token}))
}

func bearer(token string) http.Header { return http.Header{"Authorization": {"Bearer " + token}} }

// transports are the ways to open a session with a token.
var transports = map[string]func(f *fixture, token string) *peer{
	"gRPC": func(f *fixture, token string) *peer { return f.open(f.dialAs(token)) },
	"WebSocket header": func(f *fixture, token string) *peer {
		p, _ := f.openSocket(bearer(token), protoSocket)
		return p
	},
	"WebSocket subprotocol": func(f *fixture, token string) *peer {
		p, s := f.openSocket(nil, "frametide.bearer."+base64.RawURLEncoding.EncodeToString([]byte(token)), jsonSocket)
		if s.conn.Subprotocol() != jsonSocket {
			f.Errorf("the server chose %q", s.conn.Subprotocol())
		}
		return p
	},
}

func eachTransport(t *testing.T, config server.Config, test func(f *fixture, config server.Config, open func(token string) *peer)) {
	for name, open := range transports {
		t.Run(name, func(t *testing.T) {
			withTokens(t, config, func(f *fixture, config server.Config) {
				test(f, config, func(token string) *peer { return open(f, token) })
			})
		})
	}
}

// call sends any method one empty message, and returns how its answer begins.
func (f *fixture) call(conn *grpc.ClientConn, method string) error {
	stream, err := conn.NewStream(f.Context(), &grpc.StreamDesc{ServerStreams: true}, method)
	if err != nil {
		return err
	}
	_ = stream.SendMsg(&emptypb.Empty{}) // RecvMsg says why the call ended.
	return stream.RecvMsg(&emptypb.Empty{})
}

func TestWhoMayCallWhat(t *testing.T) {
	const anyone, player, admin = 0, 1, 2
	least := map[string]int{
		healthpb.Health_Check_FullMethodName: anyone, healthpb.Health_Watch_FullMethodName: anyone,
		pb.KernelService_Run_FullMethodName: player, pb.KernelService_Session_FullMethodName: player,
		pb.InspectorService_TraceWorld_FullMethodName:                    admin,
		"/grpc.reflection.v1.ServerReflection/ServerReflectionInfo":      player,
		"/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo": player,
	}
	worlds := pb.File_frametide_v1_world_proto.Services().ByName("WorldService")
	for i := range worlds.Methods().Len() {
		least["/frametide.v1.WorldService/"+string(worlds.Methods().Get(i).Name())] = admin
	}
	withTokens(t, server.Config{}, func(f *fixture, _ server.Config) {
		for token, role := range map[string]int{"": anyone, wrongToken: anyone, playerToken: player, adminToken: admin} {
			conn := f.dialAs(token)
			for method, needed := range least {
				switch err := f.call(conn, method); {
				case role < needed && role == anyone:
					f.wantEnding(err, codes.Unauthenticated, "UNAUTHENTICATED", "token")
				case role < needed:
					f.wantEnding(err, codes.PermissionDenied, "DENIED", "admin")
				case status.Code(err) == codes.Unauthenticated, status.Code(err) == codes.PermissionDenied, status.Code(err) == codes.Unimplemented:
					f.Errorf("%s with %q gave %v", method, token, err)
				}
			}
		}
		for path, want := range map[string][4]int{
			"/healthz":             {200, 200, 200, 200},
			"/metrics":             {401, 401, 200, 200},
			"/debug/pprof/":        {401, 401, 403, 200},
			"/debug/pprof/heap":    {401, 401, 403, 200},
			"/debug/pprof/cmdline": {401, 401, 403, 404},
		} {
			for i, token := range []string{"", wrongToken, playerToken, adminToken} {
				if code, _, err := f.getWith(path, bearer(token)); code != want[i] {
					f.Errorf("%s with %q gave %d, %v", path, token, code, err)
				}
			}
		}
		if code, _ := f.get("/metrics?token=" + adminToken + "&access_token=" + adminToken); code != http.StatusUnauthorized {
			f.Errorf("a token in the URL gave %d", code)
		}
	})
}

func TestHowATokenMayBeWritten(t *testing.T) {
	withTokens(t, server.Config{}, func(f *fixture, _ server.Config) {
		worlds := pb.NewWorldServiceClient(f.dial())
		for prefix, good := range map[string]bool{"Bearer ": true, "bearer   ": true, "": false, "Basic ": false} {
			_, err := worlds.ListWorlds(metadata.AppendToOutgoingContext(f.Context(), "authorization", prefix+adminToken), &pb.ListWorldsRequest{})
			code, _, _ := f.getWith("/metrics", http.Header{"Authorization": {prefix + adminToken}})
			if (err == nil) != good || (code == http.StatusOK) != good {
				f.Errorf("%q gave %v and %d", prefix, err, code)
			}
		}
		p, _ := f.openSocket(bearer(adminToken), protoSocket, "frametide.bearer.!")
		f.wantEnding(p.greet(nil), codes.Unauthenticated, "UNAUTHENTICATED", "base64url")
	})
}

func TestWhatAPlayerMayDoInASession(t *testing.T) {
	controls := []string{`step {frames: 1}`, `set_time_scale {scale: 2}`, `load_scene {path: "lighthouse.vox"}`}
	eachTransport(t, server.Config{AssetDir: "../examples/assets", DataDir: t.TempDir()}, func(f *fixture, _ server.Config, open func(string) *peer) {
		f.wantEnding(open("").greet(nil), codes.Unauthenticated, "UNAUTHENTICATED", "needs a token")
		f.wantEnding(open(wrongToken).greet(nil), codes.Unauthenticated, "UNAUTHENTICATED", "does not know")
		lingering := func(d time.Duration) *pb.Hello { return &pb.Hello{Create: &pb.WorldConfig{Linger: durationpb.New(d)}} }
		for text, hello := range map[string]*pb.Hello{"persistent": {Create: &pb.WorldConfig{Persistent: true}}, "linger": lingering(time.Hour + 1)} {
			f.wantEnding(open(playerToken).greet(hello), codes.PermissionDenied, "DENIED", text)
			f.must(open(adminToken).greet(hello))
		}
		f.must(open(playerToken).greet(lingering(time.Hour)))

		creator, guest, admin := open(playerToken), open(playerToken), open(adminToken)
		for _, p := range []*peer{creator, guest, admin} {
			f.must(p.greet(manualWorld("w")))
			p.submit(delaySpec(9, time.Hour))
		}
		for _, task := range controls {
			guest.submit(spec("id: 1 " + task))
			guest.wantEnd(1, pb.Reason_REASON_DENIED)
			for _, p := range []*peer{creator, admin} {
				p.submit(spec("id: 1 "+task), spec(`forget: true step {frames: 100}`))
				p.wantOutcome(1)
			}
		}
		for _, task := range []string{
			`set {variable: "v" value {flag: true}}`, `set_time_scale {scope: "mine" scale: 2}`, `load_asset {path: "lighthouse.vox"}`,
			`load_chunks {}`, `edit {fills {cube: 1}}`,
		} {
			guest.submit(spec("id: 1 " + task))
			synctest.Wait()
			creator.submit(spec(`forget: true step {frames: 100}`))
			guest.wantOutcome(1)
		}
		for _, p := range []*peer{creator, guest} {
			p.submit(spec(`id: 1 serve {method: "m"}`))
			p.wantEnd(1, pb.Reason_REASON_DENIED)
		}
		admin.start(`id: 2 serve {method: "m"}`)
		guest.submit(spec(`id: 2 call {method: "m"}`))
		if sender := admin.event().GetCall().GetSender(); sender.GetAdmin() || sender.GetOwnerId() != guest.welcome.GetOwnerId() {
			f.Errorf("the guest's call came from {%v}", sender)
		}
		for p, want := range map[*peer]int{creator: 1, guest: 1, admin: 3} {
			p.submit(spec(`id: 1 inspect {}`))
			if owners := p.wantSuccess(1).GetCompletion().GetReport().GetOwners(); len(owners) != want || want == 1 && owners[0].GetOwnerId() != p.welcome.GetOwnerId() {
				f.Errorf("owner %d sees %v", p.welcome.GetOwnerId(), owners)
			}
		}
	})
}

// wantOutcome checks that a task succeeds, whatever it delivers first.
func (p *peer) wantOutcome(id uint64) {
	p.Helper()
	event := p.event()
	for event.GetCompletion() == nil {
		event = p.event()
	}
	p.unread = append([]*pb.TaskEvent{event}, p.unread...)
	p.wantSuccess(id)
}

func TestAPlayersRunIsAGuests(t *testing.T) {
	withTokens(t, server.Config{}, func(f *fixture, _ server.Config) {
		_, err := pb.NewKernelServiceClient(f.dialAs(playerToken)).Run(f.Context(), &pb.RunRequest{Task: spec(`set_time_scale {scale: 0}`)})
		f.wantStatus(err, codes.PermissionDenied, "")
	})
}

func TestRevokingATokenEndsItsSessions(t *testing.T) {
	eachTransport(t, server.Config{}, func(f *fixture, config server.Config, open func(string) *peer) {
		player, unwelcomed, admin := open(playerToken), open(playerToken), open(adminToken)
		f.must(errors.Join(player.greet(nil), admin.greet(nil)))
		player.submit(holdSpec(1))
		f.wantCounts("", 2, 1, 1)

		credentialtest.Rewrite(f, config.PlayerTokenFile, "fresh")
		f.must(f.server.Reload())
		f.wantCounts("", 1, 0, 0)
		f.wantEnding(player.finish(), codes.Unauthenticated, "TOKEN_REVOKED", "")
		f.wantEnding(unwelcomed.finish(), codes.Unauthenticated, "TOKEN_REVOKED", "")
		f.wantEnding(open(playerToken).greet(nil), codes.Unauthenticated, "UNAUTHENTICATED", "")
		f.must(open("fresh").greet(nil))
	})
}

func TestRevokingATokenEndsAnImportThatWaitsForItsFile(t *testing.T) {
	withTokens(t, server.Config{}, func(f *fixture, config server.Config) {
		call, err := f.worlds.ImportScene(f.Context())
		f.must(err)
		synctest.Wait()
		credentialtest.Rewrite(f, config.AdminTokenFile, "fresh")
		f.must(f.server.Reload())
		_, err = call.Recv()
		f.wantEnding(err, codes.Unauthenticated, "TOKEN_REVOKED", "")
	})
}

type sharedText struct {
	sync.Mutex
	text strings.Builder
}

func (s *sharedText) Write(p []byte) (int, error) {
	s.Lock()
	defer s.Unlock()
	return s.text.Write(p)
}

func TestTheLogHasNoTokenAndNoLineOfAClients(t *testing.T) {
	const forged = "x\nlevel=ERROR msg=forged\r\x1b[2J\u202e"
	var log sharedText
	config := server.Config{Logger: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))}
	eachTransport(t, config, func(f *fixture, config server.Config, open func(string) *peer) {
		for _, token := range []string{adminToken, playerToken, wrongToken} {
			_ = open(token).greet(&pb.Hello{World: forged, ClientName: forged, Create: &pb.WorldConfig{}})
			_ = open(token).greet(&pb.Hello{World: forged + "?"})
			_, _, _ = f.getWith("/debug/pprof/", bearer(token))
		}
		_, _ = f.run("", &pb.TaskSpec{Kind: &pb.TaskSpec_Fail{Fail: forged}})
		f.dialSocket(http.Header{"Origin": {"http://\u202e"}}, jsonSocket)
		for _, text := range []string{adminToken, playerToken + " " + wrongToken} {
			credentialtest.Rewrite(f, config.PlayerTokenFile, text)
			if f.server.Reload() == nil {
				f.Errorf("%q was loaded", text)
			}
		}
	})
	text := log.text.String()
	for _, want := range []string{"owner joined", `msg="finished call"`, `msg="finished WebSocket"`, "does not know this token", "keeping the old tokens", "another origin", "forged"} {
		if !strings.Contains(text, want) {
			t.Errorf("the log lacks %q", want)
		}
	}
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, "time=") || strings.ContainsAny(line, "\r\x1b\u202e") ||
			strings.Contains(line, "s3cret") || strings.Contains(line, base64.RawURLEncoding.EncodeToString([]byte("s3cret"))) {
			t.Errorf("the log has %q", line)
		}
	}
}
