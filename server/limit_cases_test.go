package server_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/frametide/frametide/internal/vox"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

var limitCases = map[string]limitCase{
	"max-request-bytes": {limit: 100, try: func(f *fixture, size int) string {
		task := spec(`done {}`)
		task.Name = strings.Repeat("x", size-proto.Size(task)-4) // The task and its name each take a tag and a length.
		return tryRequest(f, task)
	}},
	"max-request-messages": {limit: 5, try: func(f *fixture, size int) string { return tryRequest(f, numbered(`delay_frames: %d`, size)...) }},
	// The repeat ends with one more copy.
	"max-response-bytes": {limit: 40 * bigBytes, within: 38, past: 39, try: func(f *fixture, size int) string {
		_, err := f.run("", setBig(1))
		f.must(err)
		_, err = f.run("", specf(`repeat {count: %d task {id: 1 get: "big"}}`, size))
		return f.refusalOf(err)
	}},

	"max-injects": {limit: 3, try: func(f *fixture, size int) string {
		p := f.join(manualWorld("w"))
		p.submit(numbered(`forget: true id: %d inject {kind: "call"}`, size)...)
		p.submit(specf(`id: %d done {}`, lastID))
		return p.failure(pb.Reason_REASON_LIMIT)
	}},
	"max-lockstep-rounds": {limit: 3, try: func(f *fixture, size int) string {
		stepper := f.join(lockstepWorld(0))
		f.bot("loop", func(b *bot) {
			for range size - 1 { // It leaves in the last round.
				b.await(`done {}`)
			}
		})
		stepper.submit(specf(`id: %d step {frames: 0}`, lastID))
		return stepper.failure(pb.Reason_REASON_LIMIT)
	}},
	"max-turn-bytes": {limit: 100_000, within: 9, past: 10, try: func(f *fixture, size int) string {
		f.join(lockstepWorld(0))
		p := f.join(participant("talker"))
		for range size {
			p.submit(specf(`done {text: %q}`, strings.Repeat("x", 10_000)))
		}
		f.must(p.stream.Send(&pb.SessionRequest{Leave: true}))
		return f.refusalOf(p.finish())
	}},

	"max-tree-tasks": {limit: 5, try: one(func(size int) *pb.TaskSpec { return allSpec(numbered(`delay_frames: %d`, size-1)...) })},
	"max-tree-depth": {limit: 5, try: one(nestedSpec)},
	"max-repeat-depth": {limit: 2, try: one(func(size int) *pb.TaskSpec {
		return spec(strings.Repeat(`repeat {count: 1 task {`, size) + `done {}` + strings.Repeat(`}}`, size))
	})},
	"max-name-bytes":  {limit: 9, try: filled(`name: %q done {}`)},
	"max-value-bytes": {limit: 9, try: filled(`done {text: %q}`)},
	// A result takes a few bytes more than its text.
	"max-result-bytes": {limit: 1000, within: 970, past: 1000, try: filled(`when_all {tasks {done {text: %q}}}`)},
	"max-result-depth": {limit: 3, try: one(nestedSpec)},
	"max-report-bytes": {limit: 2000, within: 1200, past: 2000, effect: "truncated", try: func(f *fixture, size int) string {
		_, err := f.run("", specf(`set {variable: "v" value {text: %q}}`, strings.Repeat("x", size)))
		f.must(err)
		report := f.inspect("")
		return when(report.GetTruncated() && proto.Size(report) <= 2000, "truncated")
	}},

	"max-owner-tasks": {limit: 5, try: many(`id: %d promise {}`)},
	"max-tasks": {limit: 5, try: func(f *fixture, size int) string {
		f.join(nil).submit(numbered(`id: %d promise {}`, 3)...)
		f.wantCounts("", 1, 3, 0)
		return f.attempt(pb.Reason_REASON_LIMIT, numbered(`id: %d promise {}`, size-3)...)
	}},
	"max-history-roots":  {limit: 5, try: tryRefAfter(`id: %d done {}`)},
	"max-history-bytes":  {limit: 5500, within: 5, past: 6, try: tryRefAfter(`id: %d done {text: "` + strings.Repeat("x", 1000) + `"}`)},
	"max-variables":      {limit: 5, try: many(`set {variable: "%d" value {flag: true}}`)},
	"max-variable-bytes": {limit: 100, within: 99, past: 100, try: filled(`set {variable: "v" value {text: %q}}`)},
	"max-scaled-scopes":  {limit: 5, try: many(`set_time_scale {scope: "%d" scale: 2}`)},
	"max-spawns":         {limit: 5, try: many(`spawn {key: "%d" task {delay {seconds: 9}}}`)},
	"max-spawn-bytes":    {limit: 2000, within: 500, past: 1000, try: filled(`spawn {task {set {variable: "v" value {text: %q}}}}`)},
	"max-held-scales":    {limit: 5, try: many(`id: %d set_time_scale {scale: 1 hold: true}`)},
	// A round of a ticker counts as one task, and the first of a frame is not made up.
	"max-burst-tasks": {limit: 5, effect: "late", try: func(f *fixture, missed int) string {
		p := f.join(nil)
		p.submit(specf(`id: 1 when_any {tasks {repeat {count: %d every {nanos: 1} missed: MISSED_BURST}} tasks {next_frame {} timing: TIMING_LAST_UPDATE}}`, 1+missed))
		return when(p.event().GetCompletion().GetIndex() == 1, "late")
	}},
	// The outbox is full long before the last get, and each costs some 2,000 units.
	"max-atomic-work": {within: 24, past: 400, effect: "split", config: func(*testing.T, int) server.Config {
		return server.Config{Limits: map[string]uint64{"max-atomic-work": 100_000, "max-outbox-bytes": bigBytes}}
	}, try: func(f *fixture, gets int) string {
		_, err := f.run("", setBig(1))
		f.must(err)
		tasks := append(numbered(`id: %d get: "big"`, gets), spec(`set {variable: "last" value {flag: true}}`))
		f.join(nil).submit(&pb.TaskSpec{Kind: &pb.TaskSpec_Sequence{Sequence: &pb.Sequence{Tasks: tasks}}})
		time.Sleep(time.Second)
		response, err := f.run("", spec(`get: "last"`))
		f.must(err)
		return when(!response.GetCompletion().GetValue().GetFlag(), "split")
	}},

	"max-json-depth": {limit: 5, try: one(func(size int) *pb.TaskSpec {
		return specf(`done {json: %q}`, strings.Repeat("[", size)+strings.Repeat("]", size))
	})},
	"max-owner-calls": {limit: 5, try: func(f *fixture, size int) string {
		f.join(nil).start(`id: 1 serve {method: "m"}`)
		p := f.join(nil)
		p.submit(append(numbered(`id: %d call {method: "m"}`, size), specf(`id: %d done {}`, lastID))...)
		return p.failure(pb.Reason_REASON_LIMIT)
	}},
	"max-serve-calls": {limit: 5, effect: "held back", try: func(f *fixture, size int) string {
		referee := f.join(nil).start(`id: 1 serve {method: "m"}`)
		for range size {
			f.join(nil).start(`call {method: "m"}`)
		}
		return when(len(referee.eventsSoFar()) < size, "held back")
	}},
	"max-owner-listens": {limit: 5, try: many(`id: %d listen {topic: "t"}`)},
	// A signal counts 64 bytes more than its topic and its text.
	"max-unheard-bytes": {limit: 1000, within: 935, past: 936, try: func(f *fixture, size int) string {
		return f.attempt(pb.Reason_REASON_LIMIT,
			spec(`id: 1 listen {topic: "t"}`), specf(`emit {topic: "t" value {text: %q}}`, strings.Repeat("x", size)), spec(`step {}`))
	}},

	"max-duration-seconds":   {limit: 5, try: sized(`delay {seconds: %d}`)},
	"max-step-delta-seconds": {limit: 5, try: sized(`step {delta {seconds: %d}}`)},
	"max-step-frames":        {limit: 5, try: sized(`step {frames: %d}`)},

	"max-radius":       {limit: 2, try: sized(`load_chunks {radius: %d}`)},
	"max-far-radius":   {limit: 1, try: sized(`id: 1 view {far_radius: %d}`)},
	"max-ray-length":   {limit: 5, try: sized(`raycast {to {y: %d}}`)},
	"max-owner-places": {limit: 5, try: many(`id: %d view {}`)},
	"max-edit-chunks": {limit: 5, try: one(func(size int) *pb.TaskSpec {
		return specf(`edit {fills {max {x: %d} cube: 1}}`, 16*size-1)
	})},
	"max-edit-pairs": {limit: 5, try: one(func(size int) *pb.TaskSpec { return specf(`edit {%s}`, strings.Repeat(`fills {cube: 1}`, size)) })},
	// The limit is the size of the smaller file.
	"max-scene-bytes": {within: 1, past: 2, try: tryScene, config: func(t *testing.T, cells int) server.Config {
		smaller, err := os.Stat(filepath.Join(withScene(t, 1).AssetDir, "row.vox"))
		if err != nil {
			t.Fatal(err)
		}
		return server.Config{AssetDir: withScene(t, cells).AssetDir, Limits: map[string]uint64{"max-scene-bytes": uint64(smaller.Size())}}
	}},
	"max-scene-cells": {limit: 5, try: tryScene, config: withScene},
	// Each of these chunks takes 512 bytes, and a little to keep track of it.
	"max-unsaved-bytes": {limit: 8192, within: 8, past: 16, try: many(`edit {fills {min {x: %d00} cube: 1}}`)},
	"max-cache-bytes": {limit: 64 << 10, within: 1, past: 4, effect: "evicted", try: func(f *fixture, radius int) string {
		p := f.join(nil)
		p.submit(specf(`id: %d load_chunks {radius: %d}`, lastID, radius))
		p.failure(0)
		time.Sleep(time.Second)
		side := uint64(2*radius + 1)
		return when(f.inspect("").GetResidentChunks() < side*side*side, "evicted")
	}},

	// The transport holds some more.
	"max-outbox-bytes": {limit: 16 * bigBytes, within: 15, past: 24, effect: "paused", try: func(f *fixture, size int) string {
		f.unread(size)
		time.Sleep(time.Second)
		response, err := f.run("", spec(`get: "rounds"`))
		f.must(err)
		return when(int(response.GetCompletion().GetValue().GetNumber()) < size, "paused")
	}},
	"max-stall-seconds": {limit: 5, config: func(*testing.T, int) server.Config { return limited("max-outbox-bytes", 1) }, try: func(f *fixture, seconds int) string {
		p := f.unread(10)
		f.must(p.stream.CloseSend())
		time.Sleep(time.Duration(seconds) * time.Second)
		err := p.finish()
		if err != nil {
			f.wantEnding(err, codes.ResourceExhausted, "SLOW_READER", "")
		}
		return status.Convert(err).Message()
	}},
	"max-grace-seconds": {limit: 5, effect: "shortened", try: func(f *fixture, seconds int) string {
		asked := time.Duration(seconds) * time.Second
		return when(f.join(withGrace(&pb.Hello{}, asked)).welcome.GetGrace().AsDuration() < asked, "shortened")
	}},
	"max-window-bytes": {limit: 3000, within: 2900, past: 3001, effect: "held back", config: withAssets, try: func(f *fixture, size int) string {
		p := f.join(&pb.Hello{WindowBytes: 1 << 20})
		p.submit(spec(`id: 1 load_asset {path: "first"}`), spec(`id: 2 load_asset {path: "second"}`), delaySpec(lastID, time.Second))
		for c := p.event().GetCompletion(); c.GetId() != lastID; c = p.event().GetCompletion() {
			size -= int(c.GetValue().GetNumber())
		}
		return when(size > 0, "held back")
	}},
	// Without acks the window is what the transport has not taken, which is about 128 KiB.
	"default-window-bytes": {limit: 512 << 10, within: 512 << 10, past: 1 << 20, effect: "held back", config: withAssets, try: func(f *fixture, _ int) string {
		f.join(nil).submit(spec(`id: 1 load_asset {path: "first"}`), spec(`id: 2 load_asset {path: "second"}`))
		time.Sleep(time.Second)
		return when(f.inspect("").GetLiveTasks() > 0, "held back")
	}},

	"max-worlds": {limit: 3, try: func(f *fixture, size int) string {
		for range size - 2 { // "default" is one.
			f.join(manualWorld(""))
		}
		return f.refusalOf(f.refusal(manualWorld("")))
	}},
	"max-sessions": {limit: 3, try: func(f *fixture, size int) string {
		for range size - 1 {
			f.join(nil)
		}
		return f.refusalOf(f.refusal(nil))
	}},
	"max-memory-bytes": {within: memoryRoomMiB / 3, past: 2 * memoryRoomMiB, config: roomInMemory, try: func(f *fixture, size int) string {
		p := f.join(nil)
		p.keepMiB(size, false)
		p.submit(specf(`id: %d next_frame {}`, lastID))
		return p.failure(pb.Reason_REASON_LIMIT)
	}},
}

