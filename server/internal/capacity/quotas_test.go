package capacity

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/server/internal/limits"
)

func defaultQuotas(memoryBytes int) (*Quotas, *Memory) {
	m := NewMemory(memoryBytes, new(fakeCache))
	return newQuotas(limits.Default().Quotas, m), m
}

// takeAll reserves memory until it is refused, and returns how many MiB it got.
func takeAll(a *Account) (count int) {
	for a.Reserve(mib) == nil {
		count++
	}
	return count
}

func TestPlayersThatHoldTheMostAreRefusedFirstAndAdminsLast(t *testing.T) {
	q, m := defaultQuotas(256 * mib)
	world, elsewhere := m.NewGroup("w"), m.NewGroup("elsewhere")
	if first, second := takeAll(q.NewAccount(world, "first", "")), takeAll(q.NewAccount(world, "second", "")); first != 149 || second != 50 {
		t.Errorf("the players got %d and %d MiB, want two thirds each of what was left of 224", first, second)
	}
	if got := takeAll(q.NewAccount(elsewhere, "first", "")); got != 0 {
		t.Errorf("another session of the first player got %d MiB", got)
	}
	for i := range 64 {
		takeAll(q.NewAccount(world, Player(fmt.Sprint(i)), ""))
	}
	if used := m.Stats().UsedBytes; used != 240*mib {
		t.Errorf("a crowd of players took memory to %d MiB", used/mib)
	}
	admin := q.NewAccount(world, Admin, "")
	if problem := admin.Reserve(8 * mib); problem != nil {
		t.Errorf("an admin got %v", problem)
	}
	_, forPlayer := q.Take("new", limits.PlayerSessions, 0)
	_, forAdmin := q.Take(Admin, limits.PlayerSessions, 0)
	if forPlayer == nil || forAdmin != nil {
		t.Errorf("a player's new session got %v, and an admin's %v", forPlayer, forAdmin)
	}
	if got := takeAll(admin); got != 8 {
		t.Errorf("the admin got %d MiB more, want the rest", got)
	}
}

func TestAnAdminThatHoldsMuchLeavesRoomForPlayersThatHoldLittle(t *testing.T) {
	q, m := defaultQuotas(256 * mib)
	world := m.NewGroup("w")
	if admin, player := takeAll(q.NewAccount(world, Admin, "")), takeAll(q.NewAccount(world, "p", "")); admin != 224 || player != 1 {
		t.Errorf("the admin got %d MiB, and then the player %d", admin, player)
	}
}

func TestTheTableForgetsVisitorsFirstAndThenThoseLongestAway(t *testing.T) {
	q, m := defaultQuotas(1 << 40)
	world, full := m.NewGroup("w"), kernel.Footprint{StoredBytes: q.limits[limits.PlayerStoredBytes]}
	visit := func(player Player, left kernel.Footprint) (wasFull bool) {
		a := q.NewAccount(world, player, "")
		defer a.Close()
		wasFull = a.Quota().Check(kernel.Footprint{StoredBytes: 1}) != nil
		a.Quota().Add(left)
		return wasFull
	}
	crowd := func(left kernel.Footprint) {
		for i := range mostIdleShares + 1 {
			visit(Player(fmt.Sprint(i)), left)
		}
		if count := q.Players(); count > mostIdleShares+1 {
			t.Errorf("the table has %d players", count)
		}
	}
	q.NewAccount(world, "present", "").Quota().Add(full)
	visit("away", full)
	crowd(kernel.Footprint{})
	if !visit("away", kernel.Footprint{}) {
		t.Error("visitors who left nothing pushed a player out")
	}
	crowd(kernel.Footprint{Variables: 1})
	if away, present := visit("away", kernel.Footprint{}), visit("present", kernel.Footprint{}); away || !present {
		t.Errorf("remembered: the player who was away %v, the one who was present %v", away, present)
	}
}

func TestWorldsThatCloseInUseLeaveNothingCharged(t *testing.T) {
	q, m := defaultQuotas(1 << 40)
	stay, _ := q.Take("0", limits.PlayerSessions, 0)
	watched := q.players["0"]
	var users sync.WaitGroup
	for seed := range uint64(32) {
		world := m.NewGroup("w")
		for user := range uint64(4) {
			users.Go(func() {
				random := rand.New(rand.NewPCG(seed, user))
				for round := range 50 {
					player := Player(fmt.Sprint(random.IntN(3)))
					release, _ := q.Take(player, limits.PlayerWorlds, 0)
					a := q.NewAccount(world, player, "")
					a.Charge(100)
					a.CountTasks(1)
					if user == 0 && round == 25 {
						world.Close()
					}
					a.Close()
					a.Quota().Add(kernel.Footprint{Variables: 1, UnsavedBytes: random.IntN(9) - 4, StoredBytes: 1})
					release()
				}
			})
		}
	}
	users.Wait()
	stay()
	for quota := range limits.QuotaCount {
		if count := watched.counts[quota].Load(); count != 0 {
			t.Errorf("%d are left of %s", count, quota.Name())
		}
	}
	if left := [...]int64{int64(q.Players()), int64(q.idle.Len()), watched.memoryBytes.Load(), m.playersBytes.Load(), m.Stats().ReservedBytes}; left != [5]int64{} {
		t.Errorf("players, shares and three sums of memory are %v", left)
	}
}
