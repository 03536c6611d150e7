package world

import (
	"cmp"
	"context"

	"github.com/frametide/frametide/kernel"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/wire"
)

// Summary reports on the world without its owners. A manual world gives one even in the middle of a
// frame that waits, which is when an operator wants it.
func (w *World) Summary(ctx context.Context) (*pb.Report, error) {
	return w.report(ctx, w.mailbox.peek, (*kernel.World).Summary)
}

// Report reports on the world, with its owners, tasks and variables.
func (w *World) Report(ctx context.Context) (*pb.Report, error) {
	return w.report(ctx, w.mailbox.call, (*kernel.World).Report)
}

func (w *World) report(ctx context.Context, onLoop func(context.Context, func()) error, take func(*kernel.World) *kernel.Report) (*pb.Report, error) {
	var (
		report  *kernel.Report
		usage   wire.Usage
		encoder wire.Encoder
	)
	err := onLoop(ctx, func() {
		report = take(w.kernel)
		usage, encoder = w.usage(report.Owners), w.encoder
	})
	if err != nil {
		return nil, err
	}
	return encoder.Report(report, usage), nil
}

func (w *World) usage(owners []kernel.OwnerReport) wire.Usage {
	usage := wire.Usage{Owners: make(map[uint64]wire.OwnerUsage, len(owners))}
	for _, o := range owners {
		usage.Owners[o.ID] = w.ownerUsage(o.ID)
	}
	usage.HeldBytes, usage.WorkerTime = w.accounts.Usage()
	if w.rounds != nil {
		usage.OutOfTurn = w.rounds.table.OutOfTurn()
	}
	return usage
}

func (w *World) ownerUsage(ownerID uint64) (usage wire.OwnerUsage) {
	if ownerID == w.kernel.Self().ID() {
		return w.spawnedUsage()
	}
	if m := w.members.find(ownerID); m != nil {
		m.recount()
		usage.HeldBytes, usage.WorkerTime = m.account.Usage()
		usage.WaitingFor, usage.Away = m.waitingFor(), m.state == present && m.presence.away.Load()
		if m.turns != nil {
			state := m.turns.State()
			usage.WaitingFor, usage.OutOfTurn = cmp.Or(usage.WaitingFor, state.WaitingFor), state.OutOfTurn
		}
	}
	return usage
}

// Disconnect ends one session with final, and returns once its tasks are cancelled.
func (w *World) Disconnect(ctx context.Context, ownerID uint64, final error) error {
	if err := w.CheckLive(); err != nil {
		return err
	}
	var m *Member
	err := w.mailbox.call(ctx, func() {
		m = w.members.find(ownerID)
		if m != nil {
			m.dismiss(final)
		}
	})
	if err == nil && m == nil {
		return ending.UnknownOwner.Errorf("world %q has no owner %d", w.Name(), ownerID)
	}
	return err
}

// DisconnectPlayer is Disconnect for a signed player's session and Runs.
func (w *World) DisconnectPlayer(ctx context.Context, id string, final error) error {
	if err := w.CheckLive(); err != nil {
		return err
	}
	var found bool
	err := w.mailbox.call(ctx, func() { found = w.players.dismiss(id, final) })
	if err == nil && !found {
		return ending.UnknownOwner.Errorf("world %q has no player %.64q", w.Name(), id)
	}
	return err
}
