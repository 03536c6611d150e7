package registry

import (
	"errors"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/frametide/frametide/internal/store"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/wire"
)

func TestOnlySettingsThatTheFirstReleaseLacksNeedFormat2(t *testing.T) {
	for message, want := range map[*pb.WorldConfig]bool{
		{Persistent: true}: false,
		{Persistent: true, Manual: true, Seed: 7, FrameRate: 30, Terrain: pb.TerrainKind_TERRAIN_KIND_FLAT}: false,
		{Persistent: true, Saved: &pb.Saved{}}:                     true,
		{Persistent: true, Players: &pb.PlayerRules{}}:             true,
		{Persistent: true, Manual: true, Lockstep: &pb.Lockstep{}}: true,
	} {
		config, err := wire.ParseWorldConfig(message)
		if err != nil {
			t.Fatal(err)
		}
		if header, err := headerOf(config); err != nil || header.Extended != want {
			t.Errorf("%v: Extended is %v, with error %v", message, header.Extended, err)
		}
	}
}

func TestAnUnknownSettingIsRefusedAtAnyDepth(t *testing.T) {
	unknown := protowire.AppendVarint(protowire.AppendTag(nil, 999, protowire.VarintType), 1)
	top, nested := &pb.WorldConfig{Persistent: true}, &pb.WorldConfig{Persistent: true, Players: &pb.PlayerRules{}}
	top.ProtoReflect().SetUnknown(unknown)
	nested.GetPlayers().ProtoReflect().SetUnknown(unknown)
	for _, message := range []*pb.WorldConfig{top, nested} {
		settings, _ := proto.Marshal(message)
		if _, err := parseSettings("w", settings); !errors.Is(err, store.ErrNewer) {
			t.Errorf("%v: got %v", message, err)
		}
	}
}
