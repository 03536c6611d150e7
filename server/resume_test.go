package server_test

import (
	"encoding/base64"
	"encoding/hex"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/frametide/frametide/internal/credential/credentialtest"
	"github.com/frametide/frametide/internal/signed/signedtest"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

// joinWithGrace asks for a minute.
func (f *fixture) joinWithGrace() *peer {
	f.Helper()
	return f.join(withGrace(&pb.Hello{}, time.Minute))
}

func (f *fixture) wantResumeFailure(err error, text string) {
	f.Helper()
	f.wantEnding(err, codes.FailedPrecondition, "RESUME_FAILED", text)
}

func (f *fixture) wantAway(away bool) {
	f.Helper()
	if owners := f.inspect("").GetOwners(); len(owners) != 1 || owners[0].GetAway() != away {
		f.Fatalf("the owners are %v, want one with away %v", owners, away)
	}
}

func TestAnAwayOwnersTasksGoOnAndItsEventsWait(t *testing.T) {
	var log sharedText
	var token []byte
	withServer(t, server.Config{Logger: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))}, func(f *fixture) {
		p := f.joinWithGrace()
		token = p.welcome.GetResumeToken()
		p.submit(holdSpec(1), spec(`id: 2 sequence {tasks {delay {seconds: 5}} tasks {add {variable: "ingots" amount: 1}}}`))
		p.lose()
		time.Sleep(20 * time.Second)
		f.wantAway(true)
		f.wantCounts("", 1, 1, 2)
		f.scrape("frametide_away_sessions 1", "frametide_sessions 1")

		socket, _ := f.openSocket(nil, jsonSocket)
		f.must(p.resumeOn(socket))
		if socket.wantSuccess(2); socket.welcome.GetRequests() != 1 || slices.Equal(socket.welcome.GetResumeToken(), token) {
			f.Errorf("the Welcome is {%v}", socket.welcome)
		}
		f.wantAway(false)
		f.scrape("frametide_away_sessions 0", "frametide_resumes_total 1")

		socket.lose()
		time.Sleep(time.Minute - time.Millisecond)
		f.wantCounts("", 1, 1, 2)
		time.Sleep(time.Millisecond)
		f.wantCounts("", 0, 0, 1)
		f.wantResumeFailure(socket.resumeFailure(), "its grace of 1m0s ran out")
		f.scrape("frametide_away_sessions 0", "frametide_sessions 0", "frametide_outbox_bytes 0")
	})
	text := log.text.String()
	for _, want := range []string{"grace=1m0s ended=cancelled", "resumed=true", `msg="session ended while its client was away"`} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in the log:\n%s", want, text)
		}
	}
	if strings.Contains(text, hex.EncodeToString(token)) || strings.Contains(text, base64.StdEncoding.EncodeToString(token)) {
		t.Error("the resume token is in the log")
	}
}

func TestWhichGraceIsGranted(t *testing.T) {
	withServer(t, limited("max-grace-seconds", 0), func(f *fixture) {
		f.wantEnding(f.refusal(withGrace(&pb.Hello{}, -time.Second)), codes.InvalidArgument, "BAD_REQUEST", "hello.grace")
		p := f.joinWithGrace()
		if p.welcome.GetGrace() != nil || p.welcome.GetResumeToken() != nil {
			f.Errorf("the Welcome is {%v}", p.welcome)
		}
		p.lose()
		f.wantCounts("", 0, 0, 0)
	})
}

