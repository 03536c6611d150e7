//go:build unix

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/prototext"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// roleVariable makes the test binary act as another program, so that tests can signal a
// real process.
const roleVariable = "TEST_PROCESS_ROLE"

func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "frametide":
		main()
	case "holder":
		fmt.Fprintln(os.Stderr, holdForGood(os.Args[1]))
	default:
		m.Run()
	}
}

func holdForGood(address string) error {
	stream, err := openSession(context.Background(), address, `tasks {hold {variable: "here" value {flag: true}}} tasks {delay {seconds: 3600}}`)
	for err == nil {
		_, err = stream.Recv()
	}
	return err
}

// openSession sends a first request. The connection lasts as long as ctx.
func openSession(ctx context.Context, address, request string) (pb.KernelService_SessionClient, error) {
	var first pb.SessionRequest
	if err := prototext.Unmarshal([]byte(request), &first); err != nil {
		return nil, err
	}
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { conn.Close() })
	stream, err := pb.NewKernelServiceClient(conn).Session(ctx)
	if err != nil {
		return nil, err
	}
	return stream, stream.Send(&first)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// patiently bounds a wait, so that a broken test fails instead of hanging.
func patiently(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

// process is the test binary in a role and a folder of its own. It ends with the test.
func process(t testing.TB, role string, environment []string, args ...string) *exec.Cmd {
	binary, err := os.Executable()
	check(t, err)
	command := exec.CommandContext(patiently(t), binary, args...)
	command.Dir = t.TempDir()
	inherited := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "FRAMETIDE_") })
	command.Env = slices.Concat(inherited, []string{
		roleVariable + "=" + role, "FRAMETIDE_LISTEN=127.0.0.1:0", "FRAMETIDE_HTTP=127.0.0.1:0", "GORACE=atexit_sleep_ms=0",
	}, environment)
	t.Cleanup(func() { _ = command.Wait() }) // A test that cares how it ended has waited already.
	return command
}

type servingProcess struct {
	*exec.Cmd
	grpc, http string
	log        *bufio.Reader
	logPipe    io.Closer
}

func startServe(t testing.TB, environment []string, flags ...string) servingProcess {
	t.Helper()
	return awaitServing(t, process(t, "frametide", environment, append([]string{"serve"}, flags...)...))
}

// awaitServing starts a serve command, and reads its addresses from its log.
func awaitServing(t testing.TB, command *exec.Cmd) servingProcess {
	t.Helper()
	stderr, err := command.StderrPipe()
	check(t, err)
	check(t, command.Start())
	log := bufio.NewReader(stderr)
	line, err := log.ReadString('\n')
	for strings.Contains(line, "a saved world is refused") || strings.Contains(line, "msg=recording") {
		line, err = log.ReadString('\n')
	}
	found := regexp.MustCompile(`msg=serving grpc=(127\.0\.0\.1:[1-9]\d*)(?: http=(127\.0\.0\.1:[1-9]\d*))?\n`).FindStringSubmatch(line)
	if found == nil {
		t.Fatalf("the log begins with %q, %v", line, err)
	}
	return servingProcess{command, found[1], found[2], log, stderr}
}

func (p servingProcess) session(t *testing.T, request string) (pb.KernelService_SessionClient, *pb.Welcome) {
	t.Helper()
	stream, err := openSession(patiently(t), p.grpc, request)
	check(t, err)
	response, err := stream.Recv()
	check(t, err)
	return stream, response.GetWelcome()
}

func nextCompletion(t *testing.T, stream pb.KernelService_SessionClient) *pb.Completion {
	t.Helper()
	response, err := stream.Recv()
	check(t, err)
	return response.GetEvents()[0].GetCompletion()
}

func TestAKilledClientLosesItsTasks(t *testing.T) {
	server := startServe(t, nil)
	holder := process(t, "holder", nil, server.grpc)
	check(t, holder.Start())

	const inspectWhen = `tasks {sequence {tasks {wait_until {variable: "here" negate: %v}} tasks {inspect {}}}}`
	before, _ := server.session(t, fmt.Sprintf(inspectWhen, false))
	// The watcher's own sequence is the third.
	if report := nextCompletion(t, before).GetReport(); report.GetLiveTasks() != 3 || report.GetOwnerCount() != 2 {
		t.Fatalf("before the kill the report is {%v}", report)
	}
	check(t, holder.Process.Signal(syscall.SIGKILL))
	after, _ := server.session(t, fmt.Sprintf(inspectWhen, true))
	if report := nextCompletion(t, after).GetReport(); report.GetLiveTasks() != 1 || report.GetOwnerCount() != 2 {
		t.Errorf("after the kill the report is {%v}", report)
	}
}

