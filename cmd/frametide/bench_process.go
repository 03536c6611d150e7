package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/frametide/frametide/server"
)

// withServerProcess runs `frametide serve` on loopback for as long as it is used. In a process of
// its own, its CPU time and memory are told apart from its clients'. Each limit in room is raised
// to that value, if its default is less.
func withServerProcess(ctx context.Context, room map[string]uint64, use func(own *connection, httpAddress string) error) (err error) {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	data, err := os.MkdirTemp("", "frametide-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(data)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	command := exec.CommandContext(ctx, self, "serve", "--listen=127.0.0.1:0", "--http=127.0.0.1:0", "--data="+data, "--exit-with-stdin")
	for _, limit := range server.Limits() {
		if room[limit.Name] > limit.Default {
			command.Args = append(command.Args, fmt.Sprintf("--%s=%d", limit.Name, room[limit.Name]))
		}
	}
	command.Env = environmentForServer()
	input, err := command.StdinPipe()
	if err != nil {
		return err
	}
	command.Cancel, command.WaitDelay = input.Close, 15*time.Second
	log, err := command.StderrPipe()
	if err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return err
	}
	defer func() {
		stop()
		if exit, failed := errors.AsType[*exec.ExitError](command.Wait()); failed && err == nil {
			err = fmt.Errorf("the server failed: %w", exit)
		}
	}()
	address, httpAddress, err := awaitAddresses(log)
	if err != nil {
		return err
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	return use(&connection{address: address}, httpAddress)
}

// environmentForServer keeps the variables that set limits. It drops those of serve's other flags,
// which could give the server tokens, or make it join a real cluster.
func environmentForServer() []string {
	environment := os.Environ()
	newServeCommand().Flags().VisitAll(func(flag *pflag.Flag) {
		if !slices.ContainsFunc(server.Limits(), func(limit server.Limit) bool { return limit.Name == flag.Name }) {
			environment = slices.DeleteFunc(environment, func(entry string) bool { return strings.HasPrefix(entry, variableOf(flag.Name)+"=") })
		}
	})
	return environment
}

var addressesLine = regexp.MustCompile(`msg=serving grpc=(\S+) http=(\S+)`)

func awaitAddresses(log io.Reader) (address, httpAddress string, _ error) {
	var last string
	for lines := bufio.NewScanner(log); lines.Scan(); {
		last = lines.Text()
		if match := addressesLine.FindStringSubmatch(last); match != nil {
			return match[1], match[2], nil
		}
	}
	return "", "", fmt.Errorf("the server did not start: %s", strings.TrimPrefix(last, "frametide: "))
}
