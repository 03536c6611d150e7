package main

import (
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func loadSources(t *testing.T, sources map[string]string) *module {
	t.Helper()
	files := fstest.MapFS{
		"go.mod":       {Data: []byte("module m\ngo 1.26\nrequire google.golang.org/grpc v1.0.0\nreplace google.golang.org/grpc => ./grpc")},
		"grpc/go.mod":  {Data: []byte("module google.golang.org/grpc")},
		"grpc/grpc.go": {Data: []byte("package grpc; type ServiceDesc struct{}")},
	}
	for folder, source := range sources {
		files[folder+"/source.go"] = &fstest.MapFile{Data: []byte(source)}
	}
	root := t.TempDir()
	err := os.CopyFS(root, files)
	if err != nil {
		t.Fatal(err)
	}
	m, err := load(root)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestATypeMayMoveButMustKeepItsMembers(t *testing.T) {
	before := loadSources(t, map[string]string{
		"api": `package api; import "m/internal/a"
			type Moved = a.First
			type Shrunk = a.Shrunk
			type Hidden struct{ X int }
			type Published struct{ X, Y int }
			func Open() a.Unnamed { return 0 }`,
		"user": `package user; import "m/api"; func Use(api.Moved, api.Hidden, api.Published) {}`,
		"gone": `package gone`,
		"internal/a": `package a
			type First struct{ X int }
			type Shrunk struct{ X, Y int }
			type Unnamed int
			func (Unnamed) Close() {}
			func Private() {}`,
	})
	after := loadSources(t, map[string]string{
		"api": `package api; import ("m/internal/b"; "m/other")
			type Moved = b.Second
			type Shrunk = b.Shrunk
			type Hidden = b.Third
			type Published = other.Published
			func Open() b.Unnamed { return 0 }`,
		"user":  `package user; import "m/api"; func Use(api.Moved, api.Hidden, api.Published) {}`,
		"other": `package other; type Published struct{ X int }`,
		"internal/b": `package b
			type Second struct{ X, Added int }
			type Third struct{ X int }
			type Shrunk struct{ X int }
			type Unnamed int`,
	})
	want := []string{"m/api: Published.Y: removed", "m/api: Shrunk.Y: removed", "Unnamed.Close: removed", "m/gone: package removed"}
	got := incompatibleChanges(before, after)
	if !slices.EqualFunc(got, want, strings.HasSuffix) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestOnlyAGeneratedClientMayGainAMethod(t *testing.T) {
	const services = `package api; import "google.golang.org/grpc"
		var World_ServiceDesc grpc.ServiceDesc
		var Fake_ServiceDesc int
		`
	before := loadSources(t, map[string]string{"api": services + `
		type WorldClient interface{ Kept(); Removed() }
		type WorldServer interface{ Kept() }
		type FakeClient interface{ Kept() }
		type OtherClient interface{ Kept() }`})
	after := loadSources(t, map[string]string{"api": services + `
		type WorldClient interface{ Kept(); Added() }
		type WorldServer interface{ Kept(); Added() }
		type FakeClient interface{ Kept(); Added() }
		type OtherClient interface{ Kept(); Added() }`})
	want := []string{
		"m/api: FakeClient.Added: added", "m/api: OtherClient.Added: added", "m/api: WorldClient.Removed: removed", "m/api: WorldServer.Added: added",
	}
	if got := incompatibleChanges(before, after); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}
