package inspector

import (
	"context"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

type worldList struct {
	Worlds   []listedWorld  `json:"worlds"`
	Servers  []listedServer `json:"servers"`
	Warnings []string       `json:"warnings"`
}

type listedWorld struct {
	Name string `json:"name"`
	// Here says that this server runs it, and Answered that some server has given its figures.
	Here        bool   `json:"here"`
	Answered    bool   `json:"answered"`
	Address     string `json:"address"`
	HTTPAddress string `json:"httpAddress"`
	Manual      bool   `json:"manual"`
	Lockstep    bool   `json:"lockstep"`
	Replay      bool   `json:"replay"`
	FrameRate   uint32 `json:"frameRate"`
	Owners      uint32 `json:"owners"`
	Tasks       uint64 `json:"tasks"`
	usage
}

type listedServer struct {
	Address     string `json:"address"`
	HTTPAddress string `json:"httpAddress"`
	Worlds      uint32 `json:"worlds"`
	Sessions    uint32 `json:"sessions"`
}

func (s service) worlds(ctx context.Context, _ nothing) (worldList, error) {
	listed, err := s.admin.ListWorlds(ctx, &pb.ListWorldsRequest{})
	if err != nil {
		return worldList{}, err
	}
	list := worldList{Worlds: []listedWorld{}, Servers: []listedServer{}, Warnings: notNull(listed.GetWarnings())}
	for _, w := range listed.GetWorlds() {
		running := s.host.Worlds.Running(w.GetWorld())
		list.Worlds = append(list.Worlds, listedWorld{
			Name: w.GetWorld(), Here: running != nil, Answered: w.GetNow() != nil, Address: w.GetAddress(), HTTPAddress: w.GetHttpAddress(),
			Manual: w.GetConfig().GetManual(), FrameRate: w.GetConfig().GetFrameRate(), Owners: w.GetOwnerCount(), Tasks: w.GetLiveTasks(),
			Lockstep: w.GetConfig().GetLockstep() != nil, Replay: recordedFramesOf(running) != nil, usage: usageOfWorld(w),
		})
	}
	for _, server := range listed.GetServers() {
		list.Servers = append(list.Servers, listedServer{server.GetAddress(), server.GetHttpAddress(), server.GetWorldCount(), server.GetSessionCount()})
	}
	return list, nil
}
