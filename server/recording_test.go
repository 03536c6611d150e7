package server_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/frametide/frametide/internal/signed/signedtest"
	"github.com/frametide/frametide/internal/tape/tapefile"
	"github.com/frametide/frametide/kernel"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

// liveMatch is a game that uses most of what a recording must hold.
type liveMatch struct {
	// heard has what each owner was sent, but bulk.
	heard  map[uint64][]*pb.TaskEvent
	tokens []string
	path   string
}

type tappedStream struct {
	pb.KernelService_SessionClient
	match *liveMatch
	owner uint64
}

func (s tappedStream) Recv() (*pb.SessionResponse, error) {
	response, err := s.KernelService_SessionClient.Recv()
	for _, event := range response.GetEvents() {
		if event.GetChunk() == nil {
			s.match.heard[s.owner] = append(s.match.heard[s.owner], event)
		}
	}
	return response, err
}

func (m *liveMatch) tap(p *peer) *peer {
	p.stream = tappedStream{p.stream, m, p.welcome.GetOwnerId()}
	m.tokens = append(m.tokens, string(p.welcome.GetResumeToken()))
	return p
}

func playMatch(t *testing.T) *liveMatch {
	m, config := &liveMatch{heard: map[uint64][]*pb.TaskEvent{}}, limited("max-outbox-bytes", 256<<10)
	config.RecordDir = t.TempDir()
	withMatch(t, config, gameRules, m.play)
	m.path = recordings(t, config.RecordDir, "match")[0]
	return m
}

func (m *liveMatch) play(f *fixture) {
	annsToken := signedtest.Token(f, "ann")
	m.tokens = append(m.tokens, adminToken, annsToken)
	asAnn := *f
	asAnn.conn = f.dialAs(annsToken)
	referee := m.tap(f.join(&pb.Hello{World: "match", ClientName: "referee"}))
	ann := m.tap(asAnn.join(withGrace(inMatch(), time.Minute)))
	referee.submit(spec(`id: 1 serve {method: "attack"}`), spec(`id: 2 watch {prefix: "pos/"}`), spec(`id: 3 listen {topic: "chat/"}`))
	referee.mustDo(`set {variable: "boss/health" value {number: 10}}`)

	ann.mustDo(`load_chunks {radius: 1}`)
	ann.submit(spec(`id: 1 view {radius: 1}`), spec(`id: 2 wait_until {variable: "boss/health" at_most: 0}`))
	ann.mustDo(`set {variable: "pos/ann" value {json: "{\"x\":1}"}}`)
	ann.mustDo(`emit {topic: "chat/ann" value {data: "\x00hi"}}`)
	ann.wantDenied(`set {variable: "boss/health" value {number: 0}}`)
	ann.submit(spec(`id: 3 call {method: "attack" value {number: 15}}`))
	var call *pb.IncomingCall
	for call == nil {
		call = referee.event().GetCall()
	}
	referee.mustDo(fmt.Sprintf(`name: "strike" sequence {tasks {add {variable: "boss/health" amount: -15}}
		tasks {set {variable: "boss/health" value {number: 0}}} tasks {reply {call: %d value {text: "slain"}}}}`, call.GetCall()))

	ann.confirm()
	ann.mustDo(`move_view {id: 1 position {x: 40}}`)
	ann.lose()
	time.Sleep(time.Second)
	ann = m.tap(ann.resume())
	runEveryKind(referee)
	f.must(f.setRules("match", `read: "pos/"`))

	slow := m.tap(f.join(&pb.Hello{World: "match", ClientName: "slow"}))
	slow.flood()
	time.Sleep(2 * time.Second)
	if paused := f.inspect("match").GetOwners()[2].GetWaitingFor(); paused != "its client to read" {
		f.Fatalf("the slow reader waits for %q", paused)
	}
	slow.wantWholeFlood()
	for _, p := range []*peer{ann, slow, referee} {
		p.must(p.stream.Send(&pb.SessionRequest{Leave: true}))
		p.must(p.finish())
	}
}

