package server_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"time"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

func lockstepWorld(seed uint64) *pb.Hello {
	return &pb.Hello{World: "w", Create: &pb.WorldConfig{Manual: true, Lockstep: &pb.Lockstep{Seed: seed}}}
}

func participant(name string) *pb.Hello {
	return &pb.Hello{World: "w", ClientName: name, TakesTurns: true}
}

// bot is a participant that runs on a goroutine of its own, and thinks before each request.
type bot struct {
	*peer
	random *rand.Rand // nil for one that does not think
	heard  []string
	ended  chan struct{}
}

func (f *fixture) bot(name string, play func(*bot)) *bot { return f.thinkingBot(name, nil, play) }

// thinkingBot joins, after a while if it thinks, and leaves when play returns.
func (f *fixture) thinkingBot(name string, random *rand.Rand, play func(*bot)) *bot {
	b := &bot{peer: f.open(f.conn), random: random, ended: make(chan struct{})}
	if random == nil {
		f.must(b.greet(participant(name)))
	}
	go func() {
		defer close(b.ended)
		if random != nil {
			b.think()
			if b.greet(participant(name)) != nil {
				return
			}
		}
		play(b)
		b.send(&pb.SessionRequest{Leave: true})
		_ = b.finish()
	}()
	f.Cleanup(func() {
		b.disconnect()
		<-b.ended
	})
	return b
}

func (b *bot) think() {
	if b.random != nil {
		time.Sleep(time.Duration(b.random.IntN(5000)) * time.Microsecond)
	}
}

func (b *bot) send(request *pb.SessionRequest) {
	b.think()
	if b.stream.Send(request) != nil {
		runtime.Goexit()
	}
}

func (b *bot) start(task string) { b.send(&pb.SessionRequest{Tasks: []*pb.TaskSpec{spec(task)}}) }

// await runs a task, and notes every event until it has ended.
func (b *bot) await(task string) *pb.Completion {
	b.start(`id: 1 ` + task)
	for {
		for len(b.unread) == 0 {
			b.send(&pb.SessionRequest{Turn: &pb.Turn{After: b.last.GetSequence()}})
			if b.receive() != nil {
				runtime.Goexit()
			}
		}
		event := b.event()
		if c := event.GetCompletion(); c.GetId() == 1 {
			b.heard = append(b.heard, fmt.Sprint(event.GetFrame(), ":", c.GetValue().GetNumber()))
			return c
		}
		b.heard = append(b.heard, fmt.Sprint(event.GetFrame(), ":", len(event.GetChanges().GetVariables()), " changes"))
	}
}

// step steps a world, and returns how the step ended.
func (p *peer) step(fields string) *pb.Completion {
	p.Helper()
	p.submit(specf(`id: %d step {%s}`, lastID, fields))
	for {
		if c := p.event().GetCompletion(); c.GetId() == lastID {
			return c
		}
	}
}

func (p *peer) mustStep(fields string) {
	p.Helper()
	if c := p.step(fields); c.GetReason() != 0 {
		p.Fatalf("the step ended as {%v}", c)
	}
}

func (p *peer) number(variable string) float64 {
	p.Helper()
	p.submit(specf(`id: 1 get: %q`, variable))
	return p.wantSuccess(1).GetCompletion().GetValue().GetNumber()
}
