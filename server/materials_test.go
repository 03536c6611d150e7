package server_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

func TestMaterialsAreFixedAndKeptByRestartsAndCopies(t *testing.T) {
	glass := &pb.Material{Id: 20, Name: "glass", Color: 0xffffff40, Transparent: true}
	fog := &pb.Material{Id: 12, Name: "fog", Passable: true}
	with := func(materials ...*pb.Material) *pb.WorldConfig {
		return &pb.WorldConfig{Persistent: true, Materials: materials}
	}
	config := server.Config{DataDir: t.TempDir()}
	withServer(t, config, func(f *fixture) {
		f.join(&pb.Hello{World: "source", Create: with(glass, fog)})
		f.must(f.copyOf("source", "copy", with()))
		f.must(f.copyOf("source", "same", with(fog, glass)))
		f.wantEnding(f.copyOf("source", "other", with(glass)), codes.InvalidArgument, "BAD_REQUEST", "its source's materials")
	})
	withServer(t, config, func(f *fixture) {
		for _, world := range []string{"source", "copy"} {
			f.join(&pb.Hello{World: world, Create: with(fog, glass)})
			response, err := f.run(world, spec(`get_materials {}`))
			f.must(err)
			named, colors := response.GetCompletion().GetMaterials(), response.GetCompletion().GetMaterialColors()
			if len(named) != 11 || !proto.Equal(named[0], &pb.Material{Id: 1, Name: "stone", Color: 0x8b8d92ff}) ||
				!proto.Equal(named[9], fog) || !proto.Equal(named[10], glass) || len(colors) != 21 || colors[20] != glass.GetColor() {
				f.Errorf("%s has %v and the colours %x", world, named, colors)
			}
		}
		for text, create := range map[string]*pb.WorldConfig{
			`also have 20, "glass" #ffffff40 transparent`: with(fog),
			`lack 5, "x"`: with(fog, glass, &pb.Material{Id: 5, Name: "x"}),
			`have 12 as "fog" #00000000 passable, not "fog" #00000000`: with(glass, &pb.Material{Id: 12, Name: "fog"}),
		} {
			if err := f.refusal(&pb.Hello{World: "source", Create: create}); !strings.Contains(fmt.Sprint(err), text) {
				f.Errorf("got %v, want %q", err, text)
			}
		}
	})
}

func TestABackupHasAllOfAWorldsSettings(t *testing.T) {
	withServer(t, server.Config{DataDir: t.TempDir()}, func(f *fixture) {
		config := saving("gold/")
		config.Persistent, config.Players = true, playerRules(`read: "gold/{player}"`)
		config.Materials = []*pb.Material{{Id: 20, Name: "glass", Transparent: true}}
		f.must(f.create("w", config))
		got := f.afterKill().inspect("w").GetConfig()
		kept := &pb.WorldConfig{Persistent: got.GetPersistent(), Saved: got.GetSaved(), Players: got.GetPlayers(), Materials: got.GetMaterials()}
		if !proto.Equal(kept, config) {
			f.Errorf("the backup has %v, want %v", kept, config)
		}
	})
}

func TestMaterialsThatAreRefused(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		good := &pb.Material{Id: 4095, Name: strings.Repeat("é", 32)}
		for text, materials := range map[string][]*pb.Material{
			"materials[0].id is 0":                  {{Name: "air"}},
			"materials[1].id is 4096":               {good, {Id: 4096, Name: "a"}},
			"is 4095, as is that of materials[0]":   {good, {Id: 4095, Name: "a"}},
			"materials[0].name has 0 bytes":         {{Id: 1}},
			"materials[0].name has 65 bytes":        {{Id: 1, Name: good.GetName() + "a"}},
			"no control characters":                 {{Id: 1, Name: "a\x1b[2J"}},
			`name is "a", as is that of materials[`: {{Id: 1, Name: "a"}, {Id: 2, Name: "a"}},
			"materials has 4096 entries":            slices.Repeat([]*pb.Material{good}, 4096),
		} {
			f.wantEnding(f.copyOf("", "w", &pb.WorldConfig{Materials: materials}), codes.InvalidArgument, "BAD_REQUEST", text)
		}
	})
}

func TestWorldsWithTheMostMaterialsCanBeJoinedAndListed(t *testing.T) {
	config := &pb.WorldConfig{Manual: true}
	for id := uint32(1); id <= 4095; id++ {
		config.Materials = append(config.Materials, &pb.Material{Id: id, Name: fmt.Sprintf("%064d", id), Color: id, Transparent: true})
	}
	withServer(t, server.Config{}, func(f *fixture) {
		p := f.join(&pb.Hello{World: "w", Create: config})
		p.submit(spec(`id: 1 get_materials {}`), spec(`forget: true step {until: 1}`))
		if got := len(p.wantSuccess(1).GetCompletion().GetMaterials()); got != 4095 {
			f.Errorf("got %d materials", got)
		}
		for i := range 13 {
			f.must(f.copyOf("w", fmt.Sprint("w", i), &pb.WorldConfig{Manual: true}))
		}
		list, err := f.worlds.ListWorlds(f.Context(), &pb.ListWorldsRequest{})
		f.must(err)
		first, last := list.GetWorlds()[1], list.GetWorlds()[14]
		if len(first.GetConfig().GetMaterials()) != 4095 || first.GetTruncated() || len(last.GetConfig().GetMaterials()) > 0 || !last.GetTruncated() {
			f.Error("want the first world with its materials, and the last truncated")
		}
	})
}
