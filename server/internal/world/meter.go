package world

import (
	"time"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/server/internal/metrics"
)

// publishEvery spares most wake-ups of the loop the step for each owner that publishing costs.
const publishEvery = 200 * time.Millisecond

// meter keeps one world's part of the sums over all worlds.
type meter struct {
	env   *Environment
	tally metrics.Tally
	// countedTasks is its part of the process's count.
	countedTasks int
	nextPublish  time.Time
}

// admit refuses a root that would give the world more tasks than the process has room for.
func (m *meter) admit(worldTasks int, hasQuota bool) *kernel.Problem {
	// Other worlds' counts are those of their last flush, so each can overshoot by one request.
	if limit := kernel.SharedLimit(m.env.Limits.Tasks); int(m.env.Capacity.Tasks.Load())-m.countedTasks+worldTasks > limit.For(hasQuota) {
		return &kernel.Problem{Reason: kernel.ReasonLimit, Message: limit.Refusal("the server has too many tasks", "max-tasks", hasQuota)}
	}
	return nil
}

func (m *meter) countTasks(tasks int) {
	if tasks != m.countedTasks {
		m.env.Capacity.Tasks.Add(int64(tasks - m.countedTasks))
		m.countedTasks = tasks
	}
}

// due reports, once in each publishEvery, that it is time to publish.
func (m *meter) due(now time.Time) bool {
	if now.Before(m.nextPublish) {
		return false
	}
	m.nextPublish = now.Add(publishEvery)
	return true
}

func (m *meter) publish(load kernel.Load, outboxBytes int) {
	m.env.Metrics.Publish(&m.tally, load, outboxBytes)
}

// close takes a world that has stopped out of the sums.
func (m *meter) close() {
	m.countTasks(0)
	m.publish(kernel.Load{}, 0)
}
