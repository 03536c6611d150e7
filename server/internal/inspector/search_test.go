package inspector

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/server/internal/world"
)

// searchAll runs a searcher to its end, and returns how many looks that took.
func searchAll(s searcher, sight world.Sight) (looks int) {
	for done := false; !done; looks++ {
		done = readBatches(s, sight)
	}
	return looks
}

func pageOf(sight world.Sight, r tasksRequest) taskPage {
	s := newTaskSearcher(r)
	searchAll(s, sight)
	return s.page()
}

func TestATaskIsFoundAmongManyByAnyOfItsWords(t *testing.T) {
	sight := sightOf(t, 2, func(int) int { return 10_000 })
	needle := kernel.WaitUntil(kernel.Truthy(`Door/North\"Émile"`)).WithName("Open Sesame").WithID(987_654)
	sight.Kernel.Owners()[1].Submit(kernel.WhenAll(needle).WithName("quest"))
	for _, text := range []string{" n sESA ", "door/nor", `h\"émi`, "wait_until", "#987654", "task 987654"} {
		page := pageOf(sight, tasksRequest{Text: text})
		if page.Matching != 1 || page.Tasks[0].Name != "Open Sesame" || page.Tasks[0].ParentName != "quest" || page.Tasks[0].OwnerName != "Player-2" {
			t.Errorf("%q found %+v", text, page)
		}
	}
	if page := pageOf(sight, tasksRequest{Text: "sesame", Owner: new(uint64(1))}); page.Matching != 0 {
		t.Errorf("another owner has %+v", page)
	}
	if looks := searchAll(newTaskSearcher(tasksRequest{}), sight); looks < 2 {
		t.Errorf("20,000 tasks were read in %d look", looks)
	}
}

// A replay that goes back to an earlier frame shows another kernel, and closes the old one on another goroutine.
func TestASearchStartsAgainWhenTheKernelIsReplaced(t *testing.T) {
	before, after := sightOf(t, 1, func(int) int { return 1000 }), sightOf(t, 1, func(int) int { return 3 })
	s := newTaskSearcher(tasksRequest{After: 2})
	s.readBatch(before)
	s.endLook()
	searchAll(s, after)
	if page := s.page(); page.Matching != 3 || page.Before != 1 || len(page.Tasks) != 2 {
		t.Errorf("%d tasks match, %d are on earlier pages and %d on this one; want 3, 1 and 2", page.Matching, page.Before, len(page.Tasks))
	}
}

func TestPagesHaveEachTaskOfAGroupOnceAndInOrder(t *testing.T) {
	sight := sightOf(t, 2, func(int) int { return 150 })
	// The first children take the places of this owner's tasks, so the pool is not in start order.
	sight.Kernel.Owners()[0].Leave()
	sight.Kernel.Owners()[0].Submit(kernel.WhenAll(slices.Repeat([]kernel.Task{kernel.Delay(time.Hour)}, 250)...))
	group := pageOf(sight, tasksRequest{Text: "when_all"}).Tasks[0].Serial
	for _, newestFirst := range []bool{false, true} {
		var serials []uint64
		for r := (tasksRequest{Parent: group, NewestFirst: newestFirst}); len(serials) < 250; r.After = serials[len(serials)-1] {
			page := pageOf(sight, r)
			if page.Matching != 250 || page.Before != len(serials) || len(page.Tasks) != min(tasksPerPage, 250-len(serials)) {
				t.Fatalf("after %d tasks a page has %d of %d, with %d before", len(serials), len(page.Tasks), page.Matching, page.Before)
			}
			for _, task := range page.Tasks {
				serials = append(serials, task.Serial)
			}
		}
		if newestFirst {
			slices.Reverse(serials)
		}
		for i, serial := range serials {
			if serial != group+1+uint64(i) {
				t.Fatalf("newest first is %t, and the serials are %v", newestFirst, serials)
			}
		}
	}
}

func TestVariablesAreFoundByAnyPartOfTheirNames(t *testing.T) {
	sight := sightOf(t, 1, func(int) int { return 0 })
	for i := range 1000 {
		sight.Kernel.Owners()[0].Submit(kernel.Set(fmt.Sprintf("Bag/%03d/Ore", i), kernel.Number(1e6)))
	}
	for text, want := range map[string]int{"9/oRE": 100, "g/064": 1, "ore": 101, "gold": 0} {
		s := &variableSearcher{pattern: patternOf(text, "")}
		searchAll(s, sight)
		if got := s.found; len(got.Variables) != min(want, mostVariables) || got.MoreVariables != (want > mostVariables) || want > 0 && got.Variables[0].Value != "1000000" {
			t.Errorf("%q found %+v", text, got)
		}
	}
}

// BenchmarkSearch is how long each look of a search holds the loop of a world with a million tasks, and
// how many looks there are.
func BenchmarkSearch(b *testing.B) {
	sight := sightOf(b, mostOwners, func(int) int { return 20_000 })
	for name, r := range map[string]tasksRequest{"text": {Text: "needle"}, "owner": {Owner: new(uint64(7))}, "newest": {NewestFirst: true}} {
		b.Run(name, func(b *testing.B) {
			looks := 0
			for b.Loop() {
				looks += searchAll(newTaskSearcher(r), sight)
			}
			b.ReportMetric(float64(looks)/float64(b.N), "looks")
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(looks), "µs/look")
		})
	}
}
