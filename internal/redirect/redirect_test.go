package redirect

import (
	"errors"
	"slices"
	"testing"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
)

func TestFollow(t *testing.T) {
	elsewhere := func(address, world string) *errdetails.ErrorInfo {
		return &errdetails.ErrorInfo{Reason: "WORLD_ELSEWHERE", Metadata: map[string]string{"address": address, "world": world}}
	}
	refusals := map[string]*errdetails.ErrorInfo{
		"names": elsewhere("b:1", "chosen"), "dns:///b:1": elsewhere("c:1", ""),
		"loops": elsewhere("loop:1", ""), "dns:///loop:1": elsewhere("loop:1", ""),
		"misleads": elsewhere("unix:/run/x", ""),
		"denies":   {Reason: "DENIED", Metadata: map[string]string{"address": "b:1"}},
	}
	for first, want := range map[string][]Destination{
		"names":    {{"dns:///b:1", "chosen"}, {"dns:///c:1", "chosen"}},
		"loops":    slices.Repeat([]Destination{{Target: "dns:///loop:1"}}, 4),
		"misleads": nil,
		"denies":   nil,
	} {
		var visited []Destination
		var last error
		err := Follow(first, func(to Destination) (*errdetails.ErrorInfo, error) {
			visited, last = append(visited, to), errors.New(to.Target)
			return refusals[to.Target], last
		})
		if visited[0] != (Destination{Target: first}) || !slices.Equal(visited[1:], want) || !errors.Is(err, last) {
			t.Errorf("from %q it visited %v, and returned %v", first, visited, err)
		}
	}
}

func TestOnlyAHostAndPortIsATarget(t *testing.T) {
	for _, address := range []string{"127.0.0.1:7700", "[::1]:1", "game-2.example.:65535", "unix:80"} {
		if target, ok := targetOf(address); !ok || target != "dns:///"+address {
			t.Errorf("%q gave %q", address, target)
		}
	}
	for _, address := range []string{"", "host", ":7700", "host:0", "host:65536", "host:http", "unix:/run/x", "dns:///host:1", "a/b:1", "a?b:1", "a@b:1", "[::1%/x]:1"} {
		if target, ok := targetOf(address); ok {
			t.Errorf("%q gave %q", address, target)
		}
	}
}
