// Package service has the user's service manager keep the daemon running:
// systemd on Linux, launchd on macOS.
package service

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/atomicfile"
	"github.com/belay-dev/belay/internal/wire"
)

// restartDelay is how many seconds pass before an ended daemon is started again.
const restartDelay = 3

// A Service is the daemon as a service manager knows it.
type Service struct {
	// File is where its definition belongs, and Text the definition.
	File, Text string
	// The manager's commands. Halt may fail, as it does if nothing is loaded.
	halt, start, forget [][]string
}

// For returns the service that runs program, for a system as GOOS names it and
// a person with that environment.
func For(system, program string, env action.Env) (Service, error) {
	places, err := wire.Locate(env.Get)
	if err != nil {
		return Service{}, err
	}
	if !filepath.IsAbs(places.Home) {
		return Service{}, errors.New("HOME is not set to an absolute path")
	}
	args := []string{program, "serve", "--replace"}
	variables := action.Env{"PATH=" + wire.DaemonPath(env.Get)}
	for _, name := range []string{"BELAY_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"} {
		if dir := env.Get(name); filepath.IsAbs(dir) {
			variables = append(variables, name+"="+dir)
		}
	}
	for _, text := range slices.Concat(args, variables, []string{places.Home}) {
		if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
			return Service{}, fmt.Errorf("%q cannot be written in a service's definition", text)
		}
	}
	if system == "darwin" {
		return launchd(places, args, variables), nil
	}
	return systemd(env, args, variables)
}

// Install writes the definition, and starts the service afresh.
func (s Service) Install(ctx context.Context) error {
	if err := os.MkdirAll(filepath.Dir(s.File), 0o755); err != nil {
		return err
	}
	if err := atomicfile.Write(s.File, []byte(s.Text), 0o644); err != nil {
		return err
	}
	_ = run(ctx, s.halt)
	if err := run(ctx, s.start); err != nil {
		return fmt.Errorf("wrote %s, but the service did not start: %w", s.File, err)
	}
	return nil
}

// Remove stops the service and removes its definition. It reports whether there was one.
func (s Service) Remove(ctx context.Context) (found bool, err error) {
	if _, err := os.Lstat(s.File); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	halted := run(ctx, s.forget)
	if err := os.Remove(s.File); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return true, err
	}
	if halted != nil {
		return true, fmt.Errorf("removed %s, but the service may run until you log out: %w", s.File, halted)
	}
	return true, nil
}

func run(ctx context.Context, commands [][]string) error {
	for _, args := range commands {
		if said, err := exec.CommandContext(ctx, args[0], args[1:]...).CombinedOutput(); err != nil {
			return fmt.Errorf("`%s`: %w\n%s", strings.Join(args, " "), err, said)
		}
	}
	return nil
}
