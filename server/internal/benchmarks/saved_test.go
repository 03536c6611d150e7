//go:build linux

package benchmarks_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/frametide/frametide/internal/servicetest"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// Four transfers in five are between two of the hot accounts.
const accounts, hotAccounts, transferSessions = 10_000, 8, 64

// onEachStore gives run the flags of a server that saves in a folder, and then of one that saves in PostgreSQL.
func onEachStore(b *testing.B, run func(b *testing.B, flags []string)) {
	b.Run("folder", func(b *testing.B) { run(b, []string{"--data=" + b.TempDir()}) })
	b.Run("postgres", func(b *testing.B) {
		run(b, []string{"--etcd=" + servicetest.StartEtcd(b, nil).Address, "--postgres=" + servicetest.StartPostgres(b, nil).NewSchema(b)})
	})
}

// saveAccounts has the default world save some accounts, and returns once they are on disk.
func (p *process) saveAccounts(count int) {
	conn, err := p.dial()
	check(p.b, err)
	defer conn.Close()
	_, err = pb.NewWorldServiceClient(conn).UpdateWorld(p.b.Context(), &pb.UpdateWorldRequest{World: "default", Saved: &pb.Saved{Variables: []string{"gold/"}}})
	check(p.b, err)
	p.submitEach(count, `tasks {forget: true set {variable: "gold/%d" value {number: 1e9}}}`)
}

// submitEach submits a task for each number below count, and waits until what they did is on disk.
func (p *process) submitEach(count int, format string) {
	const perRequest = 1000
	stream := p.connect(p.b.Context())
	for first := 0; first < count; first += perRequest {
		p.submit(stream, numbered(first, perRequest, format))
	}
	p.await(stream, `transaction {tasks {add {variable: "gold/0" amount: 1}}}`)
}

// transferRequest is encoded already, so that the machine's processors go to the server.
func transferRequest(random *rand.Rand) *emptypb.Empty {
	among := accounts
	if random.IntN(5) > 0 {
		among = hotAccounts
	}
	payer := random.IntN(among)
	from, to := fmt.Sprint("gold/", payer), fmt.Sprint("gold/", (payer+1+random.IntN(among-1))%among)
	encoded, _ := proto.Marshal(&pb.SessionRequest{Tasks: []*pb.TaskSpec{{Kind: &pb.TaskSpec_Transaction{Transaction: &pb.Transaction{Tasks: []*pb.TaskSpec{
		{Kind: &pb.TaskSpec_Check{Check: &pb.Condition{Variable: from, Test: &pb.Condition_AtLeast{AtLeast: 1}}}},
		{Kind: &pb.TaskSpec_Add{Add: &pb.AddVariable{Variable: from, Amount: -1}}},
		{Kind: &pb.TaskSpec_Add{Add: &pb.AddVariable{Variable: to, Amount: 1}}},
	}}}}}})
	raw := &emptypb.Empty{}
	raw.ProtoReflect().SetUnknown(encoded)
	return raw
}

// transferrers connects some sessions, and returns a function that has each keep some transfers in flight for a
// while. That returns how many were confirmed in a second.
func (p *process) transferrers(count int) func(inFlight int, length time.Duration) float64 {
	streams, requests := make([]session, count), make([][]*emptypb.Empty, count)
	for i := range streams {
		streams[i] = p.connect(p.b.Context())
		random := rand.New(rand.NewPCG(1, uint64(i)))
		for range 2000 {
			requests[i] = append(requests[i], transferRequest(random))
		}
	}
	return func(inFlight int, length time.Duration) float64 {
		var (
			confirmed atomic.Int64
			running   sync.WaitGroup
			began     = time.Now()
		)
		for i, stream := range streams {
			running.Go(func() { confirmed.Add(p.transfer(stream, requests[i], inFlight, began.Add(length))) })
		}
		running.Wait()
		return float64(confirmed.Load()) / time.Since(began).Seconds()
	}
}

func (p *process) transfer(stream session, requests []*emptypb.Empty, inFlight int, until time.Time) (confirmed int64) {
	for sent := int64(0); ; {
		for ; sent-confirmed < int64(inFlight) && time.Now().Before(until); sent++ {
			_ = stream.SendMsg(requests[sent%int64(len(requests))]) // Recv has the reason.
		}
		if sent == confirmed {
			return confirmed
		}
		response, err := stream.Recv()
		if err != nil {
			p.b.Error(err)
			return confirmed
		}
		for _, event := range response.GetEvents() {
			confirmed++
			if c := event.GetCompletion(); c.GetOutcome() != pb.Outcome_OUTCOME_SUCCEEDED {
				p.b.Error(c)
			}
		}
	}
}

// The same transfer for pgbench. It locks the lower account first, so that it never deadlocks.
const transferScript = `\set among CASE WHEN random(1, 5) > 1 THEN %d ELSE %d END
\set payer random(0, :among - 1)
\set payee (:payer + random(1, :among - 1)) %% :among
\set low least(:payer, :payee)
\set high greatest(:payer, :payee)
\set amount CASE WHEN :low = :payer THEN -1 ELSE 1 END
%s
UPDATE accounts SET gold = gold + :amount WHERE id = :low;
UPDATE accounts SET gold = gold - :amount WHERE id = :high;
%s
`

var pgbenchRate = regexp.MustCompile(`tps = ([\d.]+)`)

