package kernel

import (
	"maps"
	"slices"

	"github.com/frametide/frametide/internal/tape"
)

// The questions of a recording: all that a world asks of its host and its drivers. Their numbers and answers are
// stored in recordings, so add new ones at the end.
const (
	askEvent tape.Question = iota + 1
	askAdmit
	askAdmitOwner
	askAdmitSpawn
	askPermit
	askRules
	askCongested
	askReserve
	askQuota
	askSaved
	askDecode
	askExtraBytes
	askBetweenFrames
	askRounds
	askPosted
	askPolled
	askTicket
	// The questions for drivers. A replay has one driver in place of them all.
	askAttach
	askCheck
	askStart
	askCancel
	askPump
	askTend
	askWaitingFor
	askGauges
)

// tell is for a question that has no answer, but in which the host may call the world.
func tell(t *tape.Tape, q tape.Question, host func()) {
	askFlag(t, q, func() bool {
		host()
		return false
	})
}

// askFlag is for a question whose usual answer is false.
func askFlag(t *tape.Tape, q tape.Question, host func() bool) bool {
	return tape.Ask(t, q, func(*tape.Coder, bool) bool { return true }, host)
}

func askProblem(t *tape.Tape, q tape.Question, host func() *Problem) *Problem {
	return tape.Ask(t, q, codeRefusal, host)
}

func codeRefusal(c *tape.Coder, p *Problem) *Problem {
	if c.Reading() {
		p = new(Problem)
	}
	codeProblem(c, p)
	return p
}

func askText(t *tape.Tape, q tape.Question, host func() string) string {
	return tape.Ask(t, q, func(c *tape.Coder, text string) string {
		c.Text(&text)
		return text
	}, host)
}

// askGaugesOf has host fill in gauges. A replay fills them in from the tape.
func askGaugesOf(t *tape.Tape, gauges map[string]uint64, host func()) {
	code := func(c *tape.Coder, _ bool) bool {
		names := slices.Sorted(maps.Keys(gauges))
		tape.List(c, &names, func(name *string) {
			c.Text(name)
			gauges[*name] = c.Number(gauges[*name])
		})
		return true
	}
	tape.Ask(t, askGauges, code, func() bool {
		host()
		return len(gauges) > 0
	})
}

// The functions below put a tape between a world and the functions of its configs. So a world without a tape does
// not even test for one.

func tapedAdmit(t *tape.Tape, q tape.Question, admit func(int) *Problem) func(int) *Problem {
	return func(tasks int) *Problem {
		return askProblem(t, q, func() *Problem {
			if admit == nil {
				return nil
			}
			return admit(tasks)
		})
	}
}

func tapedRules(t *tape.Tape, rules Rules) Rules {
	if t == nil || rules == nil {
		return rules
	}
	return func(access Access) bool { return !askFlag(t, askRules, func() bool { return !rules(access) }) }
}

func tapedSaves(t *tape.Tape, saves func(string) bool) func(string) bool {
	if t == nil || saves == nil {
		return saves
	}
	return func(name string) bool { return askFlag(t, askSaved, func() bool { return saves(name) }) }
}

func tapedOwnerConfig(t *tape.Tape, host OwnerConfig) OwnerConfig {
	c := host
	c.Admit, c.Rules = tapedAdmit(t, askAdmitOwner, host.Admit), tapedRules(t, host.Rules)
	c.Permit = func(request Request) *Problem {
		return askProblem(t, askPermit, func() *Problem {
			if host.Permit == nil {
				return nil
			}
			return host.Permit(request)
		})
	}
	if host.Congested != nil {
		c.Congested = func() bool { return askFlag(t, askCongested, host.Congested) }
	}
	return c
}

// tapeConfig puts the tape before the functions of the world's Config. Call it before the world starts.
func (w *World) tapeConfig() {
	t, c, host := w.tape, &w.config, w.config
	host.From = nil // The functions must not keep it alive.
	c.Admit, c.Spawns.Admit = tapedAdmit(t, askAdmit, host.Admit), tapedAdmit(t, askAdmitSpawn, host.Spawns.Admit)
	c.ReportExtraBytes = func() int {
		return tape.Ask(t, askExtraBytes, func(c *tape.Coder, size int) int { return int(c.Number(uint64(size))) }, func() int {
			if host.ReportExtraBytes == nil {
				return 0
			}
			return host.ReportExtraBytes()
		})
	}
	c.BetweenFrames = func() {
		tell(t, askBetweenFrames, func() {
			if host.BetweenFrames != nil {
				host.BetweenFrames()
			}
		})
	}
	if host.Rounds != nil {
		c.Rounds = tapedRounds(t, host.Rounds)
	}
	if host.Spawns.Decode != nil {
		c.Spawns.Decode = w.tapedDecode(host.Spawns.Decode)
	}
	if c.Journal != nil {
		c.Journal.saves = tapedSaves(t, c.Journal.saves)
	}
}

func tapedRounds(t *tape.Tape, rounds func(*Owner, Lockstep) (bool, *Problem)) func(*Owner, Lockstep) (bool, *Problem) {
	type ending struct {
		done    bool
		problem *Problem
	}
	code := func(c *tape.Coder, e ending) ending {
		failed := e.problem != nil
		c.Flags(&e.done, &failed)
		if failed {
			e.problem = codeRefusal(c, e.problem)
		}
		return e
	}
	return func(stepper *Owner, step Lockstep) (bool, *Problem) {
		e := tape.Ask(t, askRounds, code, func() (e ending) {
			e.done, e.problem = rounds(stepper, step)
			return e
		})
		return e.done, e.problem
	}
}

func (w *World) tapedDecode(decode func([]byte) Task) func([]byte) Task {
	code := func(c *tape.Coder, task *Task) *Task {
		if c.Reading() {
			task = new(Task)
		}
		codeTask(c, w, task)
		return task
	}
	return func(source []byte) Task {
		return *tape.Ask(w.tape, askDecode, code, func() *Task { return new(decode(source)) })
	}
}

func (w *World) tapedPost(timing Timing, f func()) func() {
	if w.tape.Records() {
		w.record(callPost, uint64(timing)).End()
	}
	return func() { tell(w.tape, askPosted, f) }
}

func (w *World) tapedPoll(timing Timing, f func() bool) func() bool {
	if w.tape.Records() {
		w.record(callPoll, uint64(timing)).End()
	}
	return func() bool { return !askFlag(w.tape, askPolled, func() bool { return !f() }) }
}
