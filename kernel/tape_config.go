package kernel

import (
	"maps"
	"reflect"
	"slices"

	"github.com/frametide/frametide/internal/tape"
)

// How configs and snapshots are recorded. Old recordings must still play, so keep the order of the fields, and
// announce a new one with a flag at the end of a call of Flags.

// startOnTape starts a world that is recorded. Its first entry has the config and the state that it starts from,
// which replayer.newWorld reads.
func (w *World) startOnTape() error {
	t := w.tape
	t.Attach(tapedWorld{w})
	defer w.record(callNew, 0).End()
	methods := slices.Sorted(maps.Keys(w.drivers.methods))
	codeConfig(&t.Coder, &w.config, &methods)
	codeSnapshot(&t.Coder, w, &w.config.From)
	w.tapeConfig()
	return w.start()
}

// codeConfig writes or reads a Config, but for its From. Of its Drivers it has only the names of their methods.
func codeConfig(c *tape.Coder, config *Config, methods *[]string) {
	hasRounds, decodes, hasJournal := config.Rounds != nil, config.Spawns.Decode != nil, config.Journal != nil
	saves := hasJournal && config.Journal.saves != nil
	c.Flags(&config.Manual, &config.ExplainTimeouts, &hasRounds, &decodes, &hasJournal, &saves)
	tape.Int(c, &config.FrameRate)
	tape.Int(c, &config.FixedRate)
	tape.Int(c, &config.MaxDelta)
	codeLimits(c, &config.Limits)
	tape.List(c, methods, c.Text)
	if !c.Reading() {
		return
	}
	if hasRounds {
		config.Rounds = func(*Owner, Lockstep) (bool, *Problem) { return false, nil }
	}
	if decodes {
		config.Spawns.Decode = func([]byte) Task { return Task{} }
	}
	if saves {
		config.Journal = NewJournal(savesNothing)
	} else if hasJournal {
		config.Journal = NewJournal(nil)
	}
}

// codeLimits goes by the fields' names, so a limit that is newer than a recording has its default.
func codeLimits(c *tape.Coder, limits *Limits) {
	var names []string
	fields := reflect.ValueOf(limits).Elem()
	for i := 0; i < fields.NumField() && !c.Reading(); i++ {
		names = append(names, fields.Type().Field(i).Name)
	}
	tape.List(c, &names, func(name *string) {
		c.Text(name)
		if field := fields.FieldByName(*name); c.Expect(field.IsValid()) {
			field.SetInt(int64(c.Number(uint64(field.Int()))))
		}
	})
}

func codeOwnerConfig(c *tape.Coder, config *OwnerConfig) {
	hears, congests, hasRules, hasQuota := config.OnEvent != nil, config.Congested != nil, config.Rules != nil, config.Quota != nil
	c.Flags(&hears, &congests, &hasRules, &hasQuota, &config.PaceWatches, &config.NotAdmin, &config.DenyTimeControl, &config.InspectOwnOnly)
	c.Text(&config.Name)
	c.Text(&config.Player)
	tape.Uint(c, &config.ID)
	if !c.Reading() {
		return
	}
	if hears {
		config.OnEvent = func(Event) {}
	}
	if congests {
		config.Congested = func() bool { return false }
	}
	if hasRules {
		config.Rules = allowsAll
	}
	if hasQuota {
		config.Quota = new(noQuota)
	}
}

// codeSnapshot writes or reads the state that a world starts from, which may be nil.
func codeSnapshot(c *tape.Coder, w *World, from **Snapshot) {
	given := *from != nil
	c.Flags(&given)
	if !given {
		return
	}
	s := made(from)
	header := s.header.record()
	c.Bytes(&header.Value)
	if c.Reading() {
		s.tallies = map[string]counts{}
		c.Expect(s.read(header, nil) == nil)
	}
	c.Flags(&s.stored)
	tape.Int(c, &s.closedFor)
	tape.List(c, &s.variables, func(v *Variable) {
		c.Text(&v.Name)
		codeValue(c, &v.Value)
		c.Expect(v.Value.kind != NoValue)
	})
	names := slices.Sorted(maps.Keys(s.tallies))
	tape.List(c, &names, func(name *string) {
		c.Text(name)
		tally := s.tallies[*name]
		tape.Uint(c, &tally.writes)
		tape.Uint(c, &tally.changes)
		if c.Reading() {
			s.tallies[*name] = tally
		}
	})
	tape.List(c, &s.spawns, func(copied *copiedSpawn) {
		// The task of a spawn that is decoded again is the answer to askDecode.
		hasTask := copied.spec.task != nil && (copied.spec.source == "" || w.config.Spawns.Decode == nil)
		c.Flags(&hasTask, &copied.spec.saved)
		c.Text(&copied.key)
		c.Text(&copied.spec.source)
		c.Bytes(&copied.state)
		c.Expect(copied.key != "")
		if hasTask {
			codeTask(c, w, made(&copied.spec.task))
		}
	})
}