// startPgbench returns a function that runs some transfers, each between two commands, and gives its rate.
func startPgbench(b *testing.B) func(begin, end string) float64 {
	program, err := exec.LookPath("pgbench")
	if err != nil {
		b.Skip("pgbench is not on PATH")
	}
	server := servicetest.StartPostgres(b, nil)
	url := fmt.Sprintf("postgres://frametide:%s@%s/postgres", servicetest.Password, server.Address)
	_, err = servicetest.Connect(b, url).Exec(b.Context(), fmt.Sprintf(`CREATE TABLE accounts (id integer PRIMARY KEY, gold bigint NOT NULL CHECK (gold >= 0)) WITH (fillfactor = 70);
		INSERT INTO accounts SELECT generate_series(0, %d), 1e9; ANALYZE accounts`, accounts-1))
	check(b, err)
	script := filepath.Join(b.TempDir(), "transfer.sql")
	return func(begin, end string) float64 {
		check(b, os.WriteFile(script, fmt.Appendf(nil, transferScript, hotAccounts, accounts, begin, end), 0o600))
		output, err := exec.Command(program, "--no-vacuum", "--protocol=prepared", "--jobs=2", "--transactions=60",
			fmt.Sprint("--client=", transferSessions), "--file="+script, url).CombinedOutput()
		match := pgbenchRate.FindSubmatch(output)
		if err != nil || match == nil {
			b.Fatalf("pgbench: %v: %s", err, output)
		}
		rate, err := strconv.ParseFloat(string(match[1]), 64)
		check(b, err)
		return rate
	}
}

// BenchmarkDurableTransfers has each session wait for one transfer before it sends the next, as pgbench's clients
// do, and then keep eight in flight. The baseline is a transaction of four round trips, and then of one.
func BenchmarkDurableTransfers(b *testing.B) {
	binary := findBinary(b)
	onEachStore(b, func(b *testing.B, flags []string) {
		pgbench, s := startPgbench(b), serve(b, binary, flags...)
		s.saveAccounts(accounts)
		transfer := s.transferrers(transferSessions)
		var ours, pipelined, theirs, theirsPipelined float64
		var cpu time.Duration
		for b.Loop() {
			theirs += pgbench("BEGIN;", "COMMIT;")
			cpu += s.cpuOf(func() { ours += transfer(1, time.Second) })
			theirsPipelined += pgbench(`\startpipeline`, `\endpipeline`)
			pipelined += transfer(8, time.Second)
		}
		rounds := float64(b.N)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(ours/rounds, "transfers/s")
		b.ReportMetric(cpu.Seconds()*1e6/ours, "server-µs/transfer")
		b.ReportMetric(pipelined/rounds, "8-in-flight/s")
		b.ReportMetric(theirs/rounds, "pgbench/s")
		b.ReportMetric(theirsPipelined/rounds, "pgbench-one-trip/s")
		b.ReportMetric(ours/theirs, "times-pgbench")
		b.ReportMetric(ours/theirsPipelined, "times-one-trip")
	})
}

// BenchmarkLargeSavedWorld has a tenth of 200,000 saved variables and 100,000 saved spawns, and then all. It
// times one session's transfers, the gaps between frames meanwhile, and a restart up to the first answer.
func BenchmarkLargeSavedWorld(b *testing.B) {
	binary := findBinary(b)
	for _, spawns := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint("spawns=", spawns), func(b *testing.B) {
			onEachStore(b, func(b *testing.B, flags []string) {
				s := serve(b, binary, flags...)
				s.saveAccounts(2 * spawns)
				s.submitEach(spawns, `tasks {forget: true spawn {key: "craft/%[1]d" saved: true task {sequence {
					tasks {delay {seconds: 3600}} tasks {add {variable: "gold/%[1]d" amount: 1}}}}}}`)
				var (
					rate                float64
					all                 gaps
					opening, openingCPU time.Duration
				)
				for b.Loop() {
					transfer := s.transferrers(1)
					all = append(all, s.gapsDuring(func() { rate += transfer(1, time.Second) })...)
					s.timeToExit(time.Minute)
					began := time.Now()
					s = serve(b, binary, flags...)
					s.await(s.connect(b.Context()), fmt.Sprintf(`check {variable: "gold/%d"}`, 2*spawns-1))
					opening += time.Since(began)
					cpu, _ := s.used()
					openingCPU += cpu
					s.wantTasks(spawns)
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(1000*float64(b.N)/rate, "transfer-ms")
				b.ReportMetric(all.milliseconds(1), "longest-gap-ms")
				b.ReportMetric(opening.Seconds()*1000/float64(b.N), "restart-ms")
				b.ReportMetric(openingCPU.Seconds()*1000/float64(b.N), "restart-cpu-ms")
			})
		})
	}
}

// wantTasks checks that the default world has at least so many.
func (p *process) wantTasks(least int) {
	conn, err := p.dial()
	check(p.b, err)
	defer conn.Close()
	list, err := pb.NewWorldServiceClient(conn).ListWorlds(p.b.Context(), &pb.ListWorldsRequest{})
	check(p.b, err)
	if live := list.GetWorlds()[0].GetLiveTasks(); live < uint64(least) {
		p.b.Fatalf("the world has %d tasks, want at least %d", live, least)
	}
}
