package kernel

import "strconv"

// Timing is a point in the frame. The values are in running order.
type Timing uint8

// The 16 timings. FixedUpdate and LastFixedUpdate run once for each fixed step,
// so zero or more times a frame.
const (
	// BetweenFrames stamps the events that no frame caused. In a task it means
	// "inherit".
	BetweenFrames Timing = iota
	TimeUpdate
	LastTimeUpdate
	Initialization
	LastInitialization
	EarlyUpdate
	LastEarlyUpdate
	FixedUpdate
	LastFixedUpdate
	PreUpdate
	LastPreUpdate
	Update
	LastUpdate
	PreLateUpdate
	LastPreLateUpdate
	PostLateUpdate
	LastPostLateUpdate

	timingCount = iota
)

var timingNames = [timingCount]string{
	"-", "TIME_UPDATE", "LAST_TIME_UPDATE", "INITIALIZATION", "LAST_INITIALIZATION",
	"EARLY_UPDATE", "LAST_EARLY_UPDATE", "FIXED_UPDATE", "LAST_FIXED_UPDATE",
	"PRE_UPDATE", "LAST_PRE_UPDATE", "UPDATE", "LAST_UPDATE", "PRE_LATE_UPDATE",
	"LAST_PRE_LATE_UPDATE", "POST_LATE_UPDATE", "LAST_POST_LATE_UPDATE",
}

func (t Timing) String() string { return enumName(timingNames[:], uint8(t)) }

// inFrame returns t as package pass numbers it, and panics unless frames run t.
func (t Timing) inFrame() uint8 {
	if t == BetweenFrames || t >= timingCount {
		panic("kernel: " + t.String() + " is not one of the 16 timings")
	}
	return uint8(t)
}

func (t Timing) fixed() bool { return t == FixedUpdate || t == LastFixedUpdate }

// Clock is what measures a delay, a period or a timeout.
type Clock uint8

const (
	// Scaled is game time: it follows the time scale, and loses time in a long
	// stall.
	Scaled Clock = iota + 1
	// Unscaled is frame time, whatever the time scale.
	Unscaled
	// Real is wall time from the instant a task starts. In a manual world it is
	// the same as Unscaled.
	Real
)

var clockNames = [...]string{Scaled: "scaled", Unscaled: "unscaled", Real: "real"}

func (c Clock) String() string { return enumName(clockNames[:], uint8(c)) }

// inherit is cmp.Or without its slice, which shows in the cost of a submit.
func inherit[T Timing | Clock](own, otherwise T) T {
	if own != 0 {
		return own
	}
	return otherwise
}

func enumName(names []string, value uint8) string {
	if int(value) < len(names) && names[value] != "" {
		return names[value]
	}
	return strconv.Itoa(int(value))
}
