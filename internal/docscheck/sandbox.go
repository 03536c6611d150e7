package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

//go:embed page.sh
var pageFunctions string

// Every page runs at one path, since Go's build cache goes by it without -trimpath.
const sandboxFolder = ".tools/docs"

const pageTimeout = 5 * time.Minute

// runSteps runs a page's commands in a fresh copy of the repository. In namespaces of their
// own they can use the ports that they show, reach no real server, and leave no process behind.
func (c *checker) runSteps(ctx context.Context, p *page, steps []step) {
	folder, err := c.prepare(steps)
	if err != nil {
		c.fail(p.path, 1, "%v", err)
		return
	}
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	shell := unshare(ctx, "bash", filepath.Join(folder, "steps", "all.sh"))
	shell.Dir = filepath.Join(folder, "frametide")
	shell.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "FRAMETIDE_") })
	complaint, err := shell.CombinedOutput()
	for i, s := range steps {
		output, _ := os.ReadFile(stepFile(folder, i, "out")) // There is none if the shell never got that far.
		if _, unfinished := os.Stat(stepFile(folder, i, "ok")); unfinished != nil {
			const mostBytes = 2000
			c.fail(p.path, s.line, "%s%s%s(%v)", s.command, output[max(len(output)-mostBytes, 0):], complaint, errors.Join(err, ctx.Err()))
			return
		}
		if s.compared && !matches(s.output, string(output)) {
			c.fail(p.path, s.line, "%sprints\n%sbut the page shows\n%s", s.command, output, s.output)
		}
	}
}

func unshare(ctx context.Context, command ...string) *exec.Cmd {
	flags := []string{"--net", "--pid", "--mount-proc", "--kill-child"}
	if os.Geteuid() != 0 {
		flags = append(flags, "--map-root-user")
	}
	return exec.CommandContext(ctx, "unshare", append(flags, command...)...)
}

func stepFile(folder string, i int, extension string) string {
	return filepath.Join(folder, "steps", fmt.Sprint(i, ".", extension))
}

func (c *checker) prepare(steps []step) (folder string, err error) {
	if folder, err = filepath.Abs(sandboxFolder); err != nil {
		return "", err
	}
	if err := os.RemoveAll(folder); err != nil {
		return "", err
	}
	write := func(path string, data []byte, mode os.FileMode) {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, mode))
	}
	for _, file := range c.files {
		info, statErr := os.Stat(file)
		data, readErr := os.ReadFile(file)
		if statErr != nil || readErr != nil {
			return "", errors.Join(statErr, readErr)
		}
		write(filepath.Join(folder, "frametide", file), data, info.Mode())
	}
	script := []byte(pageFunctions)
	for i, s := range steps {
		write(stepFile(folder, i, "sh"), []byte(s.command), 0o644)
		script = fmt.Appendln(script, s.runner(), i)
	}
	write(filepath.Join(folder, "steps", "all.sh"), script, 0o644)
	return folder, err
}
