package kernel

import "unsafe"

// history is a ring of an owner's latest ended roots, for refs that come late.
//
// Every root with an id passes through it and few are ever asked for, so it has no
// index: adding is one write, and finding is a scan.
type history struct {
	entries   []pastRoot
	oldest    int
	count     int
	sizeBytes int // of the results in a message, which Limits.HistoryBytes bounds
	heldBytes int // of memory
}

type pastRoot struct {
	id      uint64
	outcome Outcome
	reason  Reason
	// full says that there is more to the result, and that it is in rest. Otherwise
	// rest is only memory kept for a later root.
	full bool
	rest *Completion
}

func (h *history) add(c *Completion, limits *Limits) {
	full := c.Message != stockMessages[c.Reason] || c.HasIndex || c.Value.kind != NoValue ||
		c.Results != nil || c.Revision != 0 || c.Detail != nil
	if full {
		h.sizeBytes += c.sizeBytes()
	}
	for h.count > 0 && (h.count >= limits.HistoryRoots || h.sizeBytes > limits.HistoryBytes) {
		h.evict()
	}
	if h.count == len(h.entries) {
		h.grow(limits.HistoryRoots)
	}
	e := h.at(h.count)
	h.count++
	e.id, e.outcome, e.reason, e.full = c.ID, c.Outcome, c.Reason, full
	if full {
		if e.rest == nil {
			e.rest = new(Completion)
			h.heldBytes += completionBytes
		}
		h.heldBytes += c.heapBytes()
		*e.rest = *c
	}
}

// at returns the nth oldest entry.
func (h *history) at(n int) *pastRoot {
	if n += h.oldest; n >= len(h.entries) {
		n -= len(h.entries)
	}
	return &h.entries[n]
}

func (h *history) evict() {
	if e := h.at(0); e.full {
		h.sizeBytes -= e.rest.sizeBytes()
		h.heldBytes -= e.rest.heapBytes()
		*e.rest = Completion{}
	}
	if h.oldest++; h.oldest == len(h.entries) {
		h.oldest = 0
	}
	h.count--
}

func (h *history) grow(limit int) {
	entries := make([]pastRoot, min(2*h.count+8, limit))
	copied := copy(entries, h.entries[h.oldest:])
	copy(entries[copied:], h.entries[:h.oldest])
	h.heldBytes += (len(entries) - len(h.entries)) * int(unsafe.Sizeof(pastRoot{}))
	h.entries, h.oldest = entries, 0
}

// find returns the result of the latest root with this id, or nil.
func (h *history) find(id uint64) *sharedResult {
	for n := h.count - 1; n >= 0; n-- {
		switch e := h.at(n); {
		case e.id != id:
		case e.full:
			return &sharedResult{ended: true, result: *e.rest}
		default:
			result := Completion{Outcome: e.outcome, Reason: e.reason, Message: stockMessages[e.reason]}
			return &sharedResult{ended: true, result: result}
		}
	}
	return nil
}
