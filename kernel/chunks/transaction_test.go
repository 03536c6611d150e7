package chunks_test

import (
	"testing"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks"
)

// build starts an edit that costs a brick.
func (c *client) build(fills ...chunks.Fill) *task {
	return c.start(fills, kernel.Transaction(kernel.Check(kernel.AtLeast(bricks, 1)), c.f.driver.Edit(fills...), kernel.Add(bricks, -1)))
}

func (c *client) wantBricks(count float64) {
	c.f.Helper()
	want(c.f, "the bricks", c.submit(kernel.Get(bricks)).succeeds().Value.Number(), count)
}

func TestEditsOnTopOfARefusedTransactionAreBuiltAgain(t *testing.T) {
	inEachKindOfWorld(t, func(f *fixture) {
		c := f.join()
		c.submit(kernel.Add(bricks, 1))
		c.edit(set(point{X: 999}, 5)) // The rest then share a batch.
		first, second := c.build(set(point{}, 5)), c.build(set(point{X: 1}, 6))
		onIt, instead := c.edit(swap(point{X: 1}, 6, 7)), c.edit(swap(point{X: 1}, air, 8))
		want(f, "the revisions", first.succeeds().Results[1].Revision, first.end.Revision)
		want(f, "its revision", second.ends(kernel.ReasonCondition, bricks).Revision, 0)
		onIt.ends(kernel.ReasonCondition)
		instead.succeeds()
		c.wantCube(point{}, 5)
		c.wantCube(point{X: 1}, 8)
		c.wantBricks(0)
	})
}

func TestATransactionThatWasExpectedToFailMaySucceed(t *testing.T) {
	inEachKindOfWorld(t, func(f *fixture) {
		c, refund := f.join(), []chunks.Fill{set(point{X: 1}, 6)}
		c.edit(set(point{X: 999}, 5))
		refused := c.build(set(point{}, 5))
		c.start(refund, kernel.Transaction(f.driver.Edit(refund...), kernel.Add(bricks, 1)))
		c.build(set(point{X: 2}, 7))
		c.edit(swap(point{X: 2}, 7, 8)).succeeds()
		refused.ends(kernel.ReasonCondition)
		c.wantCube(point{X: 1}, 6)
	})
}

func TestManyRefusedTransactionsDoNotHoldUpAChunk(t *testing.T) {
	withWorld(t, setup{}, func(f *fixture) {
		c := f.join()
		c.submit(kernel.Add(bricks, 10))
		for i := range int32(250) {
			c.build(set(point{X: i % 16, Z: i / 16}, 5))
		}
		f.join().edit(set(point{Y: 1}, 6)).succeeds()
		if frames := f.world.Now().Frame; frames > 10 {
			f.Errorf("another owner's edit took %d frames", frames)
		}
		c.wantBricks(0)
	})
}

func TestATransactionEndsOnceItsEditIsOnDisk(t *testing.T) {
	withWorld(t, setup{}, func(f *fixture) {
		c, slow := f.join(), f.gateCommits()
		c.submit(kernel.Add(bricks, 2))
		kept, cancelled := c.build(set(point{}, 5)), c.build(set(point{X: 1}, 5))
		f.frames(5)
		c.wantBricks(0)
		cancelled.cancel()
		want(f, "its revision", cancelled.ends(kernel.ReasonRequested).Revision, 2)
		want(f, "whether the other has ended", kept.end != nil, false)
		slow.open()
		want(f, "its revision", kept.succeeds().Revision, 1)
	})
}
