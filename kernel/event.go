package kernel

import (
	"fmt"
	"math/bits"
	"strings"
)

// Event is something that happened to one of an owner's tasks.
type Event struct {
	// Frame is the frame that was running or, between frames, the last that ran.
	Frame  uint64
	Timing Timing
	// Body is a *Completion, a *Progress, a *Changes, an *IncomingCall, a *Signals, or what a
	// driver emitted. What it points to is reused after OnEvent returns; a shallow copy may be kept.
	Body any
}

func (e Event) String() string { return fmt.Sprintf("%d %v %v", e.Frame, e.Timing, e.Body) }

// Completion says how a task ended.
type Completion struct {
	ID      uint64
	Name    string
	Outcome Outcome
	// Reason says why the task did not succeed.
	Reason Reason
	// resultHeapBytes is the memory of Results. It lies here to fill a gap in the struct.
	resultHeapBytes int32
	// Message says Reason to a person.
	Message string
	// Index is the place of the task that decided a group's end, if HasIndex.
	Index    uint32
	HasIndex bool
	Value    Value
	// Results are those of a WhenAll that succeeded. They are shared: do not
	// change them.
	Results []Completion
	// Revision is set by a driver. See [Job.SetRevision].
	Revision uint64
	// Detail is the *Report of an Inspect, or what a driver put here.
	Detail Detail

	resultBytes  int32
	resultDepth  int16
	holdsDetails bool // somewhere in its results
}

// Detail is a result that does not fit in a Value. It must not change once a
// Completion holds it.
type Detail interface {
	// SizeBytes is what it counts towards the limits on results.
	SizeBytes() int
}

func (c *Completion) String() string { return fmt.Sprintf("#%d %s", c.ID, c.describe()) }

func (c *Completion) describe() string {
	text := c.Outcome.String()
	if c.Reason != 0 {
		text += " " + c.Reason.String()
	}
	if c.HasIndex {
		text += fmt.Sprint(" index=", c.Index)
	}
	if c.Value.kind != NoValue {
		text += " value=" + c.Value.String()
	}
	if len(c.Results) > 0 {
		results := make([]string, len(c.Results))
		for i := range c.Results {
			results[i] = c.Results[i].describe()
		}
		text += " results=[" + strings.Join(results, ", ") + "]"
	}
	return text
}

// sizeBytes is at least what c takes in a message, results included.
func (c *Completion) sizeBytes() int {
	size := 12 + bits.Len64(c.ID)/7 + len(c.Name) + len(c.Message) + c.Value.sizeBytes() + int(c.resultBytes)
	if c.Name != "" || c.Message != "" || c.HasIndex {
		size += 11
	}
	if c.Revision != 0 {
		size += 11
	}
	if c.Detail != nil {
		size += c.Detail.SizeBytes()
	}
	return size
}

func (c *Completion) workToSend() int {
	if c.Detail != nil || c.holdsDetails {
		return c.sizeBytes() / reportedBytesPerWork
	}
	return c.sizeBytes() / bytesPerWork
}

// Progress counts the rounds of a repeat, or what a driver has delivered.
type Progress struct {
	ID   uint64
	Done uint64
	// Total is 0 if there is no end.
	Total      uint64
	Generation uint64
}

func (p *Progress) String() string { return fmt.Sprintf("#%d progress %d/%d", p.ID, p.Done, p.Total) }

// Changes is what a watch delivers, sorted by name.
type Changes struct {
	ID uint64
	// Variables may be shared with other watches: do not change them.
	Variables []Variable
	// More says that they go on in the task's next Changes.
	More bool
}

func (c *Changes) String() string { return fmt.Sprintf("#%d changes %v", c.ID, c.Variables) }

// Variable is a name and its value, which is no value if it has been removed.
type Variable struct {
	Name  string
	Value Value
}

func (v Variable) sizeBytes() int { return 7 + len(v.Name) + v.Value.sizeBytes() }

// Outcome is one of the three ways in which a task ends.
type Outcome uint8

// The outcomes.
const (
	Succeeded Outcome = iota + 1
	Failed
	Cancelled
)

