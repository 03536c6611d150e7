package inspector

import (
	"context"
	"fmt"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

const mostAllowed, mostMaterials = 100, 256

// settings is what seldom changes. It is read without a look, since the store may keep its size waiting.
type settings struct {
	Generator   string `json:"generator"`
	Persistent  bool   `json:"persistent"`
	StoredBytes uint64 `json:"storedBytes"`
	// Saved and Rules are nil if the config has none.
	Saved         []string   `json:"saved"`
	Rules         *rules     `json:"rules"`
	Materials     []material `json:"materials"`
	MoreMaterials int        `json:"moreMaterials"`
}

type rules struct {
	Allowed        []string `json:"allowed"`
	MoreAllowed    int      `json:"moreAllowed"`
	MaxPlayers     uint32   `json:"maxPlayers"`
	Read           []string `json:"read"`
	Write          []string `json:"write"`
	Listen         []string `json:"listen"`
	Emit           []string `json:"emit"`
	Call           []string `json:"call"`
	Edit           bool     `json:"edit"`
	PresencePrefix string   `json:"presencePrefix"`
}

type material struct {
	ID   uint32 `json:"id"`
	Name string `json:"name"`
	// Color is as in CSS: #rrggbbaa.
	Color       string `json:"color"`
	Transparent bool   `json:"transparent"`
	Passable    bool   `json:"passable"`
}

func (s service) settings(_ context.Context, t target) (settings, error) {
	w, err := s.find(t)
	if err != nil {
		return settings{}, err
	}
	report, err := s.host.Worlds.Describe(&pb.Report{World: w.Name(), Config: w.Config().Proto()}, nil)
	return settingsOf(report), err
}

func settingsOf(report *pb.Report) settings {
	config := report.GetConfig()
	shown := settings{Generator: config.GetGenerator(), Persistent: config.GetPersistent(), StoredBytes: report.GetStoredBytes(), Materials: []material{}}
	if saved := config.GetSaved(); saved != nil {
		shown.Saved = notNull(saved.GetVariables())
	}
	if p := config.GetPlayers(); p != nil {
		allowed, more := firstOf(p.GetAllowed(), mostAllowed)
		shown.Rules = &rules{
			Allowed: notNull(allowed), MoreAllowed: more, MaxPlayers: p.GetMaxPlayers(), Read: notNull(p.GetRead()), Write: notNull(p.GetWrite()),
			Listen: notNull(p.GetListen()), Emit: notNull(p.GetEmit()), Call: notNull(p.GetCall()), Edit: p.GetEdit(), PresencePrefix: p.GetPresencePrefix(),
		}
	}
	materials, more := firstOf(config.GetMaterials(), mostMaterials)
	shown.MoreMaterials = more
	for _, m := range materials {
		shown.Materials = append(shown.Materials, material{m.GetId(), m.GetName(), fmt.Sprintf("#%08x", m.GetColor()), m.GetTransparent(), m.GetPassable()})
	}
	return shown
}

// notNull makes an empty list [] in JSON.
func notNull(names []string) []string { return append([]string{}, names...) }

func firstOf[T any](all []T, most int) (first []T, more int) {
	return all[:min(len(all), most)], max(len(all)-most, 0)
}
