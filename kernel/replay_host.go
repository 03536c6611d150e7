package kernel

// The stand-ins that a replay has for the recorded world's host and drivers. They only have to exist: the tape
// gives the answers.

func savesNothing(string) bool { return false }
func allowsAll(Access) bool    { return true }

// noQuota stands for a Quota. Each owner gets its own, even if several shared one in the recorded world. So a replay
// asks on every occasion on which that world did, and on some others: see tape.AskCounted.
type noQuota struct{ _ byte } // Pointers to empty structs may be equal.

func (*noQuota) Check(Footprint) *Problem { return nil }
func (*noQuota) Add(Footprint)            {}

// replayDriver stands for all of a recorded world's drivers.
type replayDriver struct{ methods []string }

func (*replayDriver) Check(*Owner, Request) *Problem { return nil }
func (*replayDriver) Start(Job, Request) *Problem    { return nil }
func (*replayDriver) Cancel(Job)                     {}
func (*replayDriver) Pump() bool                     { return false }
func (*replayDriver) WaitingFor(Job) string          { return "its driver" }
func (d *replayDriver) Methods() []string            { return d.methods }

// replayRequest has all that the kernel can learn of a Request.
type replayRequest struct {
	kind, path string
	needsID    IDRule
	sizeBytes  int
}

func (r *replayRequest) Kind() string    { return r.kind }
func (r *replayRequest) NeedsID() IDRule { return r.needsID }
func (r *replayRequest) Path() string    { return r.path }
func (r *replayRequest) SizeBytes() int  { return r.sizeBytes }

type replayTransactional struct{ *replayRequest }

func (replayTransactional) Transactional() {}

// bulk stands for what a driver has emitted.
type bulk struct{}
