//go:build linux

package benchmarks_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// findBinary returns the program that FRAMETIDE_BIN names, so that another build can be measured,
// or else builds this one.
func findBinary(b *testing.B) string {
	if path := os.Getenv("FRAMETIDE_BIN"); path != "" {
		return path
	}
	path := filepath.Join(b.TempDir(), "frametide")
	output, err := exec.Command("go", "build", "-o", path, "github.com/frametide/frametide/cmd/frametide").CombinedOutput()
	if err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	return path
}

// served is a running `frametide serve`.
type served struct {
	*process
	httpAddress string
	system      *os.Process
	exited      chan struct{}
	// logStalled makes the reader of the server's log stop for good.
	logStalled atomic.Bool
}

var servingLine = regexp.MustCompile(`msg=serving grpc=(\S+) http=(\S+)`)

func serve(b *testing.B, binary string, flags ...string) *served {
	log, logWriter, err := os.Pipe()
	check(b, err)
	defer logWriter.Close()
	command := exec.Command(binary, append([]string{"serve", "--listen=127.0.0.1:0", "--http=127.0.0.1:0", "--assets=."}, flags...)...)
	command.Dir, command.Stderr = b.TempDir(), logWriter
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	check(b, command.Start())
	s := &served{process: &process{b: b, dir: command.Dir}, system: command.Process, exited: make(chan struct{})}
	s.used = s.askSystem
	go func() {
		_ = command.Wait() // A server whose database is away exits with 1.
		close(s.exited)
	}()
	b.Cleanup(func() {
		_ = s.system.Kill() // Usually it has exited.
		<-s.exited
		log.Close()
	})
	check(b, logWriter.Close())

	lines := bufio.NewScanner(log)
	for last := ""; s.address == ""; last = lines.Text() {
		if !lines.Scan() {
			b.Fatalf("the server did not start: %s", last)
		}
		if match := servingLine.FindStringSubmatch(lines.Text()); match != nil {
			s.address, s.httpAddress = match[1], match[2]
		}
	}
	go func() {
		for !s.logStalled.Load() && lines.Scan() {
			continue
		}
	}()
	return s
}

func (s *served) askSystem() (cpu time.Duration, peakMiB float64) {
	const schedulerClock = 2 // With a process id, it makes the id of that process's CPU clock.
	var clock unix.Timespec
	check(s.b, unix.ClockGettime(int32(^s.system.Pid<<3|schedulerClock), &clock))
	return time.Duration(clock.Nano()), s.statusMiB("VmHWM")
}

// statusMiB reads one of the sizes in the system's status of the process.
func (s *served) statusMiB(field string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.system.Pid))
	check(s.b, err)
	match := regexp.MustCompile(field + `:\s*(\d+) kB`).FindSubmatch(status)
	if match == nil {
		s.b.Fatal("the server has exited")
	}
	sizeKiB, err := strconv.ParseFloat(string(match[1]), 64)
	check(s.b, err)
	return sizeKiB / 1024
}

func (s *served) get(path string) string {
	response, err := (&http.Client{Timeout: time.Minute}).Get("http://" + s.httpAddress + path)
	check(s.b, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	check(s.b, err)
	return string(body)
}

// metric sums the series whose name and labels match a pattern.
func (s *served) metric(pattern string) (sum float64) {
	for _, match := range regexp.MustCompile(`(?m)^`+pattern+` (\S+)$`).FindAllStringSubmatch(s.get("/metrics"), -1) {
		value, err := strconv.ParseFloat(strings.TrimSpace(match[1]), 64)
		check(s.b, err)
		sum += value
	}
	return sum
}

// liveMiB is the heap just after a collection, which asking for this profile causes.
func (s *served) liveMiB() float64 {
	s.get("/debug/pprof/heap?gc=1")
	return s.metric("go_memstats_heap_alloc_bytes") / (1 << 20)
}

// timeToRest is how long the server goes on using over a tenth of a processor, up to a bound.
func (s *served) timeToRest(bound time.Duration) time.Duration {
	const window = 200 * time.Millisecond
	began := time.Now()
	for {
		busyFor := time.Since(began)
		if busyFor >= bound || s.cpuOf(func() { time.Sleep(window) }) < window/10 {
			return busyFor
		}
	}
}

// timeToExit is how long the server takes to obey SIGTERM, up to a bound.
func (s *served) timeToExit(bound time.Duration) time.Duration {
	began := time.Now()
	check(s.b, s.system.Signal(syscall.SIGTERM))
	select {
	case <-s.exited:
	case <-time.After(bound):
	}
	return time.Since(began)
}
