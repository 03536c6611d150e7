//go:build unix

package main

import (
	"fmt"
	"maps"
	"testing"

	"github.com/frametide/frametide/server"
)

func TestEveryLimitGoesFromItsFlagToTheWelcome(t *testing.T) {
	flags, want := []string{"--http=", "--data="}, map[string]uint64{}
	for _, limit := range server.Limits() {
		want[limit.Name] = limit.Default + 1
	}
	want["max-response-bytes"] = 2 << 20
	for name, value := range want {
		flags = append(flags, fmt.Sprintf("--%s=%d", name, value))
	}
	if _, welcome := startServe(t, nil, flags...).session(t, ""); !maps.Equal(welcome.GetLimits(), want) {
		t.Errorf("the welcome has %v, want %v", welcome.GetLimits(), want)
	}
}

func TestQuotasFollowTheLimitsThatPlayersShare(t *testing.T) {
	_, welcome := startServe(t, []string{"FRAMETIDE_MAX_PLAYER_TASKS=7"}, "--http=", "--data=", "--max-worlds=10", "--max-tasks=100", "--max-address-calls=3000").session(t, "")
	for name, want := range map[string]uint64{"max-player-worlds": 5, "max-player-tasks": 7, "max-player-sessions": 3000, "max-player-variables": 131_072} {
		if got := welcome.GetLimits()[name]; got != want {
			t.Errorf("%s is %d, want %d", name, got, want)
		}
	}
}
