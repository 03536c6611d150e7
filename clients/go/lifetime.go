package frametide

import (
	"cmp"
	"context"
	"slices"

	"google.golang.org/protobuf/proto"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// A lifetime lists the running tasks of one context, oldest first. They share
// one callback, so ending a context with a million tasks takes one goroutine
// and cancels them in a fixed order.
//
// All that is in this file needs Session.mu.
type lifetime struct {
	ctx         context.Context
	stop        func() bool
	first, last *Handle
}

// bind cancels the task of h when ctx ends.
func (s *Session) bind(ctx context.Context, h *Handle) {
	done := ctx.Done()
	if done == nil || done == s.outlived {
		return
	}
	l := s.contexts[done]
	if l == nil {
		l = s.newLifetime(ctx)
		l.first = h
	} else {
		l.last.next, h.prev = h, l.last
	}
	l.last, h.lifetime = h, l
}

func (s *Session) newLifetime(ctx context.Context) *lifetime {
	l := &lifetime{ctx: ctx}
	l.stop = context.AfterFunc(ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		// This goroutine runs at any moment, so an open turn does the same at points of its own.
		if !s.turns.isOpen() {
			s.expire(l)
		}
	})
	s.contexts[ctx.Done()] = l
	return l
}

func (s *Session) unbind(h *Handle) {
	l := h.lifetime
	if l == nil {
		return
	}
	if h.prev == nil {
		l.first = h.next
	} else {
		h.prev.next = h.next
	}
	if h.next == nil {
		l.last = h.prev
	} else {
		h.next.prev = h.prev
	}
	h.lifetime, h.prev, h.next = nil, nil, nil
	if l.first == nil {
		l.stop()
		delete(s.contexts, l.ctx.Done())
	}
}

// expire cancels the tasks of a context that has ended.
func (s *Session) expire(l *lifetime) {
	for l.first != nil {
		s.cancel(l.first, l.ctx.Err())
	}
}

// expireEnded does now what the callbacks of ended contexts are about to do,
// so that a step or an inspect cannot overtake a cancellation.
func (s *Session) expireEnded() {
	var ended []*lifetime
	for _, l := range s.contexts {
		if l.ctx.Err() != nil {
			ended = append(ended, l)
		}
	}
	slices.SortFunc(ended, func(a, b *lifetime) int { return cmp.Compare(a.first.id, b.first.id) })
	for _, l := range ended {
		s.expire(l)
	}
}

// cancel asks the kernel, once, to cancel the task of h. The task ends when
// the kernel says so, as it may have finished first.
func (s *Session) cancel(h *Handle, ctxErr error) {
	if h.ended || h.cancelling {
		return
	}
	s.unbind(h)
	h.cancelling, h.ctxErr = true, ctxErr
	spec := cancel(&pb.Cancel{Target: &pb.Cancel_Id{Id: h.id}})
	spec.Forget = true
	_ = s.enqueue(submission{spec: spec, size: proto.Size(spec)}) // only text can fail to encode
}
