package kernel_test

import (
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	k "github.com/frametide/frametide/kernel"
)

// smallQuota allows three variables and 40 bytes.
type smallQuota struct{ used k.Footprint }

func (q *smallQuota) Check(more k.Footprint) *k.Problem {
	if more.Variables > 0 && q.used.Variables+more.Variables > 3 || more.VariableBytes > 0 && q.used.VariableBytes+more.VariableBytes > 40 {
		return &k.Problem{Reason: k.ReasonLimit, Message: "over the quota"}
	}
	return nil
}

func (q *smallQuota) Add(change k.Footprint) {
	q.used.Variables += change.Variables
	q.used.VariableBytes += change.VariableBytes
}

// lastWrites is a model of who pays for each variable.
type lastWrites map[string]lastWrite

type lastWrite struct{ writer, sizeBytes int }

func (l lastWrites) footprint(writer int) (sum k.Footprint) {
	for _, write := range l {
		if write.writer == writer {
			sum.Variables++
			sum.VariableBytes += write.sizeBytes
		}
	}
	return sum
}

func TestVariablesAreChargedToTheirLastWriter(t *testing.T) {
	w, unlimited := alone(t, k.Config{Manual: true})
	quotas := []*smallQuota{{}, {}}
	writers := []*client{join(t, w, k.OwnerConfig{Quota: quotas[0]}), join(t, w, k.OwnerConfig{Quota: quotas[1]}), unlimited}
	random, model, refusals := rand.New(rand.NewPCG(1, 2)), lastWrites{}, 0
	for round := range 3000 {
		writer, after, fits := random.IntN(len(writers)), maps.Clone(model), true
		var sets []k.Task
		for range 1 + random.IntN(3) {
			name, size := string(rune('a'+random.IntN(8))), random.IntN(30)-6
			if size < 0 {
				sets = append(sets, k.Set(name, k.Value{}))
				delete(after, name)
				continue
			}
			sets = append(sets, k.Set(name, k.Text(strings.Repeat("x", size))))
			after[name] = lastWrite{writer, len(name) + size}
			fits = fits && (writers[writer] == unlimited || new(smallQuota).Check(after.footprint(writer)) == nil)
		}
		task := sets[0]
		if len(sets) > 1 {
			task = k.Transaction(sets...)
		}
		switch got := writers[writer].run(task); {
		case !fits:
			wantFailure(t, got, k.ReasonLimit, "over the quota")
			refusals++
		case got.Outcome != k.Succeeded:
			t.Fatalf("round %d: got %v %s", round, &got, got.Message)
		default:
			model = after
		}
		for i, quota := range quotas {
			if want := model.footprint(i); quota.used != want {
				t.Fatalf("round %d: writer %d is charged %+v, want %+v", round, i, quota.used, want)
			}
		}
	}
	if refusals < 100 {
		t.Errorf("only %d writes were refused", refusals)
	}
}

func TestAnOwnerThatLeavesStillPaysForWhatItSetButNotForWhatItHeld(t *testing.T) {
	w, _ := alone(t, k.Config{Manual: true})
	quota := new(smallQuota)
	c := join(t, w, k.OwnerConfig{Quota: quota})
	c.submit(k.Add("set", 1), k.Hold("held", k.Text("text")))
	if want := (k.Footprint{Variables: 2, VariableBytes: 11}); quota.used != want {
		t.Errorf("it is charged %+v, want %+v", quota.used, want)
	}
	c.Leave()
	if want := (k.Footprint{Variables: 1, VariableBytes: 3}); quota.used != want {
		t.Errorf("after leaving it is charged %+v, want %+v", quota.used, want)
	}
}
