package inspector

import (
	"context"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/rpc"
)

// The controls do what a client's own calls would, under the same rules and limits.

type nothing struct{}

type timeScaleRequest struct {
	World string   `json:"world"`
	Scale *float64 `json:"scale"`
}

func (s service) setTimeScale(ctx context.Context, r timeScaleRequest) (nothing, error) {
	return s.run(ctx, r.World, &pb.TaskSpec{Kind: &pb.TaskSpec_SetTimeScale{SetTimeScale: &pb.SetTimeScale{Scale: r.Scale}}})
}

type stepRequest struct {
	World  string `json:"world"`
	Frames uint64 `json:"frames"`
}

func (s service) step(ctx context.Context, r stepRequest) (nothing, error) {
	// maxWait is under the page's own timeout, so that the page can say which participant kept the step waiting.
	const maxWait = 10 * time.Second
	w, err := s.find(r.World)
	if err != nil {
		return nothing{}, err
	}
	step := &pb.Step{Length: &pb.Step_Frames{Frames: r.Frames}}
	if w.Config().Lockstep.On {
		step.MaxWait = durationpb.New(maxWait)
	}
	return s.run(ctx, r.World, &pb.TaskSpec{Kind: &pb.TaskSpec_Step{Step: step}})
}

func (s service) run(ctx context.Context, world string, task *pb.TaskSpec) (nothing, error) {
	if _, err := s.find(world); err != nil {
		return nothing{}, err
	}
	task.Name = "inspector"
	request, err := proto.Marshal(&pb.RunRequest{World: world, Task: task})
	if err == nil {
		_, err = rpc.Kernel{Host: s.host}.Run(ctx, request)
	}
	return nothing{}, err
}

type disconnectRequest struct {
	World string `json:"world"`
	Owner uint64 `json:"owner"`
}

func (s service) disconnect(ctx context.Context, r disconnectRequest) (nothing, error) {
	if _, err := s.find(r.World); err != nil {
		return nothing{}, err
	}
	_, err := s.admin.DisconnectOwner(ctx, &pb.DisconnectOwnerRequest{World: r.World, OwnerId: r.Owner})
	return nothing{}, err
}
