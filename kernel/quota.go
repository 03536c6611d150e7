package kernel

import (
	"fmt"

	"github.com/frametide/frametide/internal/tape"
)

// Footprint is what an owner's tasks leave in a world, which stays when the owner goes.
type Footprint struct {
	// Variables and VariableBytes are for the variables that the owner was the last to write.
	Variables, VariableBytes int
	// UnsavedBytes is what drivers keep only in memory, and StoredBytes what they have put in a store.
	UnsavedBytes, StoredBytes int
}

// Quota bounds the Footprint of some owners, such as all those of one player. A world goes on calling it
// after they have left, and gives nothing back when it closes. Its type must be comparable. Owners that
// have one are also kept out of the reserve of each [SharedLimit].
type Quota interface {
	// Check returns why the footprint may not grow by this much, or nil. It ignores fields that are not
	// positive, and claims nothing.
	Check(growth Footprint) *Problem
	// Add records a change, whose fields may be negative.
	Add(change Footprint)
}

// Quota returns the owner's OwnerConfig.Quota, which may be nil.
func (o *Owner) Quota() Quota { return o.config.Quota }

// SharedLimit is a limit that all owners draw on, such as max-variables. Its last sixteenth, rounded down, is
// a reserve for the owners without a [Quota], who are thus refused last.
type SharedLimit int

// For returns how far an owner may take the total.
func (l SharedLimit) For(hasQuota bool) int {
	if hasQuota {
		return int(l - l/16)
	}
	return int(l)
}

// Refusal says what has passed the limit, whose flag is name.
func (l SharedLimit) Refusal(what, name string, hasQuota bool) string {
	message := overLimit(what, int(l), name)
	if reserve := int(l) - l.For(hasQuota); reserve > 0 {
		message += fmt.Sprintf(", and the last %d are kept for admins", reserve)
	}
	return message
}

// variablePayer is a Quota as a variable.Payer.
type variablePayer struct {
	quota Quota
	tape  *tape.Tape
}

// quotaError carries a Quota's refusal through the store of variables.
type quotaError struct{ problem *Problem }

func (e quotaError) Error() string { return e.problem.Message }

func (p variablePayer) Check(count, sizeBytes int) error {
	problem := tape.AskCounted(p.tape, askQuota, codeRefusal, func() *Problem {
		return p.quota.Check(Footprint{Variables: count, VariableBytes: sizeBytes})
	})
	if problem != nil {
		return quotaError{problem}
	}
	return nil
}

func (p variablePayer) Add(count, sizeBytes int) {
	p.quota.Add(Footprint{Variables: count, VariableBytes: sizeBytes})
}
