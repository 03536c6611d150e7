package kernel

import "fmt"

// Drive is a task that a driver carries out. The driver must be among those of
// the world's Config.
func Drive(driver Driver, request Request) Task {
	return Task{kind: kindJob, operands: &operands{driver: driver, request: request}}
}

func init() {
	kinds[kindJob] = behavior{holds: true, check: checkJob, begin: beginJob, fire: endJob, release: cancelJob, waitingFor: describeJob}
}

func checkJob(c *checker, t spec) {
	driver, request := t.args.driver, t.args.request
	if request == nil || !c.owner.world.drivers.has(driver) {
		c.refuse(ReasonInvalid, "", "the task needs a request, and a driver that is in this world's Config.Drivers")
		return
	}
	switch needs := request.NeedsID(); {
	case needs == IDAlways && t.id == 0:
		c.refuse(ReasonInvalid, request.Kind(), "needs an id, by which other tasks name it")
	case needs == IDBelowRoot:
		c.delivers(t, request.Kind())
	}
	c.tree.sizeBytes += requestBytes(request)
	checkDriven(c, driver, request)
}

func requestBytes(request Request) int {
	if sized, ok := request.(interface{ SizeBytes() int }); ok {
		return max(sized.SizeBytes(), 0)
	}
	return 0
}

// checkDriven asks whether the owner may make a request, and whether its driver can take it.
func checkDriven(c *checker, driver Driver, request Request) {
	if permit := c.owner.config.Permit; permit != nil {
		c.note(permit(request))
	}
	c.note(askProblem(c.owner.world.tape, askCheck, func() *Problem { return checkRequest(driver, c.actor(), request) }))
}

// checkRequest calls a driver's Check. Since Check changes nothing, the world can outlive its panic.
func checkRequest(driver Driver, o *Owner, request Request) (problem *Problem) {
	defer func() {
		if cause := recover(); cause != nil {
			problem = driverFault(request, fmt.Sprint("panicked in Check: ", cause))
		}
	}()
	return driver.Check(o, request)
}

// driverFault is why a job fails when its driver has broken a rule.
func driverFault(request Request, what string) *Problem {
	return &Problem{ReasonWrongState, request.Kind(), "its driver " + what}
}

func beginJob(r running, _ uint64, args *operands) {
	problem := startJob(r, args)
	if problem != nil {
		r.refuse(problem)
	}
}

func startJob(r running, args *operands) *Problem {
	w := r.world()
	r.owner.work.charge(jobWork)
	w.drivers.started++
	w.drivers.busy, r.detail().total = true, w.drivers.started
	if w.replay != nil {
		w.replay.addJob(jobOf(r))
	}
	return askProblem(w.tape, askStart, func() *Problem { return args.driver.Start(jobOf(r), args.request) })
}

func endJob(r running) {
	result := r.detail().result
	r.end(&result, ReasonParentEnded)
}

func cancelJob(r running) {
	tell(r.world().tape, askCancel, func() { r.detail().operands.driver.Cancel(jobOf(r)) })
}

func describeJob(r running) string {
	if r.detail().released {
		return "the next " + EarlyUpdate.String()
	}
	return askText(r.world().tape, askWaitingFor, func() string { return driverWaitsFor(r) })
}

func driverWaitsFor(r running) (text string) {
	defer func() {
		if cause := recover(); cause != nil {
			text = fmt.Sprint("its driver, which panicked in WaitingFor: ", cause)
		}
	}()
	return r.detail().operands.driver.WaitingFor(jobOf(r))
}
