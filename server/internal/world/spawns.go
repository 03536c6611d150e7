package world

import (
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/server/internal/recent"
	"github.com/frametide/frametide/server/internal/wire"
)

// spawnConfig opens the account of the world's own tasks.
func (w *World) spawnConfig() kernel.SpawnConfig {
	w.spawned.account = w.accounts.NewAccount("world")
	return kernel.SpawnConfig{Decode: w.NewDecoder().Spawned, OnFailure: w.spawnFailed, Admit: w.spawned.admit, Account: w.spawned.account}
}

func (w *World) spawnFailed(key string, failure *kernel.Completion) {
	const mostLoggedBytes = 512
	w.env.Logger.Warn("a spawned task failed", "world", w.Name(), "key", key, "name", failure.Name,
		"reason", failure.Reason.String(), "error", recent.Clip(failure.Message, mostLoggedBytes))
	w.meter.tally.Count(failure.Reason)
	keyed := *failure
	keyed.Name = key
	w.observer.noteFailure(w.kernel.Self(), w.kernel.Now().Frame, &keyed)
}

func (w *World) spawnedUsage() (usage wire.OwnerUsage) {
	w.spawned.count(true)
	usage.HeldBytes, usage.WorkerTime = w.spawned.account.Usage()
	usage.WaitingFor = w.kernel.Self().WaitingFor()
	return usage
}
