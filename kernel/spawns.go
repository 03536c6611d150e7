package kernel

import (
	"strconv"
	"unsafe"

	"github.com/frametide/frametide/kernel/internal/node"
	"github.com/frametide/frametide/kernel/internal/spare"
)

// SpawnConfig is what a world's own tasks need of its caller. Any field may be nil.
type SpawnConfig struct {
	// Decode makes a task from its SpawnOptions.Source, for this world's drivers. Only New calls it.
	Decode func(source []byte) Task
	// OnFailure is called when a spawned task fails, under the rules of OwnerConfig.OnEvent.
	OnFailure func(key string, failure *Completion)
	// Admit may refuse a spawn of this many tasks, as Config.Admit may.
	Admit func(tasks int) *Problem
	// Account is the world's own, as OwnerConfig.Account is an owner's.
	Account Account
}

// Self returns the owner of the spawned tasks, whose ID is 0. It takes no tasks through Submit, and
// leaves only when the world closes.
func (w *World) Self() *Owner { return w.spawns.owner }

const (
	// spawnWork is what it costs to start or cancel a spawned task, and to note that in the journal.
	spawnWork  = 16
	spawnBytes = int(unsafe.Sizeof(spawn{})+unsafe.Sizeof(spawnSpec{})) + taskBytes + 2*mapEntryBytes
)

// spawn is a root of the world's own, from its Spawn until its nodes are gone.
type spawn struct {
	*spawnSpec
	key  string
	root node.Handle
	// tasks and sizeBytes measure its description.
	tasks, sizeBytes int
	// cancelled says that it has lost its key. The next of its tasks to be fired removes it.
	cancelled bool
	// restored says that it began in another world, or before a restart.
	restored bool
	journal  journalEntry
}

func newSpawn(key string, spec *spawnSpec) *spawn {
	s := &spawn{spawnSpec: spec, key: key, sizeBytes: spawnBytes + len(key) + len(spec.source)}
	s.measure(spec.task)
	return s
}

func (s *spawn) measure(t *Task) {
	s.tasks++
	s.sizeBytes += t.heapBytes() + len(t.children)*taskBytes
	switch t.kind {
	case kindJob:
		s.sizeBytes += requestBytes(t.operands.request)
	case kindSpawn:
		s.sizeBytes += len(t.operands.spawn.source)
	default:
	}
	for i := range t.children {
		s.measure(&t.children[i])
	}
}

// spawnSet is a world's own tasks.
//
// A key changes hands at once, but the tasks start and are removed through the world's handoffs. So
// that work is the world's own under overload, and a driver can commit a spawn without being re-entered.
type spawnSet struct {
	owner     *Owner
	byKey     map[string]*spawn
	sizeBytes int
	// lastNumber is that of the latest key that the world made up.
	lastNumber uint64
	draft      spawnDraft
	// endedKey is the key of the root that is being reported.
	endedKey string
}

// spawnDraft is the spawns and cancels that have been admitted but not made.
type spawnDraft struct {
	changes []spawnChange
	// byKey has nil for a key that the changes leave free.
	byKey                   map[string]*spawn
	count, tasks, sizeBytes int
}

// spawnChange gives a key to a spawn, or frees it if that is nil.
type spawnChange struct {
	key   string
	spawn *spawn
}

func (set *spawnSet) open(w *World) {
	config := w.config.Spawns
	refusal := &Problem{Reason: ReasonDenied, Message: "the world takes its own tasks only from a spawn"}
	set.owner = w.newOwner(OwnerConfig{
		Name: "world", NotAdmin: true, Account: config.Account, Admit: func(int) *Problem { return refusal },
		OnEvent: func(e Event) {
			if failure, ok := e.Body.(*Completion); ok && failure.Outcome == Failed && config.OnFailure != nil {
				config.OnFailure(set.endedKey, failure)
			}
		},
	})
	set.owner.isWorld = true
	set.byKey, set.draft.byKey = map[string]*spawn{}, map[string]*spawn{}
}

// findInDraft returns the spawn that would have a key if the draft were committed, or nil.
func (set *spawnSet) findInDraft(key string) *spawn {
	if s, changed := set.draft.byKey[key]; changed {
		return s
	}
	return set.byKey[key]
}

