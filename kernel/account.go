package kernel

import "time"

// Account is where an owner is charged for what all worlds share: memory, and the time of workers.
// Any goroutine may call it.
type Account interface {
	// Reserve claims memory before it is allocated, or returns why the owner may not have it.
	Reserve(sizeBytes int) *Problem
	// Release gives back memory that was reserved.
	Release(sizeBytes int)
	// Spend records time that a worker has spent for the owner.
	Spend(took time.Duration)
	// Done is closed once nobody waits for the owner's work, which may be before its world has
	// cancelled its tasks. Workers can then stop early.
	Done() <-chan struct{}
}

// unlimited is the Account of an owner that was given none.
type unlimited struct{}

func (unlimited) Reserve(int) *Problem  { return nil }
func (unlimited) Release(int)           {}
func (unlimited) Spend(time.Duration)   {}
func (unlimited) Done() <-chan struct{} { return nil }

// Account returns the owner's OwnerConfig.Account, or else one that refuses nothing. Any goroutine
// may call it.
func (o *Owner) Account() Account { return o.config.Account }

// Reserve claims memory from the owner's Account, or returns why the task may not have it. Whatever
// the task has not released is given back when it ends.
func (j Job) Reserve(sizeBytes int) *Problem {
	if d := j.state(); d != nil && sizeBytes > 0 {
		return d.reserve(j.owner.Account(), sizeBytes)
	}
	return nil
}

// Release gives back some of what the task has reserved.
func (j Job) Release(sizeBytes int) {
	if d := j.state(); d != nil {
		d.unreserve(j.owner.Account(), min(sizeBytes, d.reservedBytes))
	}
}

func (d *detail) reserve(account Account, sizeBytes int) *Problem {
	problem := account.Reserve(sizeBytes)
	if problem == nil {
		d.reservedBytes += sizeBytes
	}
	return problem
}

func (d *detail) unreserve(account Account, sizeBytes int) {
	if sizeBytes > 0 {
		d.reservedBytes -= sizeBytes
		account.Release(sizeBytes)
	}
}
