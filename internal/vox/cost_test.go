package vox

import (
	"bytes"
	"errors"
	"math"
	"runtime"
	"strings"
	"testing"
)

// costlyFiles are about a megabyte each of whatever costs most for its size.
func costlyFiles() map[string][]byte {
	const count = 30_000
	repeat := func(chunk func(id int) []byte) (b []byte) {
		for id := range count {
			b = append(b, chunk(id+2)...)
		}
		return b
	}
	ids := repeat(func(id int) []byte { return pack(id) })
	parent := chunk("nGRP", 0, dict{}, count, ids)
	return map[string][]byte{
		"one model":      fileOf(model(1, 1, 1, bytes.Repeat([]byte{0, 0, 0, 1, 0, 0, 0, 0}, 1<<17)...)),
		"many models":    fileOf(repeat(func(int) []byte { return dot(1) })),
		"many shapes":    fileOf(dot(1), parent, repeat(func(id int) []byte { return shape(id, 0) })),
		"many groups":    fileOf(dot(1), shape(1, 0), parent, repeat(func(id int) []byte { return group(id, 1, 1) })),
		"many moves":     fileOf(dot(1), shape(1, 0), parent, repeat(func(id int) []byte { return move(id, 1, "_t", "1 2 3") })),
		"many layers":    fileOf(repeat(func(id int) []byte { return chunk("LAYR", id, dict{"_hidden", "1"}) })),
		"one wide group": fileOf(dot(1), shape(1, 0), chunk("nGRP", 0, dict{}, 1<<18, bytes.Repeat(pack(1), 1<<18))),
		"many frames":    fileOf(dot(1), shape(1, 0), chunk("nTRN", 0, dict{}, 1, -1, -1, count, repeat(func(int) []byte { return pack(dict{"_f", "x"}) }))),
		"long frames":    fileOf(dot(1), shape(1, 0), chunk("nTRN", 0, dict{}, 1, -1, -1, count, repeat(func(int) []byte { return pack(dict{"_f", strings.Repeat("9", 33)}) }))),
	}
}

func TestTheMemoryOfAReadIsKnownBeforehand(t *testing.T) {
	for name, data := range costlyFiles() {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Read(data, math.MaxInt)
		runtime.ReadMemStats(&after)
		if used, bound := int(after.TotalAlloc-before.TotalAlloc), MemoryToRead(data); err != nil || used > bound || bound > 20*len(data) {
			t.Errorf("%s: %d bytes took %d, and the bound is %d; %v", name, len(data), used, bound, err)
		}
	}
}

func TestAReadStopsAtAnyStep(t *testing.T) {
	for name, data := range costlyFiles() {
		read := func(allowed int) (steps int, err error) {
			_, err = ReadInSteps(data, math.MaxInt, func() bool { steps++; return steps <= allowed })
			return steps, err
		}
		all, err := read(math.MaxInt)
		if err != nil || all < len(data)/(2*stepWork) {
			t.Errorf("%s: %d bytes took %d steps; %v", name, len(data), all, err)
		}
		for _, allowed := range []int{0, all / 2, all - 1} {
			if steps, err := read(allowed); steps != allowed+1 || !errors.Is(err, ErrStopped) {
				t.Errorf("%s: allowed %d steps, took %d; %v", name, allowed, steps, err)
			}
		}
	}
}

func TestCellsAreCountedBeforeTheyArePlaced(t *testing.T) {
	if got := mustRead(t, fileOf(dot(1), doubling(20), shape(20, 0))).Count(); got != 1<<20 {
		t.Errorf("got %d", got)
	}
	if got := mustRead(t, fileOf()).Count(); got != 0 {
		t.Errorf("an empty scene has %d", got)
	}
}