var outcomeNames = [...]string{Succeeded: "succeeded", Failed: "failed", Cancelled: "cancelled"}

func (o Outcome) String() string { return enumName(outcomeNames[:], uint8(o)) }

// Reason says why a task did not succeed.
type Reason uint8

// Reasons for failing.
const (
	ReasonInvalid     Reason = iota + 1 // the task is malformed
	ReasonNotFound                      // no such task or file
	ReasonDuplicate                     // its id or key is in use
	ReasonLimit                         // it goes past a limit
	ReasonDenied                        // the owner may not do this
	ReasonWrongState                    // not possible in this state
	ReasonTimeout                       // its timeout passed
	ReasonRaised                        // by Fail, Reject or ReplyError
	ReasonStorage                       // stored data could not be read or written
	ReasonCondition                     // a check or expectation did not hold
	ReasonUnavailable                   // nobody serves the method, or the world's generator has failed
)

// Reasons for being cancelled.
const (
	ReasonRequested     Reason = iota + 20 // by a cancel task
	ReasonReplaced                         // a newer task took its place
	ReasonLostRace                         // another task of its WhenAny ended first
	ReasonSiblingFailed                    // another task of its WhenAll did not succeed
	ReasonParentEnded                      // the task above it was cancelled or timed out
	ReasonOwnerLeft                        // its owner left
	ReasonWorldClosed                      // the world closed

	reasonCount = iota + 20
)

var reasonNames = [reasonCount]string{
	ReasonInvalid: "INVALID", ReasonNotFound: "NOT_FOUND", ReasonDuplicate: "DUPLICATE",
	ReasonLimit: "LIMIT", ReasonDenied: "DENIED", ReasonWrongState: "WRONG_STATE",
	ReasonTimeout: "TIMEOUT", ReasonRaised: "RAISED", ReasonStorage: "STORAGE",
	ReasonCondition: "CONDITION", ReasonUnavailable: "UNAVAILABLE",
	ReasonRequested: "REQUESTED", ReasonReplaced: "REPLACED",
	ReasonLostRace: "LOST_RACE", ReasonSiblingFailed: "SIBLING_FAILED",
	ReasonParentEnded: "PARENT_ENDED", ReasonOwnerLeft: "OWNER_LEFT", ReasonWorldClosed: "WORLD_CLOSED",
}

func (r Reason) String() string { return enumName(reasonNames[:], uint8(r)) }

func (r Reason) known() bool { return r < reasonCount && reasonNames[r] != "" }

// stockMessages are constants so that cancelling allocates nothing.
var stockMessages = [reasonCount]string{
	ReasonTimeout:       "its timeout passed",
	ReasonRequested:     "cancelled on request",
	ReasonReplaced:      "a newer task took its key",
	ReasonLostRace:      "another task ended first",
	ReasonSiblingFailed: "another task of its when_all did not succeed",
	ReasonParentEnded:   "the task above it ended",
	ReasonOwnerLeft:     "its owner left",
	ReasonWorldClosed:   "the world closed",
}

func success(value Value) Completion { return Completion{Outcome: Succeeded, Value: value} }

func failure(reason Reason, message string) Completion {
	return Completion{Outcome: Failed, Reason: reason, Message: message}
}

func cancellation(reason Reason) Completion {
	return Completion{Outcome: Cancelled, Reason: reason, Message: stockMessages[reason]}
}

// Problem is why a task cannot start.
type Problem struct {
	Reason Reason
	// Field is the path from the task to the field at fault, such as
	// "load_chunks.radius". The kernel adds the path from the root.
	Field string
	// Message says what is wrong and what would be right.
	Message string
}

func (p *Problem) completion(path string) Completion {
	result := failure(p.Reason, p.Message)
	if where := strings.TrimSuffix(path+p.Field, "."); where != "" {
		result.Message = where + ": " + p.Message
	}
	if !p.Reason.known() {
		result.Reason = ReasonWrongState
		result.Message += " (given with the unknown reason " + p.Reason.String() + ")"
	}
	return result
}
