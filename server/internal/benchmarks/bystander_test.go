//go:build linux

package benchmarks_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"google.golang.org/protobuf/encoding/prototext"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// A probe is one thing that a light player does. It returns an error if the server refuses.
type probe func(ctx context.Context) error

// bystander is a light player of one world. Each of its probes has a session of its own, so that a
// slow one does not hide the others.
type bystander struct {
	probes map[string]probe
}

// farAway is an x, in chunks, that no attack reaches.
const farAway = -100_000

func (p *process) bystander(world string) *bystander {
	hello := &pb.Hello{World: world}
	repeatedly := func(task func(round int) string) probe {
		stream, leave, err := p.greet(p.b.Context(), hello)
		check(p.b, err)
		p.b.Cleanup(leave)
		round := 0
		return func(context.Context) error {
			round++
			return runTask(stream, round, task(round))
		}
	}
	return &bystander{probes: map[string]probe{
		"dig": repeatedly(func(round int) string {
			return fmt.Sprintf(`edit {fills {min {x: %d} cube: %d}}`, 16*farAway, 1+round%2)
		}),
		"load": repeatedly(func(round int) string {
			return fmt.Sprintf(`load_chunks {center {x: %d z: %d} radius: 1 content: CONTENT_MESHES}`, farAway, 6*round)
		}),
		// A request of this size needs one of the processors that heavy work shares.
		"5KB": repeatedly(func(int) string {
			return `check {variable: "unset" negate: true equal_to {text: "` + strings.Repeat("x", 5000) + `"}}`
		}),
		"join": func(ctx context.Context) error {
			_, leave, err := p.greet(ctx, hello)
			leave()
			return err
		},
	}}
}

// runTask returns when a task has ended, with an error unless it has succeeded.
func runTask(stream session, id int, task string) error {
	request := &pb.SessionRequest{}
	err := prototext.Unmarshal(fmt.Appendf(nil, "tasks {id: %d %s}", id, task), request)
	if err == nil {
		err = stream.Send(request)
	}
	for err == nil {
		var response *pb.SessionResponse
		response, err = stream.Recv()
		for _, event := range response.GetEvents() {
			if c := event.GetCompletion(); c.GetOutcome() == pb.Outcome_OUTCOME_SUCCEEDED {
				return nil
			} else if c != nil {
				return errors.New(c.GetMessage())
			}
		}
	}
	return err
}

// experience is how a bystander fared.
type experience struct {
	longest      map[string]time.Duration
	refused      int
	firstRefusal error
}

// during repeats each probe while f runs. A probe that is still waiting a second later counts with
// its time so far, and the bystander must not be used again.
func (y *bystander) during(ctx context.Context, f func()) experience {
	const pause, grace = 100 * time.Millisecond, time.Second
	result := experience{longest: map[string]time.Duration{}}
	repeating, stop := context.WithCancel(ctx)
	waiting, giveUp := context.WithCancel(ctx)
	defer giveUp()
	var mu sync.Mutex
	var probing sync.WaitGroup
	for name, probe := range y.probes {
		probing.Go(func() {
			for ; repeating.Err() == nil; time.Sleep(pause) {
				began, answered := time.Now(), make(chan error, 1)
				go func() { answered <- probe(ctx) }()
				var refusal error
				select {
				case refusal = <-answered:
				case <-waiting.Done():
				}
				took := time.Since(began)
				mu.Lock()
				result.record(name, took, refusal)
				mu.Unlock()
			}
		})
	}
	f()
	stop()
	defer time.AfterFunc(grace, giveUp).Stop()
	probing.Wait()
	return result
}

func (e *experience) record(probe string, took time.Duration, refusal error) {
	e.longest[probe] = max(e.longest[probe], took)
	if refusal == nil {
		return
	}
	if e.refused == 0 {
		e.firstRefusal = fmt.Errorf("%s: %w", probe, refusal)
	}
	e.refused++
}
