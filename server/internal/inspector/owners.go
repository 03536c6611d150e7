package inspector

import (
	"cmp"
	"slices"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/server/internal/world"
)

const (
	mostOwners = 50
	// Owners share defaultRows. Those that the page has asked more of share extraRows as well.
	defaultRows   = 300
	extraRows     = 500
	mostUnasked   = 16
	leastSiblings = 5
)

// ownerQuery says which owners and tasks to list.
type ownerQuery struct {
	// OwnerFilter is a part of a name or of a player's id, in any case, or an owner's id.
	OwnerFilter string  `json:"ownerFilter"`
	RankBy      ranking `json:"rankBy"`
	NewestFirst bool    `json:"newestFirst"`
	// Rows has the number of tasks to list, for the owners that are not to get the default.
	Rows map[uint64]int `json:"rows"`
}

type ownerList struct {
	// Owners are the busiest of those that match: busiest first, or oldest first if they are ranked by tasks.
	Owners         []owner `json:"owners"`
	MatchingOwners int     `json:"matchingOwners"`
}

type owner struct {
	ID         uint64 `json:"id"`
	Name       string `json:"name"`
	Player     string `json:"player"`
	Away       bool   `json:"away"`
	LiveTasks  int    `json:"liveTasks"`
	WaitingFor string `json:"waitingFor"`
	OutOfTurn  uint64 `json:"outOfTurn"`
	usage
	Tasks []task `json:"tasks"`
	// Rows is the room that Tasks had, and AtLimit says that asking for more would bring none.
	Rows    int  `json:"rows"`
	AtLimit bool `json:"atLimit"`
}

func (q *ownerQuery) list(sight world.Sight) ownerList {
	chosen, matching := q.choose(sight)
	list := ownerList{Owners: make([]owner, len(chosen)), MatchingOwners: matching}
	extra := extraRows
	for i, o := range chosen {
		rows := min(defaultRows/len(chosen), mostUnasked)
		most := rows + extra
		if asked, ok := q.Rows[o.ID()]; ok {
			rows = min(max(asked, 0), most)
		}
		tasks := q.tasks(o.Owner, rows)
		extra = min(extra, most-len(tasks))
		used := sight.UsageOf(o.ID())
		list.Owners[i] = owner{
			ID: o.ID(), Name: clip(o.Name()), LiveTasks: o.LiveTasks(), WaitingFor: used.WaitingFor, OutOfTurn: used.OutOfTurn,
			Player: o.Player(), Away: used.Away, usage: usage{uint64(used.HeldBytes), used.WorkerTime.Seconds()},
			Tasks: tasks, Rows: rows, AtLimit: rows == most,
		}
	}
	nameCallees(list.Owners, sight.Kernel)
	return list
}

// rankedOwner keeps an owner's measure, which workers could change during a sort.
type rankedOwner struct {
	*kernel.Owner
	measure int64
}

func (q *ownerQuery) choose(sight world.Sight) (chosen []rankedOwner, matching int) {
	filter := patternOf(q.OwnerFilter, "owner")
	oldestFirst := func(a, b rankedOwner) int { return cmp.Compare(a.ID(), b.ID()) }
	busiestFirst := func(a, b rankedOwner) int { return cmp.Or(cmp.Compare(b.measure, a.measure), oldestFirst(a, b)) }
	for _, o := range sight.Kernel.Owners() {
		if filter.text != "" && !matchesOwner(filter, o) {
			continue
		}
		matching++
		ranked := rankedOwner{o, q.RankBy.measure(sight, o)}
		if len(chosen) < mostOwners || busiestFirst(ranked, chosen[mostOwners-1]) < 0 {
			place, _ := slices.BinarySearchFunc(chosen, ranked, busiestFirst)
			chosen = slices.Insert(chosen[:min(len(chosen), mostOwners-1)], place, ranked)
		}
	}
	// Counts of tasks change so often that the page would not hold still.
	if q.RankBy == byTasks {
		slices.SortFunc(chosen, oldestFirst)
	}
	return chosen, matching
}

// matchesOwner also goes by what the page calls an owner without a name.
func matchesOwner(p pattern, o *kernel.Owner) bool {
	name := clip(o.Name())
	if o.ID() == 0 {
		name = "the world"
	} else if name == "" && !p.isID {
		name = "owner"
	}
	return p.names(o.ID()) || p.isIn(name, clip(o.Player()))
}

func (q *ownerQuery) tasks(o *kernel.Owner, rows int) []task {
	tasks := make([]task, 0, min(rows, o.LiveTasks()))
	if rows == 0 {
		return tasks
	}
	// One wide group must not take every row, unless they are enough for all.
	sample := kernel.Sample{NewestFirst: q.NewestFirst, Children: max(rows/2, leastSiblings)}
	if o.LiveTasks() <= rows {
		sample.Children = rows
	}
	for t := range o.Running(sample) {
		tasks = append(tasks, taskOf(t))
		if len(tasks) == rows {
			break
		}
	}
	return tasks
}
