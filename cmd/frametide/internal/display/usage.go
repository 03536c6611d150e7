package display

import (
	"fmt"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// A consumer is the report of a world or of an owner.
type consumer interface {
	GetHeldBytes() uint64
	GetWorkerTime() *durationpb.Duration
}

// isMetered is false for a world that is not running, and for an older server, where zeros would mislead.
func isMetered(c consumer) bool { return c.GetWorkerTime() != nil }

func usage(c consumer) string {
	return fmt.Sprintf("%s held, %s of worker time", size(c.GetHeldBytes()), duration(c.GetWorkerTime()))
}

func usageColumns(r *pb.Report) string {
	if !isMetered(r) {
		return "-\t-\t-"
	}
	return fmt.Sprintf("%s\t%s\t%s", size(r.GetHeldBytes()), size(r.GetCacheBytes()), duration(r.GetWorkerTime()))
}

// size has no space before its unit, so that a script can split a table's row into fields.
func size(bytes uint64) string {
	if bytes < 1024 {
		return fmt.Sprint(bytes, "B")
	}
	const roundsToNextUnit = 1023.95
	amount, prefixes := float64(bytes)/1024, "KMGTPE"
	for amount >= roundsToNextUnit {
		amount, prefixes = amount/1024, prefixes[1:]
	}
	return fmt.Sprintf("%.1f%ciB", amount, prefixes[0])
}
