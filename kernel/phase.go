package kernel

import "github.com/frametide/frametide/kernel/internal/pass"

// phase says where a world is in its frame, and guards against calls that would corrupt it.
type phase struct {
	timing Timing
	// place is how far the passes have got.
	place pass.Place
	// started says that New has succeeded.
	started  bool
	changing bool
	stepping bool
	// inRounds says that a step is in Config.Rounds, where owners may submit.
	inRounds bool
}

// enter and exit surround the code that calls OnEvent and drivers, which must not call back into a
// world that is half-way through a change.
func (p *phase) enter() {
	if p.changing {
		panic("kernel: the world was called from OnEvent or a driver; use Post")
	}
	p.changing = true
}

func (p *phase) exit() { p.changing = false }

func (p *phase) mustBeAtRest() {
	if p.stepping || p.changing || p.timing != BetweenFrames {
		panic("kernel: frames were asked for during a frame, a step or an event")
	}
}

func (p *phase) mustAllowSubmit() {
	if p.stepping && p.timing == BetweenFrames && !p.inRounds {
		panic("kernel: Submit called between the frames of a step")
	}
}