func when(happened bool, effect string) string {
	if happened {
		return effect
	}
	return ""
}

func tryRequest(f *fixture, tasks ...*pb.TaskSpec) string {
	p := f.join(nil)
	p.submit(tasks...)
	f.must(p.stream.CloseSend())
	return f.refusalOf(p.finish())
}

// tryRefAfter names the first of some roots that have ended.
func tryRefAfter(format string) func(*fixture, int) string {
	return func(f *fixture, size int) string {
		return f.attempt(pb.Reason_REASON_NOT_FOUND, append(numbered(format, size), spec(`ref: 1`))...)
	}
}

func tryScene(f *fixture, _ int) string {
	return f.attempt(pb.Reason_REASON_LIMIT, spec(`id: 1 load_scene {path: "row.vox"}`), spec(`step {until: 1}`))
}

// unread starts a session that is sent a large event in each of some frames, and counts them in "rounds".
func (f *fixture) unread(rounds int) *peer {
	p := f.join(nil)
	p.submit(setBig(1), specf(`repeat {count: %d task {sequence {
		tasks {next_frame {}} tasks {id: 2 get: "big"} tasks {add {variable: "rounds" amount: 1}}}}}`, rounds))
	return p
}

func withFiles(t *testing.T, files map[string]string) server.Config {
	dir := t.TempDir()
	for name, data := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(data), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return server.Config{AssetDir: dir}
}

// withAssets has two files that together have a size.
func withAssets(t *testing.T, size int) server.Config {
	return withFiles(t, map[string]string{"first": strings.Repeat("x", size/2), "second": strings.Repeat("x", size-size/2)})
}

// withScene has a scene that is a row of cells.
func withScene(t *testing.T, count int) server.Config {
	cells := make([]vox.Cell, count)
	for i := range cells {
		cells[i] = vox.Cell{X: int32(i), Color: 1}
	}
	var file strings.Builder
	if err := vox.Write(&file, &[256]uint32{1: 0xff0000ff}, slices.Values(cells)); err != nil {
		t.Fatal(err)
	}
	return withFiles(t, map[string]string{"row.vox": file.String()})
}
