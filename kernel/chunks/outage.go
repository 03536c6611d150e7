package chunks

import (
	"errors"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks/internal/generate"
)

// reasonOfUnread returns the reason of a task that fails because a chunk could not be had.
func reasonOfUnread(err error) kernel.Reason {
	if _, ofGenerator := errors.AsType[*generate.Error](err); ofGenerator {
		return kernel.ReasonUnavailable
	}
	return kernel.ReasonStorage
}

// outage is a view's wait for a generator that has failed.
type outage struct {
	// cause is nil once the view has asked again, and sent something.
	cause error
	// retryFrame is the driver's frame in which the view asks again.
	retryFrame uint64
	// ofUpdate says that an update failed. Otherwise updates go on, and only new places wait.
	ofUpdate bool
}

// failOrWait handles an item that could not be had. If that is the generator's fault, the view gives up
// what it has requested, and requests it again after a second of frames.
func (v *view) failOrWait(err error, ofUpdate bool) {
	if reasonOfUnread(err) != kernel.ReasonUnavailable {
		v.failToRead(err)
		return
	}
	v.withdrawItems()
	v.updatable = true
	v.outage = outage{err, v.driver.frame + uint64(v.driver.config.FrameRate), ofUpdate}
}
