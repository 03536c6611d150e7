package kernel_test

import (
	"strings"
	"testing"

	k "github.com/frametide/frametide/kernel"
)

// methodDriver leaves its calls to the test. It refuses those whose value is false.
type methodDriver struct {
	fakeDriver
	methods  []string
	requests []k.CallRequest
}

func (d *methodDriver) Methods() []string { return d.methods }

func (*methodDriver) Check(_ *k.Owner, r k.Request) *k.Problem {
	if r.(*k.CallRequest).Value == k.Flag(false) {
		return &k.Problem{Reason: k.ReasonInvalid, Field: "call.value", Message: "is false"}
	}
	return nil
}

func (d *methodDriver) Start(job k.Job, r k.Request) *k.Problem {
	d.jobs, d.requests = append(d.jobs, job), append(d.requests, *r.(*k.CallRequest))
	return nil
}

func TestACallReachesADriverBeforeAnyServe(t *testing.T) {
	d := &methodDriver{methods: []string{"m"}}
	w := newWorld(t, k.Config{Drivers: []k.Driver{d}, Limits: k.Limits{OwnerCalls: 3}})
	r, c := newReferee(t, w, k.OwnerConfig{}), join(t, w, k.OwnerConfig{NotAdmin: true})
	if got := c.run(k.Sequence(k.Call("m", k.Flag(false)))).Message; got != "sequence.tasks[0].call.value: is false" {
		t.Errorf("a call that the driver refuses fails with %q", got)
	}
	c.submit(k.Call("m", k.Number(1)).WithID(1), callOfM.WithID(2), callOfM.WithID(3), callOfM.WithID(4), k.Cancel(3).Forget())
	d.jobs[1].Fail(k.ReasonRaised, "no")
	d.jobs[0].Succeed(k.JSON("[2]"), nil)
	w.RunFrame(1)
	c.want("0 - #4 failed LIMIT", "0 - #3 cancelled REQUESTED",
		"1 EARLY_UPDATE #2 failed RAISED", "1 EARLY_UPDATE #1 succeeded value=json([2])")
	r.want()
	if want := (k.CallRequest{Method: "m", Value: k.Number(1), Sender: k.Sender{OwnerID: 2}}); d.requests[0] != want || d.cancels != 1 {
		t.Errorf("the driver got %+v and %d cancels", d.requests[0], d.cancels)
	}
	c.submit(copies(3, callOfM)...)
	c.want()
}

func TestADriversAnswerIsCheckedLikeAReply(t *testing.T) {
	d := &methodDriver{methods: []string{"m"}}
	w, c := alone(t, k.Config{Drivers: []k.Driver{d}, Limits: k.Limits{ValueBytes: 8}})
	for want, end := range map[string]func(k.Job){
		"LIMIT call: its driver's answer has 9 bytes":        func(j k.Job) { j.Succeed(k.Text("123456789"), nil) },
		"LIMIT call: its driver's answer has 10 bytes":       func(j k.Job) { j.Fail(k.ReasonRaised, "1234567890") },
		"WRONG_STATE call: its driver's answer is not JSON":  func(j k.Job) { j.Succeed(k.JSON("{"), nil) },
		"WRONG_STATE call: its driver's answer is not UTF-8": func(j k.Job) { j.Succeed(k.Text("\xff"), nil) },
	} {
		c.submit(callOfM)
		end(d.jobs[len(d.jobs)-1])
		w.RunFrame(1)
		if got := c.last.Reason.String() + " " + c.last.Message; !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAMethodHasANameAndOneDriver(t *testing.T) {
	for method, want := range map[string]string{"": "max-name-bytes", "m": "has already"} {
		_, err := k.New(k.Config{Drivers: []k.Driver{&methodDriver{methods: []string{"m"}}, &methodDriver{methods: []string{method}}}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the method %q gives %v", method, err)
		}
	}
}
