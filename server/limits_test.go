package server_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/frametide/frametide/internal/usage"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

// limitCase tries something on each side of a limit, each time on a new server.
type limitCase struct {
	limit uint64
	// within and past are the sizes to try. By default they are the limit, and one more.
	within, past int
	// try does something of a size, and returns the server's refusal or "".
	try func(f *fixture, size int) string
	// effect is what try returns in place of a refusal, for a limit that refuses nothing.
	effect string
	// config, if set, is asked for the rest of the server's config.
	config func(t *testing.T, size int) server.Config
}

// accessLimits need callers from several addresses, and are tested with tokens and roles.
var accessLimits = []string{"max-session-rate", "max-wrong-token-rate", "max-address-calls", "max-connections"}

func TestEachSideOfEveryLimit(t *testing.T) {
	for _, limit := range server.Limits() {
		name := limit.Name
		if slices.Contains(accessLimits, name) || strings.HasPrefix(name, "max-record-") { // Those refuse nothing: see recording_test.go.
			continue
		}
		t.Run(name, func(t *testing.T) {
			c, has := limitCases[name]
			if !has {
				t.Fatal("it has no case in limitCases")
			}
			if c.past == 0 {
				c.within, c.past = int(c.limit), int(c.limit)+1
			}
			if got := c.run(t, name, c.within); got != "" {
				t.Errorf("at %d, a size of %d gave %q", c.limit, c.within, got)
			}
			got := c.run(t, name, c.past)
			enforced := strings.Contains(got, name) && strings.Contains(got, fmt.Sprint(c.limit))
			if c.effect != "" {
				enforced = got == c.effect
			}
			if !enforced {
				t.Errorf("at %d, a size of %d gave %q", c.limit, c.past, got)
			}
		})
	}
}

func (c *limitCase) run(t *testing.T, name string, size int) (result string) {
	config := limited(name, c.limit)
	if c.config != nil {
		if config = c.config(t, size); config.Limits == nil {
			config.Limits = limited(name, c.limit).Limits
		}
		if own, has := config.Limits[name]; has {
			c.limit = own
		}
		config.Limits[name] = c.limit
	}
	withServer(t, config, func(f *fixture) { result = c.try(f, size) })
	return result
}

// failure reads until a task fails or the last one, lastID, ends. It returns the failure's message,
// which must have come for a reason, or "".
func (p *peer) failure(reason pb.Reason) string {
	p.Helper()
	for {
		switch c := p.event().GetCompletion(); {
		case c.GetOutcome() == pb.Outcome_OUTCOME_FAILED && c.GetReason() == reason:
			return c.GetMessage()
		case c.GetOutcome() == pb.Outcome_OUTCOME_FAILED:
			p.Fatalf("got {%v}, want success or %v", c, reason)
		case c.GetId() == lastID:
			return ""
		}
	}
}

const lastID = 1 << 40

// attempt submits tasks and steps a frame, in a manual world of empty space.
func (f *fixture) attempt(reason pb.Reason, tasks ...*pb.TaskSpec) string {
	f.Helper()
	p := f.join(&pb.Hello{Create: &pb.WorldConfig{Manual: true, Terrain: pb.TerrainKind_TERRAIN_KIND_EMPTY}})
	p.submit(append(tasks, specf(`id: %d step {}`, lastID))...)
	return p.failure(reason)
}

func specf(format string, args ...any) *pb.TaskSpec { return spec(fmt.Sprintf(format, args...)) }

// one tries a single task.
func one(task func(size int) *pb.TaskSpec) func(*fixture, int) string {
	return func(f *fixture, size int) string { return f.attempt(pb.Reason_REASON_LIMIT, task(size)) }
}

// sized tries a task whose text has the size in it.
func sized(format string) func(*fixture, int) string {
	return one(func(size int) *pb.TaskSpec { return specf(format, size) })
}

