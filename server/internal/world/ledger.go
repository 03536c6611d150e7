package world

import (
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/server/internal/capacity"
)

// ledger keeps an owner's account in step with what the kernel holds for it.
type ledger struct {
	owner   *kernel.Owner
	account *capacity.Account
	// countedBytes and countedTasks are what the account has been told.
	countedBytes, countedTasks int
}

// admit refuses a tree that the account has no room for.
func (l *ledger) admit(tasks int) *kernel.Problem {
	const leastTaskBytes = 128
	if problem := l.account.CheckTasks(l.owner.Tasks() - l.countedTasks + tasks); problem != nil {
		return problem
	}
	return l.account.Check(l.owner.HeldBytes() - l.countedBytes + tasks*leastTaskBytes)
}

// count brings the account up to date, or to nothing unless the owner is present. Doing so for each task
// would cost as much as the task.
func (l *ledger) count(present bool) {
	held, tasks := 0, 0
	if present {
		held, tasks = l.owner.HeldBytes(), l.owner.Tasks()
	}
	if tasks != l.countedTasks {
		l.account.CountTasks(tasks - l.countedTasks)
		l.countedTasks = tasks
	}
	if held != l.countedBytes {
		l.account.Charge(held - l.countedBytes)
		l.countedBytes = held
	}
}
