package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"
)

const (
	startTimeout = time.Minute // allows for an emulator
	stopTimeout  = 3 * time.Second
)

// A child is a program that runs for as long as the demo does.
type child struct {
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
}

// command dies with the demo, however that ends. Its own process group keeps
// Ctrl-C from it, so that the demo can stop things in order.
func command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	return cmd
}

// output runs a program to its end, and returns what it printed.
func output(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s", cmd.Path, cmd.Args[1], err, &stderr)
	}
	return strings.TrimSpace(string(stdout)), nil
}

// start runs a server, with its log in dir, and returns once that log's "ready"
// line has given the URL under this key.
func start(ctx context.Context, dir, key, program string, args ...string) (c *child, url string, _ error) {
	log, err := os.Create(filepath.Join(dir, filepath.Base(program)+".log"))
	if err != nil {
		return nil, "", err
	}
	defer log.Close()
	c = &child{cmd: command(context.WithoutCancel(ctx), program, args...), log: log.Name(), exited: make(chan struct{})}
	c.cmd.Stderr = log
	if err := c.cmd.Start(); err != nil {
		return nil, "", fmt.Errorf("%w; `make build` builds it", err)
	}
	go func() {
		_ = c.cmd.Wait()
		close(c.exited)
	}()
	ready := regexp.MustCompile(` ready".* ` + key + `=(\S+)\s`)
	err = c.await(ctx, "was ready", func() bool {
		text, _ := os.ReadFile(c.log)
		if match := ready.FindSubmatch(text); match != nil {
			url = string(match[1])
		}
		return url != ""
	})
	if err != nil {
		c.stop()
		return nil, "", err
	}
	return c, url, nil
}

func (c *child) await(ctx context.Context, goal string, reached func() bool) error {
	for deadline := time.After(startTimeout); !reached(); {
		select {
		case <-time.After(20 * time.Millisecond):
		case <-c.exited:
			return c.failure("stopped before it " + goal)
		case <-deadline:
			return c.failure("ran out of time before it " + goal)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (c *child) failure(what string) error {
	text, _ := os.ReadFile(c.log)
	return fmt.Errorf("%s %s; its log ends:\n%s", c.cmd.Path, what, text[max(0, len(text)-2000):])
}

// stop returns once the child, which may be nil, has gone.
func (c *child) stop() {
	if c == nil {
		return
	}
	_ = c.cmd.Process.Signal(syscall.SIGTERM)
	defer time.AfterFunc(stopTimeout, func() { _ = c.cmd.Process.Kill() }).Stop()
	<-c.exited
}
