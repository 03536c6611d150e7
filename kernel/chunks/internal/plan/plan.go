package plan

import (
	"cmp"
	"slices"

	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
)

// Step sends or withdraws one place.
type Step struct {
	Place
	Drop bool
	// More says that the next step is in the same run, and must be shown with this one.
	More bool
}

// Plan is what remains to be done for a client to hold exactly a shape. Its user consumes
// it by slicing from the front, a whole run at a time, and never writes to the slices.
//
// So the client holds the shape, less what Steps sends, plus what Steps and Drops drop.
type Plan struct {
	Shape Shape
	// Steps are nearest first. The only drops among them are those of cores that switch
	// between merged and single.
	Steps []Step
	Drops []Place
	// Missing is how many of Steps are not drops.
	Missing int
}

// Done reports whether nothing remains.
func (p *Plan) Done() bool { return len(p.Steps)+len(p.Drops) == 0 }

// Run returns the run that begins at an index of Steps.
func (p *Plan) Run(from int) []Step {
	to := from
	for p.Steps[to].More {
		to++
	}
	return p.Steps[from : to+1]
}

// The memory of a step, of a place, and of a place in a set.
const stepBytes, placeBytes, setEntryBytes = 20, 16, 48

// SizeBytes is the memory of a plan that has not been sliced yet.
func (p *Plan) SizeBytes() int { return stepBytes*cap(p.Steps) + placeBytes*cap(p.Drops) }

// BytesToward is about the most memory that Toward holds at once, its result included.
func (p *Plan) BytesToward(to Shape) int {
	const keyBytes = 8
	entering, leaving := to.countWithout(&p.Shape), p.Shape.countWithout(&to)
	return (keyBytes+stepBytes)*p.mostMissing(&to, entering) + (setEntryBytes+keyBytes+placeBytes)*(leaving+len(p.Drops)+len(p.Steps)-p.Missing)
}

// MostMissing is at least the Missing of the plan toward another shape.
func (p *Plan) MostMissing(to Shape) int { return p.mostMissing(&to, to.countWithout(&p.Shape)) }

func (p *Plan) mostMissing(to *Shape, entering int) int { return min(p.Missing+entering, to.Count()) }

// Toward returns the plan from what the client holds now to another shape. It costs what
// the shapes differ by and what remains of p, however large they are.
//
// It calls proceed every few microseconds. If that reports false, the result is of no use.
func (p Plan) Toward(to Shape, proceed func() bool) Plan {
	var (
		pace    = pacer{proceed: proceed}
		missing = make([]key, 0, p.MostMissing(to))
		// extra is what the client holds beyond the old shape, and then beyond the new.
		extra  = map[Place]bool{}
		unsent = map[Place]bool{}
	)
	for i := 0; i < len(p.Drops) && pace.step(); i++ {
		extra[p.Drops[i]] = true
	}
	for i := 0; i < len(p.Steps) && pace.step(); i++ {
		switch step := p.Steps[i]; {
		case step.Drop:
			extra[step.Place] = true
		case to.Has(step.Place):
			missing = append(missing, keyOf(step.Place, to.Center))
		default:
			unsent[step.Place] = true
		}
	}
	for place := range to.without(&p.Shape) {
		if !pace.step() {
			return Plan{}
		}
		if extra[place] {
			delete(extra, place)
		} else {
			missing = append(missing, keyOf(place, to.Center))
		}
	}
	for place := range p.Shape.without(&to) {
		if !pace.step() {
			return Plan{}
		}
		if !unsent[place] {
			extra[place] = true
		}
	}
	sortPaced(missing, &pace, slices.Sort[[]key], cmp.Less[key])

	next := Plan{Shape: to, Missing: len(missing), Steps: inRuns(missing, to.Center, extra, &pace)}
	next.Drops = slices.Grow(next.Drops, len(extra))
	for place := range extra {
		if !pace.step() {
			return Plan{}
		}
		next.Drops = append(next.Drops, place)
	}
	sortPaced(next.Drops, &pace, func(s []Place) { slices.SortFunc(s, comparePlaces) }, func(a, b Place) bool { return comparePlaces(a, b) < 0 })
	return next
}

// inRuns turns sorted places into steps. Where a core switches between merged and single,
// its drops are taken from extra and join its places in one run, where the nearest would be.
func inRuns(missing []key, center voxel.Pos, extra map[Place]bool, pace *pacer) []Step {
	splitting := map[Place][]Place{}
	for i := 0; len(extra) > 0 && i < len(missing) && pace.step(); i++ {
		place := missing[i].place(center)
		if core := MergedAt(place.Pos); !place.Merged && extra[core] {
			splitting[core] = append(splitting[core], place)
		}
	}
	steps := make([]Step, 0, len(missing))
	for i := 0; i < len(missing) && pace.step(); i++ {
		place := missing[i].place(center)
		core := MergedAt(place.Pos)
		if singles, splits := splitting[core]; splits {
			if extra[core] {
				delete(extra, core)
				steps = append(steps, Step{Place: core, Drop: true, More: true})
				for i, single := range singles {
					steps = append(steps, Step{Place: single, More: i < len(singles)-1})
				}
			}
			continue
		}
		if place.Merged && len(extra) > 0 {
			for chunk := range Around(place.Pos.Add(diagonal(1)), 1).All() {
				if single := (Place{Pos: chunk}); extra[single] {
					delete(extra, single)
					steps = append(steps, Step{Place: single, Drop: true, More: true})
				}
			}
		}
		steps = append(steps, Step{Place: place})
	}
	return steps
}
