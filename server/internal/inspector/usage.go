package inspector

import (
	"fmt"

	"github.com/frametide/frametide/kernel"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/world"
)

// usage is what a world or an owner uses.
type usage struct {
	HeldBytes     uint64  `json:"heldBytes"`
	WorkerSeconds float64 `json:"workerSeconds"`
}

func usageOfWorld(r *pb.Report) usage {
	return usage{r.GetHeldBytes(), r.GetWorkerTime().AsDuration().Seconds()}
}

// A ranking is the measure by which the busiest owners are chosen.
type ranking int

const (
	byTasks ranking = iota
	byMemory
	byWorkerTime
)

var rankings = map[string]ranking{"tasks": byTasks, "memory": byMemory, "workerTime": byWorkerTime}

func (r *ranking) UnmarshalText(name []byte) error {
	named, ok := rankings[string(name)]
	if !ok {
		return fmt.Errorf("rankBy is %.64q; it must be tasks, memory or workerTime", name)
	}
	*r = named
	return nil
}

func (r ranking) measure(sight world.Sight, o *kernel.Owner) int64 {
	switch r {
	case byMemory:
		return int64(sight.UsageOf(o.ID()).HeldBytes)
	case byWorkerTime:
		return int64(sight.UsageOf(o.ID()).WorkerTime)
	default:
		return int64(o.LiveTasks())
	}
}