// overLimit returns which limit a spawn would pass, on top of those in the draft.
func (set *spawnSet) overLimit(s *spawn, replaces bool) *Problem {
	switch limits, d := &set.owner.world.config.Limits, &set.draft; {
	case !replaces && len(set.byKey)+d.count >= limits.Spawns:
		return &Problem{ReasonLimit, "spawn", overLimit("the world has too many spawned tasks", limits.Spawns, "max-spawns")}
	case set.sizeBytes+d.sizeBytes+s.sizeBytes > limits.SpawnBytes:
		return &Problem{ReasonLimit, "spawn", overLimit("the world's spawned tasks have too many bytes", limits.SpawnBytes, "max-spawn-bytes")}
	}
	return nil
}

// admit returns why there is no room for a spawn, in the world or beyond it.
func (set *spawnSet) admit(s *spawn, replaces bool) *Problem {
	config, d := &set.owner.world.config, &set.draft
	for _, admit := range [...]func(int) *Problem{config.Admit, config.Spawns.Admit} {
		if admit == nil {
			continue
		}
		if problem := admit(d.tasks + s.tasks); problem != nil {
			return problem
		}
	}
	return set.overLimit(s, replaces)
}

// addToDraft passes a key from one spawn to another. Either may be nil.
func (set *spawnSet) addToDraft(key string, from, to *spawn) {
	d := &set.draft
	d.changes = append(d.changes, spawnChange{key, to})
	if key != "" {
		d.byKey[key] = to
	}
	if from != nil {
		d.count--
	}
	if to != nil {
		d.count, d.tasks, d.sizeBytes = d.count+1, d.tasks+to.tasks, d.sizeBytes+to.sizeBytes
	}
}

func (set *spawnSet) commitDraft() {
	w := set.owner.world
	for _, change := range set.draft.changes {
		if old := set.byKey[change.key]; old != nil {
			set.freeKey(old)
			old.cancelled = true
			w.handoffs.add(old.root)
		}
		if s := change.spawn; s != nil {
			for s.key == "" || change.key == "" && (set.byKey[s.key] != nil || set.draft.byKey[s.key] != nil) {
				set.lastNumber++
				s.key = "#" + strconv.FormatUint(set.lastNumber, 10)
			}
			set.add(s)
			w.journal.addSpawn(s)
			w.handoffs.add(s.root)
		}
	}
}

func (set *spawnSet) discardDraft() {
	d := &set.draft
	if len(d.changes) == 0 {
		return
	}
	for _, change := range d.changes {
		delete(d.byKey, change.key)
	}
	clear(d.changes)
	*d = spawnDraft{changes: spare.Slice(d.changes[:0]), byKey: d.byKey}
}

// add gives a spawn its key, and a root that has yet to start.
func (set *spawnSet) add(s *spawn) running {
	o, w := set.owner, set.owner.world
	i, n := w.nodes.New()
	root := running{o, i, n}
	n.Kind, n.Forget, n.StartFrame, n.Scope = uint8(kindUnstarted), true, w.clocks.Frame(), o.scopes.unnamed
	n.Timing, n.Clock, n.Named = uint8(inherit(s.task.timing, Update)), uint8(inherit(s.task.clock, Scaled)), s.task.name != ""
	w.nodes.Append(&w.scopes.at(n.Scope).roots, i, n, node.InScope)
	o.roots.add(root, "")
	l := w.extras.labelOf(n)
	l.name, l.spawn = s.task.name, s
	s.root, set.byKey[s.key] = root.handle(), s
	set.sizeBytes += s.sizeBytes
	o.usage.sizeBytes += s.sizeBytes + l.heapBytes()
	o.usage.live++
	w.owners.countTree(o, 1)
	w.owners.present.Add(o, &o.member.seat)
	return root
}

// remove undoes add, for a root that has ended.
func (set *spawnSet) remove(s *spawn) {
	o := set.owner
	if !s.cancelled {
		set.freeKey(s)
	}
	set.endedKey = s.key
	set.sizeBytes -= s.sizeBytes
	o.usage.sizeBytes -= s.sizeBytes
	if o.usage.live == 0 {
		o.world.owners.present.Remove(&o.member.seat)
	}
}

func (set *spawnSet) freeKey(s *spawn) {
	delete(set.byKey, s.key)
	set.owner.world.journal.removeSpawn(s)
}

func (set *spawnSet) shrink() { set.byKey = spare.Map(set.byKey) }
