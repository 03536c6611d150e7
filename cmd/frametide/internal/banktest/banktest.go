// Package banktest is a workload whose cubes, saved variables and saved spawns must agree, whatever happens
// to its server, and the audit that says whether they do.
//
// A purchase is one transaction. It pays a coin, writes a receipt, places a cube and spawns a job. The job
// later counts itself, places a second cube, and delivers in a transaction. A transfer only moves a coin.
package banktest

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/encoding/prototext"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// Config is that of a world for a Bank.
func Config() *pb.WorldConfig {
	return &pb.WorldConfig{Persistent: true, Terrain: pb.TerrainKind_TERRAIN_KIND_EMPTY, FrameRate: 500, Saved: &pb.Saved{Variables: []string{"bank/"}}}
}

const (
	clients = 4
	// mostPurchases keeps the variables within one report.
	mostPurchases = 1500
	patience      = time.Minute
)

// Bank remembers what its clients have tried in a world, and what was confirmed.
type Bank struct {
	t     testing.TB
	world string

	mu        sync.Mutex
	tried     int
	purchases map[int]bool
	// transfers has each client's count of them, as last confirmed.
	transfers     [clients]float64
	confirmations int
}

// New returns the bank of a world that has Config, and nothing under bank/ or near its origin.
func New(t testing.TB, world string) *Bank {
	return &Bank{t: t, world: world, purchases: map[int]bool{}}
}

// Dial returns a connection that ends with the test.
func Dial(t testing.TB, address string) *grpc.ClientConn {
	t.Helper()
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn
}

// Run runs a task that is given in the protobuf text format.
func Run(ctx context.Context, conn *grpc.ClientConn, world, format string, args ...any) (*pb.RunResponse, error) {
	request := &pb.RunRequest{World: world, Task: &pb.TaskSpec{}}
	if err := prototext.Unmarshal(fmt.Appendf(nil, format, args...), request.GetTask()); err != nil {
		return nil, err
	}
	return pb.NewKernelServiceClient(conn).Run(ctx, request)
}

// place is the edit of a purchase's cube in some layer. It fails if it is made twice.
func place(purchase, layer int) string {
	return fmt.Sprintf(`edit {fills {min %s cube: 1 expect: 0}}`, cubeOf(purchase, layer))
}

func cubeOf(purchase, layer int) string {
	return fmt.Sprintf(`{x: %d y: %d z: %d}`, purchase%40, 16*layer, purchase/40)
}

func add(variable string, amount int) string {
	return fmt.Sprintf(`tasks {add {variable: "bank/%s" amount: %d}}`, variable, amount)
}

func purchase(n int) string {
	job := fmt.Sprintf(`sequence {tasks {delay {nanos: 20000000}} %s tasks {%s} tasks {transaction {%s %s}}}`,
		add(fmt.Sprint("began/", n), 1), place(n, 1), add(fmt.Sprint("delivered/", n), 1), add("jobs", -1))
	return fmt.Sprintf(`transaction {%s %s %s tasks {%s} tasks {spawn {key: "job/%d" saved: true task {%s}}}}`,
		add("gold", -1), add(fmt.Sprint("receipt/", n), 1), add("jobs", 1), place(n, 0), n, job)
}

// Trade keeps clients buying and transferring through some servers, whatever fails, until stop is called.
func (b *Bank) Trade(addresses ...string) (stop func()) {
	ctx, cancel := context.WithCancel(b.t.Context())
	var trading sync.WaitGroup
	for client := range clients {
		conn := Dial(b.t, addresses[client%len(addresses)])
		trading.Go(func() {
			for turn := client; ctx.Err() == nil; turn++ {
				if ok := b.trade(ctx, conn, client, turn%3 == 0); !ok {
					time.Sleep(20 * time.Millisecond)
				}
			}
		})
	}
	stop = func() { cancel(); trading.Wait() }
	b.t.Cleanup(stop)
	return stop
}

func (b *Bank) trade(ctx context.Context, conn *grpc.ClientConn, client int, buys bool) (confirmed bool) {
	b.mu.Lock()
	n, task := b.tried, fmt.Sprintf(`transaction {%s %s}`, add(fmt.Sprint("purse/", client), 1), add("gold", -1))
	if buys = buys && n < mostPurchases; buys {
		b.tried, task = n+1, purchase(n)
	}
	b.mu.Unlock()

	response, err := Run(ctx, conn, b.world, "%s", task)
	c := response.GetCompletion()
	if c.GetOutcome() == pb.Outcome_OUTCOME_FAILED && c.GetReason() != pb.Reason_REASON_STORAGE {
		b.t.Errorf("%s gave %v", task, c)
	}
	if err != nil || c.GetOutcome() != pb.Outcome_OUTCOME_SUCCEEDED {
		return false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.confirmations++
	if buys {
		b.purchases[n] = true
	} else if count := c.GetResults()[0].GetValue().GetNumber(); count <= b.transfers[client] {
		b.t.Errorf("client %d has had transfer %v confirmed, and then %v", client, b.transfers[client], count)
	} else {
		b.transfers[client] = count
	}
	return true
}

func (b *Bank) confirmed() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.confirmations
}

// Await waits until more trades have been confirmed.
func (b *Bank) Await(more int) {
	b.t.Helper()
	for goal, began := b.confirmed()+more, time.Now(); b.confirmed() < goal; time.Sleep(time.Millisecond) {
		if time.Since(began) > patience {
			b.t.Fatal("no trade is confirmed")
		}
	}
}