// filled tries a task whose text has a string of that size in it.
func filled(format string) func(*fixture, int) string {
	return one(func(size int) *pb.TaskSpec { return specf(format, strings.Repeat("x", size)) })
}

// numbered is count tasks whose texts have their numbers in them, from 1.
func numbered(format string, count int) []*pb.TaskSpec {
	return series(1, count, func(n uint64) *pb.TaskSpec { return specf(format, n) })
}

// many tries that many numbered tasks.
func many(format string) func(*fixture, int) string {
	return func(f *fixture, size int) string { return f.attempt(pb.Reason_REASON_LIMIT, numbered(format, size)...) }
}

// refusalOf is the message of a call that ended for a limit, or "" for one that did not fail.
func (f *fixture) refusalOf(err error) string {
	f.Helper()
	if err != nil {
		f.wantEnding(err, codes.ResourceExhausted, "LIMIT", "")
	}
	return status.Convert(err).Message()
}

func TestAFullServerRefusesNewWorkButNeverACancel(t *testing.T) {
	withServer(t, limited("max-tasks", 2), func(f *fixture) {
		p := f.join(nil)
		p.submit(delaySpec(1, time.Hour), delaySpec(2, time.Hour), delaySpec(3, time.Hour), spec(`id: 4 cancel {id: 1}`), delaySpec(5, time.Second))
		p.wantEnd(3, pb.Reason_REASON_LIMIT)
		p.wantEnd(1, pb.Reason_REASON_REQUESTED)
		p.wantSuccess(4)
		p.wantSuccess(5)
	})
	withServer(t, roomInMemory(t, 0), func(f *fixture) {
		p := f.join(nil)
		p.keepMiB(2*memoryRoomMiB, false)
		p.submit(spec(`id: 1 next_frame {}`))
		p.wantEnd(1, pb.Reason_REASON_LIMIT)
		f.wantEnding(f.refusal(nil), codes.ResourceExhausted, "LIMIT", "max-memory-bytes")
		_, err := f.worlds.CreateWorld(f.Context(), &pb.CreateWorldRequest{})
		f.wantEnding(err, codes.ResourceExhausted, "LIMIT", "max-memory-bytes")

		p.submit(series(0, 2*memoryRoomMiB*16, func(n uint64) *pb.TaskSpec { return specf(`forget: true set {variable: "%d"}`, n) })...)
		p.submit(spec(`id: 2 cancel {all {}}`))
		p.wantSuccess(2)
		time.Sleep(5 * time.Second)
		p.submit(spec(`id: 3 next_frame {}`))
		p.wantSuccess(3)
	})
}

const memoryRoomMiB = 12

// roomInMemory sets the limit a little above what the process holds already.
func roomInMemory(*testing.T, int) server.Config {
	usage.HeapBytes() // Pools take two collections to empty.
	return limited("max-memory-bytes", usage.HeapBytes()+memoryRoomMiB<<20)
}

// keepMiB has the server keep that much, in variables that are held or else set, and gives it the time to
// notice. No time passes before, so only what is charged to the owner can be refused.
func (p *peer) keepMiB(count int, held bool) {
	p.Helper()
	const pieceBytes, piecesPerRequest = 64 << 10, 8
	value := &pb.Value{Kind: &pb.Value_Data{Data: make([]byte, pieceBytes)}}
	for first := 0; first < count<<20/pieceBytes; first += piecesPerRequest {
		p.submit(series(uint64(first), piecesPerRequest, func(n uint64) *pb.TaskSpec {
			write := &pb.SetVariable{Variable: fmt.Sprint(n), Value: value}
			if held {
				return &pb.TaskSpec{Forget: true, Kind: &pb.TaskSpec_Hold{Hold: write}}
			}
			return &pb.TaskSpec{Forget: true, Kind: &pb.TaskSpec_Set{Set: write}}
		})...)
	}
	time.Sleep(5 * time.Second)
}
