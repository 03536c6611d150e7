package frametidetest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	frametide "github.com/frametide/frametide/clients/go"
)

const (
	// maxJoin is how long a step waits for a process to join, as the kernel's own default does.
	maxJoin = 30 * time.Second
	// joinPoll is how often the kit looks whether it has.
	joinPoll = 10 * time.Millisecond
	// maxOutputBytes is how much of the end of each of its outputs is kept.
	maxOutputBytes = 1 << 20
)

// SpawnBot starts a program, in any language, as a participant of a lockstep world.
// It must connect to $FRAMETIDE_ADDR, and join $FRAMETIDE_WORLD as
// $FRAMETIDE_CLIENT_NAME. Those three are in its environment, and are replaced
// in args too. In a world made [WithPlayers], $FRAMETIDE_TOKEN has an admin's token.
// The next step waits for it to join.
//
// On Linux the process dies with the test's, however that ends. SpawnBot does not
// work in a [testing/synctest] bubble.
func (w *World) SpawnBot(name, program string, args ...string) *Bot {
	w.t.Helper()
	b := w.newBot(name)
	addr, err := w.host.publicAddr()
	if err != nil {
		w.t.Fatalf("frametidetest: listening for bot %q: %v", name, err)
	}
	env, args := os.Environ(), slices.Clone(args)
	for _, v := range [][2]string{{"FRAMETIDE_ADDR", addr}, {"FRAMETIDE_WORLD", w.name}, {"FRAMETIDE_CLIENT_NAME", name}} {
		env = append(env, v[0]+"="+v[1])
		for i := range args {
			args[i] = strings.ReplaceAll(args[i], "$"+v[0], v[1])
		}
	}
	if w.host.adminToken != "" {
		env = append(env, "FRAMETIDE_TOKEN="+w.host.adminToken)
	}
	ctx, kill := context.WithCancel(w.ctx)
	cmd := exec.CommandContext(ctx, program, args...)
	stderr := new(output)
	b.output = new(output)
	cmd.Env, cmd.Stdout, cmd.Stderr = env, b.output, stderr
	cmd.WaitDelay = 5 * time.Second // A child of the bot may hold its outputs open.
	tieToTest(cmd)

	started := make(chan error)
	go func() {
		defer close(b.ended)
		defer kill()
		// Linux kills the process when the thread that started it ends.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err != nil {
			return
		}
		err = cmd.Wait()
		if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
			b.err = fmt.Errorf("%w; its standard error:\n%s", err, stderr)
		}
	}()
	err = <-started
	if err != nil {
		w.t.Fatalf("frametidetest: starting bot %q: %v", name, err)
	}
	b.stderr, b.stop = stderr, func() {
		kill()
		<-b.ended
	}
	w.bots = append(w.bots, b)
	return b
}

// Output returns what the process of [World.SpawnBot] has written to its standard
// output, up to the last MiB. It is complete once [Bot.Wait] has returned.
func (b *Bot) Output() string {
	if b.output == nil {
		return ""
	}
	return b.output.String()
}

// awaitJoins returns once every process has joined. The kernel could wait for that,
// but would not notice one that exits instead.
func (w *World) awaitJoins(stepper *frametide.Session) {
	w.t.Helper()
	deadline := time.Now().Add(maxJoin)
	for _, b := range w.bots {
		for !b.joined && !b.hasEnded() {
			if time.Now().After(deadline) {
				w.t.Fatalf("frametidetest: bot %q has not joined after %v; its standard error:\n%s", b.name, maxJoin, b.stderr)
			}
			b.lookForOwner()
		}
	}
	for _, b := range w.bots {
		if b.joined {
			continue
		}
		// It may have joined and left between two looks, which only a step can tell.
		_, err := stepper.Run(w.ctx, frametide.Step(0).Participants(b.name).MaxWait(time.Millisecond))
		if errors.Is(err, frametide.ErrTimeout) && strings.Contains(err.Error(), " to join") {
			b.waited = true
			w.t.Fatalf("frametidetest: bot %q exited before it joined: %v", b.name, b.exitReason())
		}
		b.joined = true
	}
}

func (b *Bot) exitReason() error {
	if b.err != nil {
		return b.err
	}
	return fmt.Errorf("exit status 0; its standard error:\n%s", b.stderr)
}

// lookForOwner notes that the bot has joined, or else lets a moment pass.
func (b *Bot) lookForOwner() {
	w := b.world
	w.t.Helper()
	report, err := w.admin.InspectWorld(w.ctx, w.name)
	if err != nil {
		w.t.Fatalf("frametidetest: looking for bot %q: %v", b.name, err)
	}
	for _, owner := range report.Owners {
		isEarlier := slices.ContainsFunc(w.bots, func(other *Bot) bool { return other.ownerID == owner.OwnerID })
		if owner.ClientName == b.name && !isEarlier {
			b.ownerID, b.joined = owner.OwnerID, true
			return
		}
	}
	time.Sleep(joinPoll)
}

// An output keeps the end of what a process writes.
type output struct {
	mu   sync.Mutex
	text []byte
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.text = append(o.text, p...)
	o.text = o.text[max(len(o.text)-maxOutputBytes, 0):]
	return len(p), nil
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return string(o.text)
}
