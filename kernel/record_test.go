package kernel_test

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	k "github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/internal/record"
)

// sampleWorld is stopped with every kind of record, of value and of saved node.
func sampleWorld(t tester) *savingWorld {
	s := &savingWorld{disk: newDisk()}
	s.disk.outcome = func() (done, written bool, err error) { return false, false, nil }
	s.open(t, k.Config{}, 0)
	s.submit(k.Set("flag", k.Flag(true)), k.Add("number", -1.5), k.Set("text", k.Text("é")), k.Set("data", k.Data([]byte{0})), k.Set("json", k.JSON("[{}]")))
	done, edit := k.Add("done", 1), k.Drive(s.disk, diskEdit{"edits"})
	for _, task := range []k.Task{
		k.WhenAll(k.Done(k.Value{}), k.Delay(time.Second).On(k.Real), k.AtTime(time.Second), k.DelayFrames(9), k.Repeat(9, k.Done(k.Value{}))),
		k.WhenAny(k.Hold("held", k.Flag(true)), k.HoldTimeScale(2), k.Call("nobody", k.Value{}), k.WaitUntil(k.Truthy("never")), k.AtFrame(5)),
		k.Fallback(k.Fail("first"), k.RepeatEvery(time.Second/4, 3, k.NextTurn()).WithTimeout(time.Minute)),
		k.IfElse(k.Truthy("flag"), k.WhenAll(k.WaitChanged("door"), k.ListenOnce("bell")), k.Fail("no")),
		k.WhenAll(k.Transaction(k.Add("paid", 1), edit), edit, k.Sequence(k.NextFrame(), k.Transaction(k.Add("paid", 1), edit))),
	} {
		s.Submit(s.tasks.save("", k.Sequence(task, done)))
	}
	s.RunFrame(1)
	s.Self().Pause()
	s.submit(k.Add("door", 1), k.Emit("bell", k.Value{}), s.tasks.save("late", done))
	s.Close()
	s.disk.flush()
	return s
}

const sampleFile = "testdata/records-1.txt"

// TestTheRecordsOfVersion1 holds the format still. The file must never change: a new format gets another.
func TestTheRecordsOfVersion1(t *testing.T) {
	text, err := os.ReadFile(sampleFile)
	if err != nil {
		t.Fatal(err)
	}
	s := sampleWorld(t)
	var written []string
	for _, r := range s.disk.all() {
		written = append(written, fmt.Sprintf("%s %x", r.Key, r.Value))
	}
	wantLines(t, written, strings.Split(strings.TrimSpace(string(text)), "\n"))

	s.disk.outcome = nil
	s.open(t, k.Config{}, 0)
	runFrames(s.World, 60)
	want := `[{data 1 bytes} {done 6} {door 1} {flag true} {json json([{}])} {number -1.5} {paid 2} {text "é"}] map[edits:3]`
	if got := fmt.Sprint(slices.Collect(s.Variables("")), " ", s.disk.counts); got != want {
		t.Errorf("the world ends with %s, want %s", got, want)
	}
}

func (s *savingWorld) openRecords(records []k.Record) (*k.World, error) {
	from, err := k.ReadSnapshot(records, time.Second)
	if err != nil {
		return nil, err
	}
	*s.disk = *newDisk()
	config := s.disk.configure(s.t, k.Config{Spawns: k.SpawnConfig{Decode: s.tasks.decode}}, 0)
	config.From = from
	return k.New(config)
}

func TestDamagedRecordsAreRefused(t *testing.T) {
	s := sampleWorld(t)
	records := s.disk.all()
	wantError := func(what string, records []k.Record, want error) {
		t.Helper()
		if _, err := s.openRecords(records); !errors.Is(err, want) {
			t.Fatalf("with %s: got %v, want %v", what, err, want)
		}
	}
	for i, r := range records {
		with := func(r k.Record) []k.Record { return slices.Concat(records[:i], []k.Record{r}, records[i+1:]) }
		for bit := range 8 * len(r.Value) {
			flipped := bytes.Clone(r.Value)
			flipped[bit/8] ^= 1 << (bit % 8)
			wantError(fmt.Sprintf("bit %d of %s flipped", bit, r.Key), with(k.Record{Key: r.Key, Value: flipped}), k.ErrDamaged)
		}
		wantError(fmt.Sprintf("%s renamed", r.Key), with(k.Record{Key: append(bytes.Clone(r.Key), 'x'), Value: r.Value}), k.ErrDamaged)
		if !bytes.ContainsAny(r.Key[:1], "vw") {
			wantError(fmt.Sprintf("%s missing", r.Key), slices.Concat(records[:i], records[i+1:]), k.ErrDamaged)
		}
	}
	sum := crc32.Checksum([]byte("vx\x02"), crc32.MakeTable(crc32.Castagnoli))
	wantError("version 2", []k.Record{{Key: []byte("vx"), Value: []byte{2, byte(sum), byte(sum >> 8), byte(sum >> 16), byte(sum >> 24)}}}, k.ErrNewerFormat)
}

// FuzzRecords gives one record any payload under a good checksum. The world must be refused, or else run
// and close like any other.
func FuzzRecords(f *testing.F) {
	s := sampleWorld(f)
	records := s.disk.all()
	for i, r := range records {
		payload, err := record.Open(r.Key, r.Value)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(uint8(i), payload)
		f.Add(uint8(i+1), payload)
	}
	f.Fuzz(func(t *testing.T, place uint8, payload []byte) {
		s.t = t
		changed := slices.Clone(records)
		r := &changed[int(place)%len(changed)]
		r.Value = record.Seal(r.Key, payload, "")
		w, err := s.openRecords(changed)
		if err != nil {
			return
		}
		for range 4 {
			w.Report()
			w.RunFrame(20)
		}
		w.Close()
		wantNoLeaks(t, w)
	})
}
