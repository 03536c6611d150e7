package work

import "time"

// Record is something that a worker did.
type Record struct {
	Kind                 string
	Chunks               int
	Began, Loaded, Ended time.Time
}

// Trace has workers call f, unless it is nil, after each piece of work that they begin from now on.
// Any goroutine may call it.
func (t *Tracker) Trace(f func(Record)) {
	if f == nil {
		t.trace.Store(nil)
	} else {
		t.trace.Store(&f)
	}
}

// Span times one piece of work, if the world is being traced. A nil Span does nothing.
type Span struct {
	report func(Record)
	record Record
}

// Begin starts a span. Any goroutine may call it.
func (t *Tracker) Begin(kind string, chunks int) *Span {
	report := t.trace.Load()
	if report == nil {
		return nil
	}
	now := time.Now()
	return &Span{*report, Record{Kind: kind, Chunks: chunks, Began: now, Loaded: now}}
}

func (s *Span) loaded() {
	if s != nil {
		s.record.Loaded = time.Now()
	}
}

// End reports the span.
func (s *Span) End() {
	if s != nil {
		s.record.Ended = time.Now()
		s.report(s.record)
	}
}
