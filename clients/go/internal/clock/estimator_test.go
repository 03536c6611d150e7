package clock

import (
	"testing"
	"time"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

func TestAPongOfTheSameFrameDoesNotUndoAChangeOfScale(t *testing.T) {
	at := time.Unix(0, 0)
	e := New(&pb.WorldConfig{FrameRate: 60}, &pb.Now{Frame: 1, TimeScale: 1}, at)
	e.Observe(&pb.Now{Frame: 7, TimeScale: 0.5}, at)
	e.Sample(&pb.SessionResponse{Now: &pb.Now{Frame: 7, TimeScale: 1}}, at, at)
	if got := e.Scale(); got != 0.5 {
		t.Errorf("the scale is %v, want 0.5", got)
	}
	e.Sample(&pb.SessionResponse{Now: &pb.Now{Frame: 8, TimeScale: 2}}, at, at)
	if got := e.Scale(); got != 2 {
		t.Errorf("after a later pong the scale is %v, want 2", got)
	}
}
