package kernel

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/frametide/frametide/kernel/internal/clock"
	"github.com/frametide/frametide/kernel/internal/exact"
	"github.com/frametide/frametide/kernel/internal/record"
)

// Record is one piece of a world's saved state. A store need not know what it means.
type Record struct {
	// Key is one byte, and then the name of a variable or the key of a spawn, if any.
	Key []byte
	// Value has a version and a checksum. It is nil if the record is to be deleted.
	Value []byte
}

// SpawnKeyPrefix is the first byte of one key for each saved spawn, and of no other. No key begins with 0.
const SpawnKeyPrefix = 't'

// The errors of records that cannot be read.
var (
	ErrDamaged     = record.ErrDamaged
	ErrNewerFormat = record.ErrNewer
)

// The first byte of a record's key. These, and the payloads in this file and in state.go, are on disks: to
// change one, raise the version of package record and keep reading the old.
const (
	headerRecord   = 'h'
	variableRecord = 'v'
	tallyRecord    = 'w'
	sourceRecord   = SpawnKeyPrefix
	stateRecord    = 's'
)

// storedKinds has the kinds of value, by the number that stands for each in a record.
var storedKinds = []ValueKind{1: FlagValue, 2: NumberValue, 3: TextValue, 4: DataValue, 5: JSONValue}

// The bounds of what a record may hold. They are beyond any world's age, and keep sums from overflowing.
const (
	mostCount                 = 1 << 62
	readingBits, deadlineBits = 118, 121
)

func (c *change) record() Record {
	key, value := append(append(make([]byte, 0, 1+len(c.name)), c.kind), c.name...), c.value
	if value.kind == NoValue {
		return Record{Key: key}
	}
	if value.kind == JSONValue {
		value.number = 0 // It follows from the text.
	}
	var head []byte
	if c.kind == variableRecord {
		head = record.Append(make([]byte, 0, 16), uint64(slices.Index(storedKinds, value.kind)), storedNumber(value.number))
	}
	return Record{key, record.Seal(key, head, value.text)}
}

// storedNumber reverses a number's bytes, so that a round one makes a short varint.
func storedNumber(number float64) uint64 { return bits.ReverseBytes64(math.Float64bits(number)) }

func readNumber(in *record.Reader) float64 {
	return math.Float64frombits(bits.ReverseBytes64(in.Number(math.MaxUint64)))
}

func readValue(in *record.Reader) Value {
	v := Value{storedKinds[in.Number(uint64(len(storedKinds)-1))], readNumber(in), in.Rest()}
	switch v.kind {
	case NoValue:
		in.Expect(false)
	case FlagValue:
		in.Expect(v == Flag(v.number != 0))
	case NumberValue:
		in.Expect(v.finite() && v.text == "")
	case JSONValue:
		v = JSON(v.text)
		in.Expect(v.number >= 0)
	default:
		in.Expect(v.number == 0)
	}
	return v
}

func (c counts) append(payload []byte) []byte { return record.Append(payload, c.writes, c.changes) }

// header is the part of a world's state that every batch has.
type header struct {
	clocks clock.State
	// lastSerial is that of the latest node, and lastNumber that of the latest key that was made up.
	lastSerial, lastNumber uint64
}

func (w *World) header() header {
	return header{w.clocks.State(), w.nodes.LastSerial(), w.spawns.lastNumber}
}

func (h *header) record() Record {
	key, c := []byte{headerRecord}, &h.clocks
	payload := record.Append(nil, h.lastSerial, h.lastNumber, uint64(c.Rate), c.Frame, storedNumber(c.Scale))
	payload = record.AppendTime(record.AppendTime(record.AppendTime(payload, c.Scaled), c.Unscaled), c.Real)
	return Record{key, record.Seal(key, payload, "")}
}

func readHeader(in *record.Reader) (h header) {
	c := &h.clocks
	h.lastSerial, h.lastNumber = in.Number(mostCount), in.Number(mostCount)
	c.Rate, c.Frame, c.Scale = exact.Rate(in.Number(maxRate)), in.Number(mostCount), readNumber(in)
	c.Scaled, c.Unscaled, c.Real = in.Time(readingBits), in.Time(readingBits), in.Time(readingBits)
	in.Expect(c.Rate > 0 && c.Scale >= 0 && c.Scale <= clock.MaxScale && !c.Real.Before(c.Unscaled))
	return h
}

// ReadSnapshot returns the state that a store has, for Config.From. It takes all of the store's records in
// any order, and how long ago the last batch was taken, which the Real clock counts. The Journal of a world
// that starts from it must write to the same store.
func ReadSnapshot(records []Record, closedFor time.Duration) (*Snapshot, error) {
	var ofKind [math.MaxUint8 + 1]int
	for _, r := range records {
		if len(r.Key) > 0 {
			ofKind[r.Key[0]]++
		}
	}
	s := &Snapshot{
		stored: true, closedFor: closedFor, tallies: map[string]counts{},
		variables: make([]Variable, 0, ofKind[variableRecord]), spawns: make([]copiedSpawn, 0, ofKind[stateRecord]),
	}
	sources := make(map[string]string, ofKind[sourceRecord])
	for _, r := range records {
		if err := s.read(r, sources); err != nil {
			return nil, fmt.Errorf("record %s: %w", quote(string(r.Key)), err)
		}
	}
	if s.header.clocks.Rate == 0 {
		return nil, fmt.Errorf("%w: the record of its clocks is missing", ErrDamaged)
	}
	for i := range s.spawns {
		copied := &s.spawns[i]
		copied.spec = spawnSpec{source: sources[copied.key], saved: true}
		delete(sources, copied.key)
		if copied.spec.source == "" {
			return nil, fmt.Errorf("%w: the task of spawn %s is missing", ErrDamaged, quote(copied.key))
		}
	}
	if len(sources) > 0 {
		return nil, fmt.Errorf("%w: the state of %d spawns is missing", ErrDamaged, len(sources))
	}
	sortSpawns(s.spawns)
	return s, nil
}

func (s *Snapshot) read(r Record, sources map[string]string) error {
	payload, err := record.Open(r.Key, r.Value)
	if err != nil {
		return err
	}
	if len(r.Key) == 0 || (len(r.Key) == 1) != (r.Key[0] == headerRecord) {
		return fmt.Errorf("%w: its key is malformed", ErrDamaged)
	}
	in, name := record.NewReader(payload), string(r.Key[1:])
	switch r.Key[0] {
	case headerRecord:
		s.header = readHeader(&in)
	case variableRecord:
		s.variables = append(s.variables, Variable{name, readValue(&in)})
	case tallyRecord:
		s.tallies[name] = counts{in.Number(mostCount), in.Number(mostCount)}
	case sourceRecord:
		sources[name] = in.Rest()
	case stateRecord:
		s.spawns = append(s.spawns, copiedSpawn{key: name, state: slices.Clone(payload), serial: readNode(&in).serial})
		return nil // Only the spawn's task can tell whether that is sound.
	default:
		return fmt.Errorf("%w: it is of an unknown kind", ErrNewerFormat)
	}
	if !in.Complete() {
		return fmt.Errorf("%w: its content is malformed", ErrDamaged)
	}
	return nil
}