func TestResumeTokens(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		p := f.joinWithGrace()
		token := p.welcome.GetResumeToken()
		for i := range token {
			wrong := slices.Clone(token)
			wrong[i]++
			f.wantResumeFailure(f.refusal(resuming(&pb.Welcome{ResumeToken: wrong}, 1)), "wrong")
			f.wantResumeFailure(f.refusal(resuming(&pb.Welcome{ResumeToken: token[:i]}, 1)), "wrong")
		}
		f.wantResumeFailure(f.refusal(resuming(p.welcome, 2)), "the last response sent was 1")
		eager := f.open(f.conn)
		f.must(eager.stream.Send(&pb.SessionRequest{Hello: resuming(p.welcome, 1), Leave: true}))
		f.wantEnding(eager.finish(), codes.InvalidArgument, "BAD_REQUEST", "only the hello")
		p.pong(1) // None of that has cost it anything.

		// The first Welcome may have been lost, so the old token is still good.
		unheard, next := p.resume(), p.resume()
		f.wantEnding(p.finish(), codes.Aborted, "REPLACED", "resumed on another connection")
		f.wantEnding(unheard.finish(), codes.Aborted, "REPLACED", "")
		next.submit(spec(`id: 1 done {}`))
		next.wantSuccess(1)
		f.wantResumeFailure(p.resumeFailure(), "spent")
		f.wantResumeFailure(unheard.resumeFailure(), "spent")

		next.confirm()
		synctest.Wait()
		f.wantResumeFailure(f.refusal(resuming(next.welcome, 1)), "up to 2 are gone")
		next.resume()
		f.wantResumeFailure(startFixture(f.T, server.Config{}).refusal(resuming(next.welcome, 2)), "it has restarted")
	})
}

func TestOnlyTheSameStaticTokenResumes(t *testing.T) {
	withTokens(t, server.Config{}, func(f *fixture, config server.Config) {
		p := f.joinOver(f.dialAs(playerToken), withGrace(&pb.Hello{}, time.Minute))
		p.lose()
		credentialtest.Rewrite(f, config.PlayerTokenFile, playerToken+"\nother")
		f.must(f.server.Reload())
		for _, token := range []string{"other", adminToken} {
			f.wantEnding(p.resumeOn(f.open(f.dialAs(token))), codes.PermissionDenied, "DENIED", "another player's")
		}
		next := f.open(f.dialAs(playerToken))
		f.must(p.resumeOn(next))
		next.lose()

		credentialtest.Rewrite(f, config.PlayerTokenFile, "other")
		f.must(f.server.Reload())
		f.wantCounts("", 0, 0, 0)
		f.wantEnding(next.resumeOn(f.open(f.dialAs(playerToken))), codes.Unauthenticated, "UNAUTHENTICATED", "")
		f.wantEnding(next.resumeOn(f.open(f.dialAs("other"))), codes.PermissionDenied, "DENIED", "")
	})
}

func TestASignedPlayerIsAwayAndThenHere(t *testing.T) {
	withTokens(t, server.Config{JWTKeyFile: signedtest.KeyFile(t)}, func(f *fixture, _ server.Config) {
		referee := f.join(&pb.Hello{World: "w", Create: &pb.WorldConfig{Players: &pb.PlayerRules{PresencePrefix: "in/"}}})
		as := func(player string) *peer { return f.open(f.dialAs(signedtest.Token(f.T, player))) }
		wantPresence := func(want string) {
			f.Helper()
			synctest.Wait()
			referee.submit(spec(`id: 1 get: "in/ann"`))
			if got := referee.event().GetCompletion().GetValue().GetText(); got != want {
				f.Fatalf("the player is %q, want %q", got, want)
			}
		}
		ann := as("ann")
		f.must(ann.greet(withGrace(&pb.Hello{World: "w"}, time.Minute)))
		ann.lose()
		wantPresence("away")
		f.wantEnding(ann.resumeOn(as("bob")), codes.PermissionDenied, "DENIED", "another player's")
		time.Sleep(time.Second) // Her next token differs.
		again := as("ann")
		f.must(ann.resumeOn(again))
		wantPresence("here")

		again.lose()
		f.must(as("ann").greet(&pb.Hello{World: "w"}))
		wantPresence("here")
		f.wantResumeFailure(again.resumeOn(as("ann")), "REPLACED")
	})
}