func runEveryKind(p *peer) {
	for _, task := range []string{
		`transaction {tasks {check {variable: "boss/health" equal_to {number: 0}}} tasks {edit {fills {min {y: 40} max {x: 20 y: 40} cube: 3}}}
			tasks {add {variable: "ore" amount: 1}}}`,
		`raycast {from {x: 0.5 y: 80 z: 0.5} to {x: 0.5 y: -80 z: 0.5}}`,
		`when_all {tasks {get_cube {y: 40}} tasks {get_materials {}} tasks {delay_frames: 3} tasks {next_turn {}} tasks {at_frame: 5}
			tasks {timing: TIMING_FIXED_UPDATE next_frame {}} tasks {clock: CLOCK_REAL delay {nanos: 70000000}} tasks {at_time {seconds: 2}}}`,
		`when_all {settle: true tasks {timeout {nanos: 50000000} promise {}} tasks {fail: "no"} tasks {load_asset {path: "none"} id: 9}}`,
		`when_any {tasks {hold {variable: "shield" value {flag: true}}} tasks {set_time_scale {scale: 0.5 hold: true}}
			tasks {inject {kind: "get_cube" delay_frames: 2 fail: "down"}} tasks {fallback {tasks {get_cube {}} tasks {done {}}}}}`,
		`set_time_scale {scope: "slow" scale: 0.25}`,
		`scope: "slow" repeat {count: 2 every {nanos: 50000000} task {if_else {condition {variable: "ore"} then {get: "ore"} otherwise {done {}}}}}`,
		`when_all {tasks {id: 7 promise {}} tasks {resolve {id: 7 value {text: "kept"}}}}`,
		`spawn {key: "dawn" task {sequence {tasks {delay {seconds: 1}} tasks {set {variable: "day" value {flag: true}}} tasks {fail: "dusk"}}}}`,
		`wait_changed {variable: "day"}`,
		`cancel {id: 3}`,
	} {
		p.do(task)
	}
}

func TestAReplayHasTheEventsThatEachClientWasSent(t *testing.T) {
	m, replayed := playMatch(t), map[uint64][]*pb.TaskEvent{}
	_, err := replayFile(t, m.path, server.ReplayOptions{OnEvent: func(owner *kernel.Owner, event *pb.TaskEvent) {
		replayed[owner.ID()] = append(replayed[owner.ID()], event)
	}})
	if err != nil || len(m.heard) != 3 {
		t.Fatalf("%d owners heard something, and the replay ended with %v", len(m.heard), err)
	}
	for owner, heard := range m.heard {
		if len(replayed[owner]) != len(heard) {
			t.Errorf("owner %d was sent %d events, and the replay has %d", owner, len(heard), len(replayed[owner]))
		}
		for i, event := range replayed[owner][:min(len(heard), len(replayed[owner]))] {
			if !proto.Equal(event, heard[i]) {
				t.Fatalf("owner %d was sent {%.500v}, and the replay has {%.500v}", owner, heard[i], event)
			}
		}
	}
}

