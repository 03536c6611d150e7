package registry

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestASizeOutlastsAStoreThatHangsOrFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var size storedSize
		want := func(sizeBytes uint64, wait time.Duration, measure func() (uint64, error)) {
			t.Helper()
			began := time.Now()
			if got := size.read(began.Add(sizeWait), measure); got != sizeBytes || time.Since(began) != wait {
				t.Errorf("got %d after %v, want %d after %v", got, time.Since(began), sizeBytes, wait)
			}
		}
		fail := func() (uint64, error) { return 0, errors.New("down") }
		want(1, 0, func() (uint64, error) { return 1, nil })
		want(1, 0, fail)
		want(1, sizeWait, func() (uint64, error) {
			time.Sleep(time.Second)
			return 2, nil
		})
		want(1, sizeWait, func() (uint64, error) { return 3, nil }) // It does not start beside the slow one.
		time.Sleep(time.Second)
		want(2, 0, fail)
	})
}
