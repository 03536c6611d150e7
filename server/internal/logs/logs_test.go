package logs

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// pipe is a log whose reader takes nothing until it is opened.
type pipe struct {
	open chan struct{}
	text strings.Builder
}

func (p *pipe) Write(line []byte) (int, error) {
	<-p.open
	return p.text.Write(line)
}

func newQueue(stalled bool) (*Queue, *pipe) {
	p := &pipe{open: make(chan struct{})}
	if !stalled {
		close(p.open)
	}
	return NewQueue(slog.NewTextHandler(p, &slog.HandlerOptions{Level: slog.LevelDebug})), p
}

func TestAStalledReaderHoldsUpNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, p := newQueue(true)
		began := time.Now()
		q.Logger().Debug("first")
		synctest.Wait()
		for range queuedLines + 7 {
			q.Logger().Debug("more")
		}
		q.Close()
		if took := time.Since(began); took != flushTimeout || q.Stalled.Load() != 7 {
			t.Errorf("it took %v, and dropped %d", took, q.Stalled.Load())
		}
		close(p.open)
		synctest.Wait()
		if text := p.text.String(); strings.Count(text, "msg=more") != queuedLines || !strings.Contains(text, "stalled=7 excess=0") {
			t.Errorf("the log ends with %q", text[len(text)-200:])
		}
	})
}

func TestAClientGetsOnlyItsShareOfTheLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, p := newQueue(false)
		for port := range 5 * sourceRate {
			q.Logger().Info("flood", PeerKey, fmt.Sprint("192.0.2.1:", port+1), "error", errors.New(strings.Repeat("x", 1<<20)))
		}
		q.Logger().Info("neighbour", PeerKey, "192.0.2.2:1")
		for host := range 2 * totalRate {
			q.Logger().Info("crowd", PeerKey, fmt.Sprintf("[2001:db8:%x::1]:1", host))
		}
		q.Logger().Warn("trouble")
		time.Sleep(time.Second)
		q.Logger().Info("later", PeerKey, "192.0.2.1:1")
		q.Close()
		text := p.text.String()
		for message, want := range map[string]int{"flood": sourceRate, "neighbour": 1, "crowd": totalRate - sourceRate - 1, "trouble": 1, "later": 1} {
			if got := strings.Count(text, "msg="+message); got != want {
				t.Errorf("%d lines say %s, want %d", got, message, want)
			}
		}
		if len(text) > 256<<10 || !strings.Contains(text, "excess=1501") {
			t.Errorf("the log has %d bytes, and %d lines were counted", len(text), q.Excess.Load())
		}
	})
}
