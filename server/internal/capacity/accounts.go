package capacity

import (
	"sync"
	"time"
)

// accounts is those that are open, so that the log can name who uses the most.
type accounts struct {
	mu sync.Mutex
	// open has each one's worker time as of the last survey.
	open map[*Account]time.Duration
}

func (all *accounts) add(a *Account) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.open == nil {
		all.open = map[*Account]time.Duration{}
	}
	all.open[a] = 0
}

func (all *accounts) remove(a *Account) (wasOpen bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	_, wasOpen = all.open[a]
	delete(all.open, a)
	return wasOpen
}

// User is an owner and what it uses.
type User struct {
	World, Client string
	Owner         uint64
	HeldBytes     int
	// WorkerTime is since the survey before.
	WorkerTime time.Duration
}

// Survey returns the owner that holds the most memory, and the one that workers have spent the most
// time for since the last survey. Either is the zero User if there is none.
func (m *Memory) Survey() (mostMemory, mostWork User) {
	all := &m.accounts
	all.mu.Lock()
	defer all.mu.Unlock()
	for a, before := range all.open {
		held, worked := a.Usage()
		all.open[a] = worked
		user := User{World: a.group.world, Client: a.client, Owner: a.owner.Load(), HeldBytes: held, WorkerTime: worked - before}
		if user.HeldBytes > mostMemory.HeldBytes {
			mostMemory = user
		}
		if user.WorkerTime > mostWork.WorkerTime {
			mostWork = user
		}
	}
	return mostMemory, mostWork
}
