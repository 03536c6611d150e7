package inspector

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/frametide/frametide/server/internal/world"
)

// A search reads a world in batches. Each call of World.Look, which holds up the world's loop, reads as many as
// fit in lookTime, and mostBatches at most.
const (
	batchSize   = 64
	mostBatches = 256
	lookTime    = 750 * time.Microsecond
)

// searcher goes through a world's tasks or variables, of which there may be millions.
type searcher interface {
	// readBatch runs on the loop, and reads up to batchSize more.
	readBatch(world.Sight) (done bool)
	// endLook runs on the loop after the last batch of each look.
	endLook()
}

// search runs a searcher to its end, with frames between its looks. It calls report every progressInterval.
func search(ctx context.Context, w *world.World, s searcher, report func()) error {
	for done, reportedAt := false, time.Now(); !done; {
		if time.Since(reportedAt) >= progressInterval {
			report()
			reportedAt = time.Now()
		}
		lookCtx, cancel := context.WithTimeout(ctx, callTimeout)
		err := w.Look(lookCtx, func(sight world.Sight) { done = readBatches(s, sight) })
		cancel()
		if err != nil {
			return err
		}
	}
	return nil
}

func readBatches(s searcher, sight world.Sight) (done bool) {
	began := time.Now()
	for batch := 0; batch < mostBatches && !done && time.Since(began) < lookTime; batch++ {
		done = s.readBatch(sight)
	}
	s.endLook()
	return done
}

// A pattern is what was typed in a search box: a part of some text, in any case, or an id.
type pattern struct {
	text string
	id   uint64
	isID bool
}

// patternOf also reads an id from text such as "3", "#3" or, if the noun is "owner", "owner 3".
func patternOf(typed, noun string) pattern {
	text := strings.ToLower(strings.TrimSpace(typed))
	digits := strings.TrimPrefix(strings.TrimSpace(strings.TrimPrefix(text, noun)), "#")
	id, err := strconv.ParseUint(digits, 10, 64)
	return pattern{text, id, err == nil}
}

func (p pattern) names(id uint64) bool { return p.isID && p.id == id }

func (p pattern) isIn(texts ...string) bool {
	for _, text := range texts {
		if strings.Contains(strings.ToLower(text), p.text) {
			return true
		}
	}
	return false
}