func TestWhatEndsASessionThatIsAway(t *testing.T) {
	for reason, end := range map[string]func(*peer){
		"KICKED": func(p *peer) {
			_, err := p.worlds.DisconnectOwner(p.Context(), &pb.DisconnectOwnerRequest{World: "w", OwnerId: 1})
			p.must(err)
		},
		"WORLD_DELETED": func(p *peer) {
			_, err := p.worlds.DeleteWorld(p.Context(), &pb.DeleteWorldRequest{World: "w"})
			p.must(err)
		},
	} {
		t.Run(reason, func(t *testing.T) {
			withServer(t, limited("max-sessions", 1), func(f *fixture) {
				p := f.join(withGrace(manualWorld("w"), time.Minute))
				p.lose()
				f.wantEnding(f.refusal(nil), codes.ResourceExhausted, "LIMIT", "max-sessions")
				p = p.resume() // It has its seat already.
				p.lose()
				end(p)
				synctest.Wait()
				f.wantResumeFailure(p.resumeFailure(), reason)
				f.join(nil)
			})
		})
	}
}

func TestAShutdownWaitsForNoGrace(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		running, finished := f.joinWithGrace(), f.joinWithGrace()
		running.submit(holdSpec(1))
		f.must(finished.stream.Send(&pb.SessionRequest{HalfClose: true}))
		running.lose()
		finished.lose()
		began := time.Now()
		f.must(f.server.Shutdown(f.Context()))
		if took := time.Since(began); took > 3*time.Second {
			f.Errorf("it took %v", took)
		}
	})
}

func TestAHalfClosedSessionThatFinishesWhileAwayKeepsItsLastEvents(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		p := f.join(withGrace(&pb.Hello{Create: &pb.WorldConfig{}}, 5*time.Minute))
		f.must(p.stream.Send(&pb.SessionRequest{Tasks: []*pb.TaskSpec{delaySpec(1, time.Second)}, HalfClose: true}))
		p.lose()
		time.Sleep(2 * time.Minute) // Far past max-stall-seconds.
		f.scrape("frametide_sessions 1")
		p = p.resume()
		p.wantSuccess(1)
		p.confirm()
		f.must(p.finish())
		f.scrape("frametide_sessions 0")
		// That status may have been lost too.
		f.must(p.resume().finish())
	})
}

func TestALeaveDeliversWhatCameBeforeItAndHasNoGrace(t *testing.T) {
	for name, config := range map[string]*pb.WorldConfig{"real time": {}, "manual": {Manual: true}, "lockstep": {Manual: true, Lockstep: &pb.Lockstep{}}} {
		for _, grace := range []time.Duration{0, time.Minute} {
			t.Run(name+" with a grace of "+grace.String(), func(t *testing.T) {
				withServer(t, server.Config{}, func(f *fixture) {
					other, p := f.join(&pb.Hello{World: "w", Create: config}), f.join(withGrace(participant("p"), grace))
					p.submit(holdSpec(1))
					for range 20 {
						p.submit(spec(`forget: true add {variable: "sum" amount: 1}`))
					}
					f.must(p.stream.Send(&pb.SessionRequest{HalfClose: true}))
					f.must(p.stream.Send(&pb.SessionRequest{Leave: true}))
					f.must(p.finish())
					if config.GetLockstep() != nil {
						other.mustStep(`frames: 0`)
					}
					if f.wantCounts("w", 1, 0, 1); other.number("sum") != 20 {
						f.Errorf("%v of 20 adds arrived", other.number("sum"))
					}
				})
			})
		}
	}
}

func TestALockstepRoundWaitsForAParticipantThatIsAway(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		stepper, p := f.join(lockstepWorld(0)), f.join(withGrace(participant("p"), time.Minute))
		p.submit(spec(`forget: true add {variable: "sum" amount: 1}`))
		p.lose()
		stepper.submit(spec(`id: 1 step {frames: 1}`))
		time.Sleep(10 * time.Second)
		p = p.resume()
		if pong := p.pong(1); pong.GetNow().GetFrame() != 0 || pong.GetRequests() != 1 {
			f.Fatalf("the pong is {%v}", pong)
		}
		f.must(p.stream.Send(&pb.SessionRequest{Turn: &pb.Turn{After: 1}}))
		stepper.wantSuccess(1)
		if report := f.inspect("w"); stepper.number("sum") != 1 || len(report.GetOutOfTurn()) != 0 {
			f.Errorf("the world is {%v}", report)
		}
	})
}
