// Command cutproxy runs the package of that name for tests in other languages. It prints the address that
// it listens on, and then takes commands, one a line, until its input ends:
//
//	cut               close the open connections
//	swallow           make the open connections deliver nothing more
//	refuse, accept    close new connections at once, or stop doing so
//	calm              make no more cuts at random bytes
//	latency DURATION  delay each direction
//	target HOST:PORT  send new connections there
//	stats             do nothing
//
// It answers each with a line of JSON that has its counts, once the command has taken effect.
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/frametide/frametide/internal/cutproxy"
)

func main() {
	var faults cutproxy.Faults
	target := flag.String("target", "", "`HOST:PORT` of the server")
	flag.Uint64Var(&faults.Seed, "seed", 0, "decides where connections are cut")
	flag.IntVar(&faults.MinBytes, "min-bytes", 0, "least bytes in one direction before a cut")
	flag.IntVar(&faults.MaxBytes, "max-bytes", 0, "most bytes in one direction before a cut, or 0 for no cuts")
	flag.BoolVar(&faults.OnlyUp, "only-up", false, "cut only in what the client sends")
	flag.BoolVar(&faults.OnlyDown, "only-down", false, "cut only in what the server sends")
	flag.Float64Var(&faults.Silent, "silent", 0, "share of the cuts that swallow instead of closing, from 0 to 1")
	flag.DurationVar(&faults.Latency, "latency", 0, "delay in each direction")
	flag.Parse()
	if err := run(*target, faults); err != nil {
		fmt.Fprintln(os.Stderr, "cutproxy:", err)
		os.Exit(1)
	}
}

func run(target string, faults cutproxy.Faults) error {
	if target == "" {
		return errors.New("give -target HOST:PORT")
	}
	proxy, err := cutproxy.Listen(target, faults)
	if err != nil {
		return err
	}
	defer proxy.Close()
	fmt.Println(proxy.Addr())
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		if err := obey(proxy, &faults, strings.TrimSpace(lines.Text())); err != nil {
			return err
		}
		if err := json.NewEncoder(os.Stdout).Encode(proxy.Stats()); err != nil {
			return err
		}
	}
	return lines.Err()
}

func obey(proxy *cutproxy.Proxy, faults *cutproxy.Faults, line string) (err error) {
	switch command, argument, _ := strings.Cut(line, " "); command {
	case "cut":
		proxy.Cut()
	case "swallow":
		proxy.Swallow()
	case "refuse", "accept":
		proxy.Refuse(command == "refuse")
	case "calm":
		faults.MaxBytes = 0
	case "latency":
		faults.Latency, err = time.ParseDuration(argument)
	case "target":
		proxy.SetTarget(argument)
	case "stats":
	default:
		err = fmt.Errorf("there is no command %q", command)
	}
	proxy.SetFaults(*faults)
	return err
}
