// Package lockstep keeps the turns of a lockstep world: which participants are still reacting, what
// they have sent meanwhile, and in what order that is applied. It runs nothing itself.
// docs/lockstep.md has the rules.
package lockstep

import (
	"cmp"
	"errors"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
)

// mostNamesKept bounds the list of those who acted out of turn.
const mostNamesKept = 32

// Table is the participants of one world. Each has an owner of type O, and sends requests of type R.
// Any goroutine may call it.
type Table[O, R any] struct {
	seed uint64
	// onChange is called when a wait for participants may be over. It must not block.
	onChange func()

	mu sync.Mutex
	// connected has the participants whose clients are there, by name.
	connected map[string]*Participant[O, R]
	// joins counts them by the hash of their names, ever, and joined is the sum.
	joins  map[uint32]uint32
	joined int
	// thinking has those whose turn is open, and pending those that have something for the next round.
	thinking, pending map[*Participant[O, R]]struct{}
	// rounds counts those that had requests.
	rounds    uint64
	outOfTurn []string
}

// NewTable makes a table. A seed of 0 orders participants by name.
func NewTable[O, R any](seed uint64, onChange func()) *Table[O, R] {
	return &Table[O, R]{
		seed: seed, onChange: onChange, connected: map[string]*Participant[O, R]{}, joins: map[uint32]uint32{},
		thinking: map[*Participant[O, R]]struct{}{}, pending: map[*Participant[O, R]]struct{}{},
	}
}

func hashOf(name string) uint32 {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(name)) // It cannot fail.
	return hash.Sum32()
}

// MaxJoins bounds the participants that a table ever has, since it remembers their names.
const MaxJoins = 1 << 16

// The errors of Join. The order of two of one name would depend on which arrived first.
var (
	ErrNameTaken    = errors.New("a participant of this name is connected")
	ErrTooManyJoins = errors.New("too many participants have joined")
)

// Join adds a participant, whose first turn is open.
func (t *Table[O, R]) Join(name string, owner O) (*Participant[O, R], error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := t.refusal(name, nil); err != nil {
		return nil, err
	}
	t.joined++
	hash := hashOf(name)
	t.joins[hash]++
	p := &Participant[O, R]{Owner: owner, Name: name, ID: uint64(t.joins[hash])<<32 | uint64(hash), table: t, waking: true}
	t.connected[name] = p
	t.thinking[p] = struct{}{}
	t.onChange()
	return p, nil
}

// CheckJoin returns the error that Join would once a participant, which may be nil, has been removed.
func (t *Table[O, R]) CheckJoin(name string, leaving *Participant[O, R]) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.refusal(name, leaving)
}

// refusal is called with mu held.
func (t *Table[O, R]) refusal(name string, leaving *Participant[O, R]) error {
	switch holder := t.connected[name]; {
	case holder != nil && holder != leaving:
		return ErrNameTaken
	case t.joined == MaxJoins:
		return ErrTooManyJoins
	}
	return nil
}

// hasJoined reports whether a participant of this name has ever joined. The caller holds mu.
func (t *Table[O, R]) hasJoined(name string) bool { return t.joins[hashOf(name)] > 0 }

// IsDone reports whether a participant has said that it is done, or has joined and left.
func (t *Table[O, R]) IsDone(name string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if p := t.connected[name]; p != nil {
		return p.done
	}
	return t.hasJoined(name)
}

// Ready reports whether those of some names have joined, and every participant has ended its turn.
func (t *Table[O, R]) Ready(required []string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.thinking) == 0 && !slices.ContainsFunc(required, func(name string) bool { return !t.hasJoined(name) })
}

// Awaited says who keeps the table from being Ready.
func (t *Table[O, R]) Awaited(required []string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var missing, thinking, causes []string
	for _, name := range required {
		if !t.hasJoined(name) {
			missing = append(missing, name)
		}
	}
	for p := range t.thinking {
		thinking = append(thinking, p.Name)
	}
	if len(missing) > 0 {
		causes = append(causes, List(missing)+" to join")
	}
	if len(thinking) > 0 {
		causes = append(causes, List(thinking)+" to end a turn")
	}
	return strings.Join(causes, ", and for ")
}

// List words some names for a message.
func List(names []string) string {
	const most = 8
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	var words []string
	for _, name := range names[:min(len(names), most)] {
		words = append(words, fmt.Sprintf("%.64q", name))
	}
	if len(names) > most {
		words = append(words, fmt.Sprint(len(names)-most, " more"))
	}
	return strings.Join(words, ", ")
}

// OutOfTurn names the participants, here or gone, that have sent a request when nothing had woken them.
func (t *Table[O, R]) OutOfTurn() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Sorted(slices.Values(t.outOfTurn))
}

// Move is one participant's part of a round.
type Move[O, R any] struct {
	Owner    O
	Name     string
	Requests []R
	// Leaves says that its client has gone, and that it leaves after its requests.
	Leaves bool

	rank, id uint64
}

// Pending names the participants that have something for the next round.
func (t *Table[O, R]) Pending() (names []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for p := range t.pending {
		names = append(names, p.Name)
	}
	return names
}

// TakeRound returns the next round, in order, which is empty if nobody has anything for it.
func (t *Table[O, R]) TakeRound() []Move[O, R] {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.pending) == 0 {
		return nil
	}
	round, hasRequests := make([]Move[O, R], 0, len(t.pending)), false
	for p := range t.pending {
		round = append(round, Move[O, R]{Owner: p.Owner, Name: p.Name, Requests: p.take(), Leaves: p.left, rank: t.rankOf(p), id: p.ID})
		hasRequests = hasRequests || len(round[len(round)-1].Requests) > 0
	}
	clear(t.pending)
	if hasRequests {
		t.rounds++
	}
	slices.SortFunc(round, func(a, b Move[O, R]) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), strings.Compare(a.Name, b.Name), cmp.Compare(a.id, b.id))
	})
	return round
}

// rankOf depends on the seed, the round and the name alone, so one participant more or less does not
// change the order of the others.
func (t *Table[O, R]) rankOf(p *Participant[O, R]) uint64 {
	if t.seed == 0 {
		return 0
	}
	var random rand.PCG
	random.Seed(t.seed, t.rounds)
	random.Seed(random.Uint64(), uint64(hashOf(p.Name)))
	return random.Uint64()
}
