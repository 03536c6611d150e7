package workers

import (
	"testing"
	"time"
)

// addWork adds jobs of a millisecond each. The channel gets the time at which the last has ended.
func addWork(q *Queue, work time.Duration) <-chan time.Time {
	ended := make(chan time.Time, 1)
	for range work / time.Millisecond {
		add(q, func(*Worker) { time.Sleep(time.Millisecond) })
	}
	add(q, func(*Worker) { ended <- time.Now() })
	return ended
}

func TestQueuesInLineFinishOneAfterAnotherAtEachLevel(t *testing.T) {
	withPool(t, 1, func(t *testing.T, p *Pool) {
		const each = firstTurn / 5
		began := time.Now()
		var ends []<-chan time.Time
		for range 10 {
			world := p.NewQueueInLine(nil)
			for range 4 {
				ends = append(ends, addWork(world.NewQueueInLineFor(nil), each))
			}
		}
		for i, ended := range ends {
			if took, want := (<-ended).Sub(began), time.Duration(i+1)*each; took != want {
				t.Fatalf("queue %d finished after %v, want %v", i, took, want)
			}
		}
	})
}

func TestEndlessWorkInLineDelaysANewcomerByOneShortTurn(t *testing.T) {
	withPool(t, 1, func(t *testing.T, p *Pool) {
		const endlessQueues, work = 10, firstTurn / 2
		for range endlessQueues {
			add(p.NewQueueInLine(nil), endless)
		}
		time.Sleep(2 * endlessQueues * firstTurn)
		began := time.Now()
		if took := (<-addWork(p.NewQueueInLine(nil), work)).Sub(began); took > work+endlessQueues*(laterTurn+sliceTime) {
			t.Errorf("%v of work took %v", work, took)
		}
	})
}

func TestAQueueKeepsItsPlaceInLineOnlyThroughAShortPause(t *testing.T) {
	for pause, keeps := range map[time.Duration]bool{keptFor / 2: true, 2 * keptFor: false} {
		withPool(t, 1, func(t *testing.T, p *Pool) {
			const work = firstTurn / 4
			first := p.NewQueueInLine(nil)
			<-addWork(first, work)
			time.Sleep(pause)
			second := addWork(p.NewQueueInLine(nil), work)
			if kept := (<-addWork(first, work)).Before(<-second); kept != keeps {
				t.Errorf("after %v, it kept its place: %t", pause, kept)
			}
		})
	}
}

func TestTheLineHasHalfOfTheTimeAndHoldsUpNoOtherQueue(t *testing.T) {
	withPool(t, 1, func(t *testing.T, p *Pool) {
		var inLine, sharing payer
		for range 100 {
			add(p.NewQueueInLine(nil).NewQueueFor(&inLine), endless)
		}
		add(p.NewQueue(0, nil).NewQueueFor(&sharing), endless)
		time.Sleep(time.Second)
		wantAbout(t, "the line", &inLine, time.Second/2)
		wantAbout(t, "the other queue", &sharing, time.Second/2)
		began := time.Now()
		if waited := (<-addWork(p.NewQueue(0, nil), 0)).Sub(began); waited > 2*sliceTime {
			t.Errorf("a newcomer waited %v", waited)
		}
	})
}
