package inspector

import (
	"context"
	"math"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/frametide/frametide/kernel"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/world"
)

// The controls do what a client's own calls would, under the same rules and limits.

type nothing struct{}

type timeScaleRequest struct {
	target
	Scale *float64 `json:"scale"`
}

func (s service) setTimeScale(ctx context.Context, r timeScaleRequest) (nothing, error) {
	w, err := s.find(r.target)
	if err != nil {
		return nothing{}, err
	}
	return nothing{}, s.runTask(ctx, w, &pb.TaskSpec{Kind: &pb.TaskSpec_SetTimeScale{SetTimeScale: &pb.SetTimeScale{Scale: r.Scale}}})
}

type stepRequest struct {
	target
	// Frames is any number that the page's box can hold, so that a bad one is refused in plain words.
	Frames float64 `json:"frames"`
}

type stepProgress struct {
	// Frame is the world's. The final answer has neither field.
	Frame uint64 `json:"frame,omitempty"`
	// LastFrame is where the step will end, unless another client's step comes first.
	LastFrame uint64 `json:"lastFrame,omitempty"`
}

// maxWait is how long a round of a lockstep world may wait for a participant.
const maxWait = 10 * time.Second

// step lasts as long as its frames take. It stops between two frames if the page goes away.
func (s service) step(ctx context.Context, r stepRequest, report func(stepProgress)) (stepProgress, error) {
	if most := s.host.Env.Limits.Kernel.StepFrames; r.Frames < 1 || r.Frames > float64(most) || r.Frames != math.Trunc(r.Frames) {
		return stepProgress{}, ending.BadRequest.Errorf("a step is a whole number of frames from 1 to %d (max-step-frames)", most)
	}
	w, err := s.find(r.target)
	if err != nil {
		return stepProgress{}, err
	}
	first, err := frameOf(ctx, w)
	if err != nil {
		return stepProgress{}, err
	}
	step := &pb.Step{Length: &pb.Step_Frames{Frames: uint64(r.Frames)}}
	if w.Config().Lockstep.On {
		step.MaxWait = durationpb.New(maxWait)
	}
	ended := make(chan error, 1)
	go func() { ended <- s.runTask(ctx, w, &pb.TaskSpec{Kind: &pb.TaskSpec_Step{Step: step}}) }()
	progress := stepProgress{Frame: first, LastFrame: first + step.GetFrames()}
	for {
		select {
		case err := <-ended:
			return stepProgress{}, err
		case <-time.After(progressInterval):
		}
		// If this fails, the step itself will say why.
		frame, _ := frameOf(ctx, w)
		progress.Frame = max(progress.Frame, frame)
		report(progress)
	}
}

func frameOf(ctx context.Context, w *world.World) (uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	now, _, err := w.Clock(ctx)
	return now.Frame, err
}

// runTask runs a task in w, and never in a later world of its name.
func (s service) runTask(ctx context.Context, w *world.World, task *pb.TaskSpec) error {
	task.Name = "inspector"
	request, err := proto.Marshal(&pb.RunRequest{World: w.Name(), Task: task})
	if err != nil {
		return err
	}
	host := s.host
	host.Only = w
	result, err := host.Run(ctx, request)
	switch {
	case err != nil || result.Root.Outcome == kernel.Succeeded:
		return err
	case result.Root.Outcome == kernel.Cancelled && result.Ended != nil:
		return result.Ended
	case result.Root.Reason == kernel.ReasonInvalid:
		return ending.BadRequest.Errorf("%s", result.Root.Message)
	default:
		return ending.WrongState.Errorf("%s", result.Root.Message)
	}
}

type disconnectRequest struct {
	target
	Owner uint64 `json:"owner"`
}

func (s service) disconnect(ctx context.Context, r disconnectRequest) (nothing, error) {
	w, err := s.find(r.target)
	if err != nil {
		return nothing{}, err
	}
	err = w.Disconnect(ctx, r.Owner, ending.Kicked.Errorf("an admin disconnected this owner"))
	if ending.UnknownOwner.Is(err) {
		err = ending.UnknownOwner.Errorf("%s; it has gone", ending.MessageOf(err))
	}
	return nothing{}, err
}
