package inspector

import (
	"context"
	"time"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks"
	"github.com/frametide/frametide/server/internal/recent"
	"github.com/frametide/frametide/server/internal/world"
)

// mostTextBytes is what the page gets of any one name or value.
const mostTextBytes = 256

func clip(text string) string { return recent.Clip(text, mostTextBytes) }

type worldRequest struct {
	target
	VariablePrefix string `json:"variablePrefix"`
	ownerQuery
}

type worldState struct {
	Run        string `json:"run"`
	Manual     bool   `json:"manual"`
	Persistent bool   `json:"persistent"`
	FrameRate  int    `json:"frameRate"`
	// Lockstep is nil in any other world.
	Lockstep *lockstepState `json:"lockstep"`
	// Recorded is nil unless the world is a replay.
	Recorded *recordedFrames `json:"recorded"`

	Frame           uint64  `json:"frame"`
	ScaledSeconds   float64 `json:"scaledSeconds"`
	UnscaledSeconds float64 `json:"unscaledSeconds"`
	TimeScale       float64 `json:"timeScale"`
	// TimeScale is SetScale times HeldScale, which is the product of the factors that ScaleHolds tasks hold.
	SetScale   float64 `json:"setScale"`
	ScaleHolds int     `json:"scaleHolds"`
	HeldScale  float64 `json:"heldScale"`

	OwnerCount     int    `json:"ownerCount"`
	LiveTasks      int    `json:"liveTasks"`
	PooledTasks    int    `json:"pooledTasks"`
	ResidentChunks uint64 `json:"resident"`
	PinnedChunks   uint64 `json:"pinned"`
	CacheBytes     uint64 `json:"cacheBytes"`
	usage

	FrameTimes frameTimes `json:"frameTimes"`
	ownerList
	methodList
	Failures []failure `json:"failures"`
	variableList
}

type lockstepState struct {
	Seed         uint64   `json:"seed,string"`
	StepWaitsFor string   `json:"stepWaitsFor"`
	OutOfTurn    []string `json:"outOfTurn"`
}

type frameTimes struct {
	IntervalSeconds float64 `json:"intervalSeconds"`
	Capacity        int     `json:"capacity"`
	// Intervals ends with the present one.
	Intervals []interval `json:"intervals"`
}

type interval struct {
	Frames         int     `json:"frames"`
	TotalSeconds   float64 `json:"totalSeconds"`
	LongestSeconds float64 `json:"longestSeconds"`
}

// Task ids go as text, here and elsewhere, since a JavaScript number cannot hold every one.
type failure struct {
	Owner      uint64  `json:"owner"`
	OwnerName  string  `json:"ownerName"`
	ID         uint64  `json:"id,string"`
	Name       string  `json:"name"`
	Reason     string  `json:"reason"`
	Message    string  `json:"message"`
	Frame      uint64  `json:"frame"`
	AgoSeconds float64 `json:"agoSeconds"`
	Count      int     `json:"count"`
}

func (s service) world(ctx context.Context, r worldRequest) (state worldState, err error) {
	w, err := s.find(r.target)
	if err != nil {
		return state, err
	}
	err = w.Look(ctx, func(sight world.Sight) { state = stateOf(sight, &r) })
	state.Run, state.Recorded = w.RunID(), recordedFramesOf(w)
	return state, err
}

// stateOf runs on the world's loop. Its cost grows with the number of owners, and nothing else.
func stateOf(sight world.Sight, r *worldRequest) worldState {
	summary, report := sight.Kernel.Summary(), sight.Summary()
	state := worldState{
		Manual: sight.Config.Manual, Persistent: sight.Config.Persistent, FrameRate: sight.Config.FrameRate,
		Frame: summary.Now.Frame, ScaledSeconds: seconds(summary.Now.Scaled), UnscaledSeconds: seconds(summary.Now.Unscaled), TimeScale: summary.Now.TimeScale,
		OwnerCount: summary.OwnerCount, LiveTasks: summary.LiveTasks, PooledTasks: summary.PooledTasks,
		ResidentChunks: summary.Gauges[chunks.ResidentChunks], PinnedChunks: summary.Gauges[chunks.PinnedChunks],
		CacheBytes: summary.Gauges[chunks.CacheBytes], usage: usageOfWorld(report),
		FrameTimes: frameTimes{IntervalSeconds: recent.Interval.Seconds(), Capacity: recent.Intervals},
		ownerList:  r.list(sight), methodList: methodsOf(sight.Kernel),
		Failures: []failure{}, variableList: variablesOf(sight.Kernel, r.VariablePrefix),
	}
	state.SetScale, state.HeldScale, state.ScaleHolds = sight.Kernel.TimeScaleParts()
	if config := sight.Config.Lockstep; config.On {
		state.Lockstep = &lockstepState{Seed: config.Seed, StepWaitsFor: sight.StepWaitsFor, OutOfTurn: notNull(report.GetOutOfTurn())}
	}
	for _, t := range sight.Frames.List() {
		state.FrameTimes.Intervals = append(state.FrameTimes.Intervals, interval{t.Count, t.Total.Seconds(), t.Longest.Seconds()})
	}
	for _, f := range sight.Failures.List() {
		state.Failures = append(state.Failures, failure{
			Owner: f.OwnerID, OwnerName: f.OwnerName, ID: f.ID, Name: f.Name, Reason: f.Reason.String(), Message: f.Message,
			Frame: f.Frame, AgoSeconds: time.Since(f.At).Seconds(), Count: f.Count,
		})
	}
	return state
}

func seconds(t kernel.Time) float64 { return float64(t.Seconds) + float64(t.Nanos)/1e9 }