// blocksOf returns a file's entries.
func blocksOf(t testing.TB, path string) (blocks [][]byte) {
	file, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	reader, err := tapefile.NewReader(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	for entries, err := reader.Next(); err == nil; entries, err = reader.Next() {
		blocks = append(blocks, slices.Clone(entries))
	}
	return blocks
}

func TestARecordingHoldsNoToken(t *testing.T) {
	m := playMatch(t)
	entries := bytes.Join(blocksOf(t, m.path), nil)
	if !bytes.Contains(entries, []byte("referee")) {
		t.Fatal("text cannot be found in the entries")
	}
	for _, token := range m.tokens {
		if token != "" && bytes.Contains(entries, []byte(token[max(0, len(token)-16):])) {
			t.Errorf("the recording has the end of %q", token)
		}
	}
}

func TestRecordingsMayNotBeAssets(t *testing.T) {
	assets, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(assets, link); err != nil {
		t.Skip(err)
	}
	for _, folder := range []string{assets, filepath.Join(assets, "a", "b"), filepath.Join(link, "a")} {
		if _, err := server.New(server.Config{AssetDir: assets, RecordDir: folder}); err == nil || !strings.Contains(err.Error(), "any player could load") {
			t.Errorf("%s: got %v", folder, err)
		}
	}
	withServer(t, server.Config{AssetDir: assets, RecordDir: filepath.Dir(assets)}, func(f *fixture) { f.scrape("frametide_recordings 1") })
}

func TestARecordingBeginsWithWhatItsWorldHadSaved(t *testing.T) {
	config := server.Config{DataDir: t.TempDir(), RecordDir: t.TempDir()}
	hello := &pb.Hello{World: "realm", Create: &pb.WorldConfig{Persistent: true, Saved: &pb.Saved{Variables: []string{"gold"}}}}
	withServer(t, config, func(f *fixture) {
		p := f.join(hello)
		p.mustDo(`transaction {tasks {set {variable: "gold" value {number: 5}}} tasks {edit {fills {cube: 3}}}}`)
		p.mustDo(`spawn {key: "rent" saved: true task {sequence {tasks {delay {seconds: 9}} tasks {edit {fills {cube: 4}}} tasks {add {variable: "gold" amount: 2}}}}}`)
		time.Sleep(time.Second)
	})
	withServer(t, config, func(f *fixture) { f.join(hello).mustDo(`wait_until {variable: "gold" at_least: 7}`) })

	var writes []string
	for _, path := range recordings(t, config.RecordDir, "realm") {
		played, err := replayFile(t, path, server.ReplayOptions{OnWrite: func(write kernel.VariableWrite, value *pb.Value) {
			writes = append(writes, fmt.Sprint(write.Root.Key, " ", value.GetNumber()))
		}})
		if err != nil || (played.FirstFrame > 0) != (len(writes) == 2) {
			t.Errorf("the replay gave %+v and %v, after %q", played, err, writes)
		}
	}
	if want := []string{" 5", "rent 7"}; !slices.Equal(writes, want) {
		t.Errorf("the writes are %q, want %q", writes, want)
	}
}

func TestALockstepWorldReplays(t *testing.T) {
	withServer(t, withRecording(t, server.Config{}), func(f *fixture) {
		stepper := f.join(lockstepWorld(3))
		for _, name := range []string{"ann", "bob"} {
			f.bot(name, func(b *bot) {
				for range 3 {
					b.await(`sequence {tasks {delay_frames: 5} tasks {add {variable: "n" amount: 1}}}`)
				}
			})
		}
		stepper.mustStep(`frames: 5000`)
		if n := stepper.number("n"); n != 6 {
			f.Errorf("n is %v", n)
		}
	})
}

func TestAWorldOutlivesARecordingThatReachesALimit(t *testing.T) {
	for _, limit := range []string{"max-record-file-bytes", "max-record-folder-bytes"} {
		config := limited(limit, 16<<10)
		config.RecordDir = t.TempDir()
		withServer(t, config, func(f *fixture) {
			p := f.join(&pb.Hello{World: "w", Create: &pb.WorldConfig{}})
			f.scrape("frametide_recordings 2", "frametide_recordings_cut_short_total 0")
			p.mustDo(`repeat {count: 3000 task {sequence {tasks {next_frame {}} tasks {add {variable: "n" amount: 1}}}}}`)
			if strings.Contains(f.scrape(), "\nframetide_recordings_cut_short_total 0\n") {
				f.Error("no recording counts as cut short")
			}
		})
		played, err := replayFile(t, recordings(t, config.RecordDir, "w")[0], server.ReplayOptions{})
		if err != nil || !strings.Contains(played.EndedEarly, limit) || played.LastFrame < 100 || played.LastFrame > 3000 {
			t.Errorf("with %s the replay gave %+v and %v", limit, played, err)
		}
	}
}
