package assets_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"go.uber.org/goleak"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/assets"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const pieceBytes = 255 << 10

// fixture is one owner in a world on a fake clock, whose asset folder is dir.
type fixture struct {
	*testing.T
	dir     string
	driver  *assets.Driver
	world   *kernel.World
	owner   *kernel.Owner
	account account
	// woken hears the driver ask for Tend. If closing is set, a manual world may not wait.
	woken   chan struct{}
	closing bool
	// window is how many more pieces the owner takes.
	window int
	tasks  []*task  // by id, from 1
	order  []uint64 // the ids of the pieces
}

type task struct {
	f        *fixture
	id, next uint64
	data     []byte
	progress []kernel.Progress
	reported uint64 // the frame of the latest progress
	end      *kernel.Completion
}

func withFolder(t *testing.T, manual bool, test func(*fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{T: t, dir: filepath.Join(t.TempDir(), "assets")}
		f.must(os.Mkdir(f.dir, 0o700))
		folder, err := assets.OpenFolder(f.dir)
		f.must(err)
		defer folder.Close()
		f.open(assets.Config{Folder: folder, Manual: manual})
		test(f)
		f.owner.Leave()
		f.frames(2)
		f.want("still busy after its owner left", f.driver.Pump(), false)
		f.wantHeld(0)
	})
}

func (f *fixture) open(config assets.Config) {
	var err error
	f.woken = make(chan struct{}, 1)
	f.driver, f.window = assets.NewDriver(config), math.MaxInt
	f.world, err = kernel.New(kernel.Config{Manual: config.Manual, Drivers: []kernel.Driver{f.driver}, Wake: f.wake, Await: f.await})
	f.must(err)
	f.owner = f.world.Join(kernel.OwnerConfig{OnEvent: f.hear, Account: &f.account, HasRoom: func(int) bool { return f.window > 0 }})
}

func (f *fixture) wake() {
	select {
	case f.woken <- struct{}{}:
	default:
	}
}

func (f *fixture) await(ready <-chan struct{}) bool {
	if !f.closing {
		<-ready
	}
	return !f.closing
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) want(what string, got, want any) {
	f.Helper()
	if got != want {
		f.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// write makes a file of seeded noise.
func (f *fixture) write(path string, size int) []byte {
	f.Helper()
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size), byte(len(path))}).Read(data)
	f.must(os.MkdirAll(filepath.Dir(f.path(path)), 0o700))
	f.must(os.WriteFile(f.path(path), data, 0o600))
	return data
}

func (f *fixture) path(path string) string { return filepath.Join(f.dir, path) }

func (f *fixture) hear(event kernel.Event) {
	switch body := event.Body.(type) {
	case *assets.Data:
		t := f.tasks[body.ID-1]
		f.want("a piece's offset", body.Offset, t.next)
		f.want("a piece after the end", t.end != nil, false)
		t.data, t.next = append(t.data, body.Bytes...), t.next+uint64(len(body.Bytes))
		f.order, f.window = append(f.order, t.id), f.window-1
	case *kernel.Progress:
		t := f.tasks[body.ID-1]
		f.want("bytes reported", body.Done, t.next)
		f.want("a second report in its frame", event.Frame == t.reported, false)
		t.progress, t.reported = append(t.progress, *body), event.Frame
	case *kernel.Completion:
		f.tasks[body.ID-1].end = new(*body)
	}
}

func (f *fixture) submit(spec kernel.Task) *task {
	t := &task{f: f, id: uint64(len(f.tasks) + 1)}
	f.tasks = append(f.tasks, t)
	f.owner.Submit(spec.WithID(t.id))
	return t
}

func (f *fixture) load(path string, offset uint64) *task {
	t := f.submit(f.driver.Load(path, offset))
	t.next = offset
	return t
}

// frames runs some, letting the reads finish before each.
func (f *fixture) frames(count int) {
	for range count {
		synctest.Wait()
		f.world.RunFrame(1)
	}
}

// ends waits for the task to end for a reason, where 0 is success, with some text in its message.
func (t *task) ends(reason kernel.Reason, text string) {
	f := t.f
	f.Helper()
	for frames := 0; t.end == nil; frames++ {
		f.want("gave up waiting", frames == 1000, false)
		f.frames(1)
	}
	if t.end.Reason != reason || !strings.Contains(t.end.Message, text) {
		f.Fatalf("got %v: %s; want %v and %q", t.end, t.end.Message, reason, text)
	}
}

// delivers checks that the load succeeds with a file from an offset on.
func (t *task) delivers(file []byte, offset int) {
	f, size := t.f, uint64(len(file))
	f.Helper()
	t.ends(0, "")
	f.want("the right bytes", bytes.Equal(t.data, file[offset:]), true)
	f.want("the value", t.end.Value.String(), kernel.Number(float64(size)).String())
	f.want("the last report", t.progress[len(t.progress)-1], kernel.Progress{ID: t.id, Done: size, Total: size})
}
