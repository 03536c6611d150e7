package banktest

import (
	"context"
	"fmt"
	"strings"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// Audit waits for the jobs of the bank's world to end, and checks that nothing confirmed is lost, and that each
// purchase has happened whole and once, or not at all. Nobody may be trading.
func (b *Bank) Audit(address string) {
	b.t.Helper()
	b.AuditCopy(address, b.world, b.Confirmed())
}

// Promises are the trades that had been confirmed at some moment.
type Promises struct {
	purchases []int
	transfers [clients]float64
}

// Confirmed returns the promises so far.
func (b *Bank) Confirmed() Promises {
	b.mu.Lock()
	defer b.mu.Unlock()
	p := Promises{transfers: b.transfers}
	for n := range b.purchases {
		p.purchases = append(p.purchases, n)
	}
	return p
}

// AuditCopy is Audit for a copy of the world that was made after some promises.
func (b *Bank) AuditCopy(address, world string, promised Promises) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.t.Context(), patience)
	defer cancel()
	conn := Dial(b.t, address)
	run := func(task string) *pb.Completion {
		b.t.Helper()
		response, err := Run(ctx, conn, world, "%s", task)
		if c := response.GetCompletion(); err != nil || c.GetOutcome() != pb.Outcome_OUTCOME_SUCCEEDED || c.GetReport().GetTruncated() {
			b.t.Fatalf("%.100s gave %.300v, with %v", task, c, err)
		}
		return response.GetCompletion()
	}
	run(`wait_until {variable: "bank/jobs" negate: true}`)
	variables := map[string]float64{}
	for _, v := range run(`inspect {variable_prefix: "bank/"}`).GetReport().GetVariables() {
		variables[strings.TrimPrefix(v.GetName(), "bank/")] = v.GetValue().GetNumber()
	}
	var reads strings.Builder
	for n := range b.tried {
		fmt.Fprintf(&reads, "tasks {get_cube %s} tasks {get_cube %s} ", cubeOf(n, 0), cubeOf(n, 1))
	}
	cubes := run("when_all {" + reads.String() + "}").GetResults()

	spent := 0.0
	for n := range b.tried {
		parts := [...]float64{
			variables[fmt.Sprint("receipt/", n)], cubes[2*n].GetValue().GetNumber(),
			variables[fmt.Sprint("began/", n)], cubes[2*n+1].GetValue().GetNumber(), variables[fmt.Sprint("delivered/", n)],
		}
		if parts != [len(parts)]float64{} && parts != [...]float64{1, 1, 1, 1, 1} {
			b.t.Errorf("the receipt, cube, job, job's cube and delivery of purchase %d are %v", n, parts)
		}
		spent += parts[0]
	}
	for _, n := range promised.purchases {
		if variables[fmt.Sprint("receipt/", n)] == 0 {
			b.t.Errorf("purchase %d was confirmed, and is lost", n)
		}
	}
	for client, confirmed := range promised.transfers {
		count := variables[fmt.Sprint("purse/", client)]
		if count < confirmed {
			b.t.Errorf("client %d had %v transfers confirmed, and has %v", client, confirmed, count)
		}
		spent += count
	}
	if variables["gold"] != -spent {
		b.t.Errorf("%v coins were spent, and the bank has %v", spent, variables["gold"])
	}
}
