package game

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

const (
	positionPrefix = "pos/"
	// A walker turns a little and moves its view this often.
	stepEvery = 250 * time.Millisecond
	// Players dig this far below their feet, where hills have rock.
	digTop, digDepth = -25, 8
)

// A script decides what one player does and when. Its times count from the player's welcome.
type script struct {
	Activities
	random   *rand.Rand
	variable string

	x, z, heading          float64
	walkedUntil            time.Duration
	write, step, call, dig period
}

func newScript(activities Activities, seed uint64, player int) *script {
	r := rand.New(rand.NewPCG(seed, uint64(player)))
	s := &script{
		Activities: activities, random: r, variable: fmt.Sprint(positionPrefix, player),
		x: activities.Spread * (2*r.Float64() - 1), z: activities.Spread * (2*r.Float64() - 1), heading: 2 * math.Pi * r.Float64(),
		write: newPeriod(activities.WriteEvery, r), call: newPeriod(activities.CallEvery, r), dig: newPeriod(activities.DigEvery, r),
		step: newPeriod(0, r),
	}
	if s.View && s.Speed > 0 {
		s.step = newPeriod(stepEvery, r)
	}
	return s
}

// opening returns the tasks of the first request.
func (s *script) opening() (tasks []*pb.TaskSpec) {
	if s.Watch {
		tasks = append(tasks, &pb.TaskSpec{Id: watchID, Kind: &pb.TaskSpec_Watch{Watch: &pb.Watch{Prefix: positionPrefix}}})
	}
	if s.View {
		view := &pb.View{Position: &pb.Vec3{X: s.x, Z: s.z}, Radius: s.Radius, FarRadius: s.FarRadius, Content: pb.Content_CONTENT_MESHES}
		tasks = append(tasks, &pb.TaskSpec{Id: viewID, Kind: &pb.TaskSpec_View{View: view}},
			&pb.TaskSpec{Id: viewedID, Kind: &pb.TaskSpec_MoveView{MoveView: &pb.MoveView{Id: viewID}}})
	}
	return tasks
}

// nextDue is when due next has something to do.
func (s *script) nextDue() time.Duration {
	return min(s.write.next, s.step.next, s.call.next, s.dig.next)
}

// due returns the tasks to send now. The player stands still until it has its first view, as behind
// a loading screen. It calls or digs only if begin allows a task with that id.
func (s *script) due(now time.Duration, viewed bool, begin func(id int) bool) (tasks []*pb.TaskSpec) {
	if viewed {
		distance := s.Speed * (now - s.walkedUntil).Seconds()
		s.x += distance * math.Cos(s.heading)
		s.z += distance * math.Sin(s.heading)
	}
	s.walkedUntil = now
	if s.write.take(now) {
		set := &pb.SetVariable{Variable: s.variable, Value: s.position()}
		tasks = append(tasks, &pb.TaskSpec{Forget: true, Kind: &pb.TaskSpec_Set{Set: set}})
	}
	if s.step.take(now) && viewed {
		s.heading += (s.random.Float64() - 0.5) / 4
		move := &pb.MoveView{Id: viewID, Position: &pb.Vec3{X: s.x, Z: s.z}}
		tasks = append(tasks, &pb.TaskSpec{Forget: true, Kind: &pb.TaskSpec_MoveView{MoveView: move}})
	}
	if s.call.take(now) && begin(callID) {
		tasks = append(tasks, &pb.TaskSpec{Id: callID, Kind: &pb.TaskSpec_Call{Call: &pb.Call{Method: refereeMethod, Value: s.position()}}})
	}
	if s.dig.take(now) && begin(digID) {
		near := func(center float64) int32 { return int32(center) + s.random.Int32N(9) - 4 }
		fill := &pb.Fill{Min: &pb.Int3{X: near(s.x), Y: digTop - s.random.Int32N(digDepth), Z: near(s.z)}}
		tasks = append(tasks, &pb.TaskSpec{Id: digID, Kind: &pb.TaskSpec_Edit{Edit: &pb.Edit{Fills: []*pb.Fill{fill}}}})
	}
	return tasks
}

// position is three floats. Its height is random, so that every write is a change, even at a standstill.
func (s *script) position() *pb.Value {
	data := make([]byte, 0, 12)
	for _, coordinate := range [...]float64{s.x, s.random.Float64(), s.z} {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(coordinate)))
	}
	return &pb.Value{Kind: &pb.Value_Data{Data: data}}
}

// A period comes due on a fixed grid, whose phase is random so that players are not in step.
type period struct{ every, next time.Duration }

func newPeriod(every time.Duration, r *rand.Rand) period {
	if every <= 0 {
		return period{next: math.MaxInt64}
	}
	return period{every: every, next: time.Duration(r.Int64N(int64(every)))}
}

// take reports whether the period is due, and if so moves it past now. Missed turns are not made up.
func (p *period) take(now time.Duration) bool {
	if now < p.next {
		return false
	}
	p.next += (now - p.next).Truncate(p.every) + p.every
	return true
}
