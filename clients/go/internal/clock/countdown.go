package clock

import (
	"math"
	"time"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// A departure is the moment at which some waits were sent. They share it, so that a wait costs no
// allocation and no reading of the clock.
type departure struct {
	sent   bool
	anchor anchor
	at     float64
	// arrival has the clocks when the server took them, once a pong has made that certain enough to keep.
	arrival *Reading
}

type unit uint8

const (
	frames unit = iota
	scaledSeconds
	unscaledSeconds
)

func (u unit) of(r Reading) float64 { return [...]float64{r.Frame, r.Scaled, r.Unscaled}[u] }

// A Countdown is the state of one wait. The zero Countdown is that of a task that is no wait.
type Countdown struct {
	departure *departure
	scope     string
	pace      *pace   // of its scope as it started
	amount    float64 // its length, or its deadline
	progress  float32 // the latest estimate
	unit      unit
	absolute  bool // amount is a deadline
}

// Start returns the countdown of a root that is being queued.
func (e *Estimator) Start(spec *pb.TaskSpec) Countdown {
	c := Countdown{unit: scaledSeconds, scope: spec.Scope}
	if spec.Clock == pb.Clock_CLOCK_UNSCALED || spec.Clock == pb.Clock_CLOCK_REAL {
		c.unit = unscaledSeconds // The real clock keeps pace with it.
	}
	switch kind := spec.Kind.(type) {
	case *pb.TaskSpec_Delay:
		c.amount = kind.Delay.AsDuration().Seconds()
	case *pb.TaskSpec_AtTime:
		c.amount, c.absolute = kind.AtTime.AsDuration().Seconds(), true
	case *pb.TaskSpec_DelayFrames:
		c.amount, c.unit = float64(kind.DelayFrames), frames
	case *pb.TaskSpec_AtFrame:
		c.amount, c.unit, c.absolute = float64(kind.AtFrame), frames, true
	default:
		return Countdown{}
	}
	if e.departure == nil {
		e.departure = &departure{}
	}
	c.departure, c.pace = e.departure, e.paceOf(spec.Scope)
	return c
}

// Depart says that all that was queued is being sent. It calls now only if a wait was.
func (e *Estimator) Depart(now func() time.Time) {
	if e.departure != nil {
		*e.departure = departure{sent: true, anchor: e.anchor, at: e.local(now())}
		e.departure = nil
	}
}

// Progress estimates how far a running wait has got. It never goes back, and stays below 1, since
// only the kernel can say that a wait has ended.
func (e *Estimator) Progress(c *Countdown, at time.Time) float64 {
	if c.departure == nil || !c.departure.sent {
		return 0
	}
	from, to := c.unit.of(e.arrival(c.departure)), c.unit.of(e.Read(at))
	length := c.amount
	if c.absolute {
		length -= from
	} else if c.unit == scaledSeconds {
		from, to = c.pace.read(from), e.currentPace(c).read(to)
	}
	share := 1.0
	if length > 0 {
		share = (to - from) / length
	}
	if share > float64(c.progress) {
		c.progress = min(float32(share), math.Nextafter32(1, 0))
	}
	return float64(c.progress)
}

func (e *Estimator) arrival(d *departure) Reading {
	if d.arrival != nil {
		return *d.arrival
	}
	r := e.project(d.anchor, d.at+e.samples.roundTrip/2)
	if len(e.samples.agreeing) > 0 {
		d.arrival = &r
	}
	return r
}
