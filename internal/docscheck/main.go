// Docscheck runs or compiles the code blocks of README.md and docs/, and follows the links of
// every Markdown file. .ci/docs.sh runs it, and docs/architecture.md says what each kind of block gets.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"
)

const exceptionsPath = ".ci/docs/exceptions.txt"

// checkedReadmes are the pages outside docs/ whose blocks are checked too.
var checkedReadmes = []string{"README.md", "examples/replay/README.md"}

func main() {
	// unshare ignores these signals, so it has to be killed.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, only []string) error {
	listed, err := exec.Command("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").Output()
	if err != nil {
		return fmt.Errorf("listing the repository's files: %w", err)
	}
	files := slices.DeleteFunc(strings.Split(string(listed), "\x00"), func(file string) bool {
		info, err := os.Stat(file)
		return err != nil || info.IsDir()
	})
	return check(ctx, files, only, os.Stdout)
}

// A checker works in the root of the repository.
type checker struct {
	files      []string
	pages      map[string]*page
	exceptions []*exception
	types      *typeChecker
	log        io.Writer
	problems   []error
}

// check checks the pages that are named, or else all of them.
func check(ctx context.Context, files, only []string, log io.Writer) (err error) {
	c := &checker{files: files, pages: map[string]*page{}, types: newTypeChecker(), log: log}
	if c.exceptions, err = readExceptions(exceptionsPath); err != nil {
		return err
	}
	var all []string
	for _, file := range files {
		if path.Ext(file) == ".md" {
			if c.pages[file], err = readPage(file); err != nil {
				return err
			}
			all = append(all, file)
		}
	}
	names := only
	if len(names) == 0 {
		names = all
	}
	for _, name := range names {
		p := c.pages[name]
		if p == nil {
			return fmt.Errorf("%s is not a Markdown file of the repository", name)
		}
		c.checkLinks(p)
		if slices.Contains(checkedReadmes, name) || strings.HasPrefix(name, "docs/") {
			c.checkBlocks(ctx, p)
		}
		if ctx.Err() != nil {
			return errors.Join(append(c.problems, context.Cause(ctx))...)
		}
	}
	for _, e := range c.exceptions {
		if !e.used && (len(only) == 0 || slices.Contains(only, e.page)) {
			c.fail(exceptionsPath, e.line, "nothing in %s begins with %q; remove this line", e.page, e.start)
		}
	}
	return errors.Join(c.problems...)
}

func (c *checker) fail(file string, line int, format string, args ...any) {
	c.problems = append(c.problems, fmt.Errorf("%s:%d: %s", file, line, fmt.Sprintf(format, args...)))
}

func (c *checker) checkBlocks(ctx context.Context, p *page) {
	var steps []step
	checked, began := 0, time.Now()
	// Backwards, since a block that names a file counts as run only if a later command uses it.
	for _, b := range slices.Backward(p.blocks) {
		switch name := b.fileName(); {
		case name != "" && slices.ContainsFunc(steps, func(s step) bool { return s.uses(name) }):
			steps = slices.Insert(steps, 0, saveAs(name, b))
		case b.language == "sh" || b.language == "bash" || b.language == "console":
			steps = append(c.commands(p, b), steps...)
		case c.excepted(p, b.line, b.text) == skip:
		case c.isQuoted(b):
			checked++
		case b.language == "js":
			steps = slices.Insert(steps, 0, runInNode(b))
		default:
			checked++
			if err := c.compile(b); err != nil {
				c.fail(p.path, b.line, "%v", err)
			}
		}
	}
	if len(steps) > 0 {
		c.runSteps(ctx, p, steps)
	}
	fmt.Fprintf(c.log, "-- %s: %d commands, %d other blocks, %d links, in %.1f s\n", p.path, len(steps), checked, len(p.links), time.Since(began).Seconds())
}

func (c *checker) compile(b block) error {
	switch b.language {
	case "go":
		return c.types.check(b)
	case "json":
		return checkJSON(b.text)
	case "yaml":
		return checkTask(b.text)
	}
	if extensions := sourceExtensions[b.language]; extensions != nil {
		return fmt.Errorf("no %s file has these lines; quote one that CI runs, or give a reason in %s", extensions[0], exceptionsPath)
	}
	return fmt.Errorf("a block in the language %q cannot be checked; give a reason in %s", b.language, exceptionsPath)
}
