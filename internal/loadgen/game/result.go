package game

import (
	"errors"
	"fmt"
)

// Result is what a game measured. What the players did not do is nil. Its JSON is the output of
// `frametide bench game --json`, so the names are a promise.
type Result struct {
	Players int `json:"players"`
	Worlds  int `json:"worlds"`
	// JoinSeconds is how long it took for all to join, and PlaySeconds how long they then played.
	JoinSeconds float64 `json:"joinSeconds"`
	PlaySeconds float64 `json:"playSeconds"`

	// Joins and Views are timed from a player's dialling, to its welcome and to its whole first view.
	Joins *Latency `json:"joins,omitempty"`
	Views *Latency `json:"views,omitempty"`
	// Calls and Digs include those made while others were joining.
	Calls *Latency `json:"calls,omitempty"`
	Digs  *Latency `json:"digs,omitempty"`

	Updates *Updates `json:"updates,omitempty"`
	// BytesPerSecond and PlacesPerSecond are what the average player received during play.
	BytesPerSecond  float64 `json:"bytesPerSecond"`
	PlacesPerSecond float64 `json:"placesPerSecond"`

	Server *Server   `json:"server,omitempty"`
	Errors []Failure `json:"errors"`
}

// Latency sums up the times of the tasks that succeeded. Quantiles are up to 2% too high.
type Latency struct {
	Count    int     `json:"count"`
	MedianMs float64 `json:"medianMs"`
	P99Ms    float64 `json:"p99Ms"`
	// LongestMs also covers the tasks that were still running at the end.
	LongestMs float64 `json:"longestMs"`
}

// Updates are the deliveries of the players' watches during play.
type Updates struct {
	// PerSecond is for the average player, and LeastPerSecond for the one that got the fewest.
	PerSecond          float64 `json:"perSecond"`
	LeastPerSecond     float64 `json:"leastPerSecond"`
	PositionsPerSecond float64 `json:"positionsPerSecond"`
	LongestGapMs       float64 `json:"longestGapMs"`
}

// Server is what the server's process used, for the game and for anyone else that it served.
type Server struct {
	JoinCPUSeconds float64 `json:"joinCpuSeconds"`
	// Cores is its CPU time during play, over the length of the play.
	Cores          float64 `json:"cores"`
	CoresPerPlayer float64 `json:"coresPerPlayer"`
	// The sizes are of resident memory. BytesByThird has the peak in each third of the play.
	BytesBefore    float64    `json:"bytesBefore"`
	PeakBytes      float64    `json:"peakBytes"`
	BytesByThird   [3]float64 `json:"bytesByThird"`
	BytesPerPlayer float64    `json:"bytesPerPlayer"`
	// MostPaused is the most owners that a sample found paused. PausedSamples of the Samples found any.
	MostPaused    int `json:"mostPaused"`
	PausedSamples int `json:"pausedSamples"`
	Samples       int `json:"samples"`
}

// Failure counts the errors of one kind, and has the message of the first.
type Failure struct {
	Kind  string `json:"kind"`
	Count int    `json:"count"`
	First string `json:"first"`
}

// Err lists the errors, or is nil.
func (r *Result) Err() error {
	var all []error
	for _, f := range r.Errors {
		all = append(all, fmt.Errorf("%s (%d in all): %s", f.Kind, f.Count, f.First))
	}
	return errors.Join(all...)
}
