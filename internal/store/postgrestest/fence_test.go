//go:build linux

package postgrestest_test

import (
	"errors"
	"slices"

	"github.com/frametide/frametide/internal/store"
)

const serverName = "a server"

// claims confirms every world, until it has been paused once just after doing so.
type claims struct {
	pause  func()
	lost   bool
	fenced []string
}

var errNoClaim = errors.New("the claim is lost")

func (c *claims) Confirm(string) (string, error) {
	if c.lost {
		return "", errNoClaim
	}
	if pause := c.pause; pause != nil {
		c.pause = nil
		pause()
	}
	return serverName, nil
}

func (c *claims) Fenced(world string) { c.fenced = append(c.fenced, world) }

func onlyTheLastOpeningWorks(s site) {
	told := &claims{}
	first := create(s, s.connect(told), edit(1).Records...)
	second := open(s, s.connect(nil), "w")
	_, readErr := first.Read(ctx, []store.Pos{{}})
	if err := first.Commit(edit(2)); !errors.Is(err, store.ErrFenced) || !errors.Is(readErr, store.ErrFenced) {
		s.Errorf("the first opening's commit gave %v, and its read %v", err, readErr)
	}
	if !slices.Equal(told.fenced, []string{"w", "w"}) {
		s.Errorf("its server heard of %q", told.fenced)
	}
	wantRecords(s, second, edit(1).Records...)
	must(s, second.Commit(edit(2)))
}

func pausedServerCannotFence(s site) {
	successor := s.connect(nil)
	world := create(s, successor)
	for name, act := range map[string]func(*store.Postgres) error{
		"open":  func(p *store.Postgres) error { _, _, err := p.Open(ctx, "w"); return err },
		"erase": func(p *store.Postgres) error { return p.Erase("w") },
	} {
		sleeper := &claims{}
		sleeper.pause = func() { sleeper.lost, world = true, open(s, successor, "w") }
		if err := act(s.connect(sleeper)); !errors.Is(err, errNoClaim) {
			s.Errorf("%s gave %v", name, err)
		}
		must(s, world.Commit(edit(2)))
	}
}

func successorOutlastsALateFence(s site) {
	predecessor := s.connect(nil)
	stale := create(s, predecessor)
	world := open(s, s.connect(&claims{pause: func() { stale = open(s, predecessor, "w") }}), "w")
	must(s, world.Commit(edit(2)))
	if err := stale.Commit(edit(3)); !errors.Is(err, store.ErrFenced) {
		s.Errorf("the predecessor's commit gave %v", err)
	}
}

func lateCommitUndoesNothing(s site) {
	p := s.connect(nil)
	world := create(s, p, edit(1).Records...)
	// As if the second commit were still on its way when the third has been made.
	s.exec(`UPDATE frametide_worlds SET last_commit = 3`)
	if world.Commit(edit(2)) == nil {
		s.Error("the late commit was taken")
	}
	wantRecords(s, open(s, p, "w"), edit(1).Records...)
}

func lostCommitIsNotBuiltOn(s site) {
	world := create(s, s.connect(nil))
	s.exec(`CREATE TABLE replica AS TABLE frametide_worlds`)
	must(s, world.Commit(edit(2)))
	s.exec(`UPDATE frametide_worlds SET (header, last_commit) = (SELECT header, last_commit FROM replica); DELETE FROM frametide_chunks`)
	if err := world.Commit(store.Change{Revision: 3}); !errors.Is(err, store.ErrFenced) {
		s.Errorf("a commit on top of the gap gave %v", err)
	}
}

func fencedServerChangesNoState(s site) {
	old := create(s, s.connect(nil))
	must(s, old.Commit(store.Change{State: []store.StateRecord{{Key: "a", Value: []byte("1")}}}))
	successor := open(s, s.connect(nil), "w")
	_, unread := old.ReadState(ctx)
	unsaved := old.Commit(store.Change{State: []store.StateRecord{{Key: "a"}, {Key: "b", Value: []byte("2")}}})
	state, err := successor.ReadState(ctx)
	if must(s, err); len(state) != 1 || state[0].Key != "a" || !errors.Is(unread, store.ErrFenced) || !errors.Is(unsaved, store.ErrFenced) {
		s.Errorf("the state is %q, after %v and %v", state, unread, unsaved)
	}
}
