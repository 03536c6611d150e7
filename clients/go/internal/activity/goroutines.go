package activity

import (
	"runtime"
	"runtime/metrics"
	"slices"
	"strconv"
	"strings"
)

type goroutineID uint64

// A goroutine is one entry of [runtime.Stack], such as:
//
//	goroutine 7 [chan receive, 2 minutes]:
//	main.play(0xc000012345)
//		/src/main.go:12 +0x1d
//	created by main.main in goroutine 1
//		/src/main.go:7 +0x25
type goroutine struct {
	status  string // "chan receive"
	frames  string
	creator string // "main.main"
	parent  goroutineID
}

func currentID() goroutineID {
	var header [32]byte
	return parseID(strings.TrimPrefix(string(header[:runtime.Stack(header[:], false)]), "goroutine "))
}

// parseID returns the number with which text begins, or 0.
func parseID(text string) goroutineID {
	if end := strings.IndexAny(text, " \n"); end >= 0 {
		text = text[:end]
	}
	id, _ := strconv.ParseUint(text, 10, 64)
	return goroutineID(id)
}

// goroutinesCreated counts all that the process has ever started.
func goroutinesCreated() uint64 {
	sample := []metrics.Sample{{Name: "/sched/goroutines-created:goroutines"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// A lister lists the goroutines of the process, as of one instant.
type lister struct{ buffer []byte }

func (l *lister) list() map[goroutineID]goroutine {
	size := runtime.Stack(l.buffer, true)
	for size == len(l.buffer) {
		l.buffer = make([]byte, max(2*len(l.buffer), 64<<10))
		size = runtime.Stack(l.buffer, true)
	}
	all := make(map[goroutineID]goroutine)
	for entry := range strings.SplitSeq(string(l.buffer[:size]), "\n\n") {
		header, body, _ := strings.Cut(entry, "\n")
		_, status, _ := strings.Cut(header, "[")
		if end := strings.IndexAny(status, ",(]"); end >= 0 {
			status = strings.TrimSpace(status[:end])
		}
		frames, origin, _ := strings.Cut(body, "\ncreated by ")
		creator, parent, _ := strings.Cut(origin, " in goroutine ")
		all[parseID(strings.TrimPrefix(header, "goroutine "))] = goroutine{status, frames, creator, parseID(parent)}
	}
	return all
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// isBlocked reports whether g stays where it is until something wakes it. A sleep ends by itself.
func (g goroutine) isBlocked() bool {
	return hasAnyPrefix(g.status, "chan ", "select", "sync.", "IO wait")
}

func (g goroutine) waitsForGoroutines() bool {
	return strings.HasPrefix(g.status, "sync.WaitGroup.Wait")
}

// waitsInTracker reports whether g waits for the kernel, perhaps through another tracker's session.
func (g goroutine) waitsInTracker() bool {
	return strings.HasPrefix(g.status, "select") && strings.Contains(g.frames, "/internal/activity.(*Tracker).Wait(")
}

// isInfrastructure reports whether g belongs to a connection, a test kit or a server. Those last
// long, and react to no event.
func (g goroutine) isInfrastructure() bool {
	const module = "github.com/frametide/frametide/"
	return hasAnyPrefix(g.creator, "google.golang.org/grpc",
		module+"clients/go.", module+"clients/go/frametidetest.", module+"server.", module+"server/internal/")
}

// place returns the files and lines of g's stack, without the arguments, which vary.
func (g goroutine) place() string {
	var place strings.Builder
	for line := range strings.Lines(g.frames) {
		if strings.HasPrefix(line, "\t") {
			position, _, _ := strings.Cut(line, " fp=")
			place.WriteString(position)
		}
	}
	return place.String()
}