func TestASignalStopsTheServerCleanly(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT} {
		t.Run(signal.String(), func(t *testing.T) {
			server := startServe(t, nil)
			stream, _ := server.session(t, `tasks {id: 1 promise {}} tasks {done {}}`)
			nextCompletion(t, stream)
			check(t, server.Process.Signal(signal))
			if c := nextCompletion(t, stream); c.GetId() != 1 || c.GetReason() != pb.Reason_REASON_WORLD_CLOSED {
				t.Errorf("got {%v}", c)
			}
			if _, err := stream.Recv(); status.Code(err) != codes.Unavailable || !strings.Contains(err.Error(), "shutting down") {
				t.Errorf("the stream ended with %v", err)
			}
			log, err := io.ReadAll(server.log)
			if err = errors.Join(err, server.Wait()); err != nil || !strings.Contains(string(log), "msg=stopped") {
				t.Errorf("the server ended with %v and the log\n%s", err, log)
			}
		})
	}
}

func TestTheServerStopsCleanlyWhenItsParentsPipesClose(t *testing.T) {
	command := process(t, "frametide", nil, "serve", "--exit-with-stdin")
	stdin, err := command.StdinPipe()
	check(t, err)
	server := awaitServing(t, command)
	_, err = io.WriteString(stdin, "input is not its end\n")
	check(t, err)
	stream, _ := server.session(t, `tasks {id: 1 promise {}} tasks {done {}}`)
	nextCompletion(t, stream)
	check(t, errors.Join(server.logPipe.Close(), stdin.Close()))
	if c := nextCompletion(t, stream); c.GetId() != 1 || c.GetReason() != pb.Reason_REASON_WORLD_CLOSED {
		t.Errorf("got {%v}", c)
	}
	check(t, server.Wait())
}

func TestServeSavesTheDefaultWorldAndAnswersHTTP(t *testing.T) {
	server := startServe(t, nil)
	if _, welcome := server.session(t, ""); !welcome.GetConfig().GetPersistent() {
		t.Errorf("the welcome is {%v}", welcome)
	}
	_, err := os.Stat(filepath.Join(server.Dir, "frametide-data"))
	check(t, err)
	response, err := http.Get("http://" + server.http + "/healthz")
	check(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		t.Errorf("/healthz is %s", response.Status)
	}
}

func TestFlagsOutrankTheEnvironment(t *testing.T) {
	server := startServe(t, []string{"FRAMETIDE_MAX_WORLDS=5", "FRAMETIDE_MAX_SESSIONS=6"}, "--max-sessions=7", "--http=", "--data=")
	_, welcome := server.session(t, "")
	if limits := welcome.GetLimits(); limits["max-worlds"] != 5 || limits["max-sessions"] != 7 || welcome.GetConfig().GetPersistent() || server.http != "" {
		t.Errorf("HTTP is at %q, and the welcome is {%v}", server.http, welcome)
	}
}

func TestServeSaysWhyItCannotStart(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer taken.Close()
	data := t.TempDir()
	startServe(t, nil, "--data", data)

	for variable, want := range map[string]string{
		"FRAMETIDE_LISTEN=" + taken.Addr().String():       "address already in use; give --listen",
		"FRAMETIDE_HTTP=" + taken.Addr().String():         "address already in use; give --http",
		"FRAMETIDE_DATA=" + data:                          "in use by another server",
		"FRAMETIDE_GENERATOR=islands":                     "it must be NAME=HOST:PORT",
		"FRAMETIDE_GENERATOR=a=127.0.0.1:1,a=127.0.0.1:2": `names "a" twice`,
		"FRAMETIDE_MAX_WORLDS=many":                       "FRAMETIDE_MAX_WORLDS: invalid argument",
		"FRAMETIDE_MAX_WORLDS=0":                          "max-worlds is 0; it must be from 1",
	} {
		command := process(t, "frametide", []string{variable}, "serve")
		output, err := command.CombinedOutput()
		if command.ProcessState.ExitCode() != 1 || !strings.Contains(string(output), want) {
			t.Errorf("%s gave %v and %q, want %q", variable, err, output, want)
		}
	}
}

func TestGrpcurlRunsATreeWithALoad(t *testing.T) {
	grpcurl, err := exec.LookPath("grpcurl")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("grpcurl is not on the PATH")
	}
	check(t, err)
	const request = `{"tasks":[{"id":1,"whenAll":{"tasks":[{"delay":"0.2s"},
		{"whenAny":{"tasks":[{"delay":"60s"},{"nextFrame":{}}]}},{"id":2,"loadChunks":{"radius":2}}]}}]}`
	output, err := exec.CommandContext(patiently(t), grpcurl, "-plaintext", "-d", request,
		startServe(t, nil).grpc, "frametide.v1.KernelService/Session").CombinedOutput()
	ended := regexp.MustCompile(`"completion": \{\s*"id": "1",\s*"outcome": "OUTCOME_SUCCEEDED"`).Match(output)
	if chunks := strings.Count(string(output), `"chunk":`); err != nil || chunks != 125 || !ended {
		t.Errorf("got %v after %d chunks; the output ends with\n%s", err, chunks, output[max(len(output)-2000, 0):])
	}
}
