package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"

	"github.com/belay-dev/belay/internal/door/ancestry"
	"github.com/belay-dev/belay/internal/host"
	"github.com/belay-dev/belay/internal/remote"
	"github.com/belay-dev/belay/internal/wire"
)

// A hostChange is what setup did to one host, or why it could not.
type hostChange struct {
	Host string `json:"host"`
	host.Change
	Error string `json:"error,omitempty"`
	title string
}

func (a *app) setup() *cobra.Command {
	var remove, observe bool
	cmd := command("setup [HOST...]", "Put Belay's hooks into the hosts on this machine", 0, -1, func(names []string) error {
		if remove && observe {
			return usagef("--remove and --observe do not go together")
		}
		hosts, err := namedHosts(names)
		if err != nil {
			return err
		}
		if remove {
			return a.removeFrom(hosts)
		}
		return a.install(hosts, observe)
	})
	cmd.Long = cmd.Short + ".\nA host is one of " + strings.Join(host.Names(), ", ") + "; without one, all that are found are set up."
	cmd.ValidArgsFunction = cobra.FixedCompletions(host.Names(), cobra.ShellCompDirectiveNoFileComp)
	cmd.Flags().BoolVar(&remove, "remove", false, "take the hooks out again")
	cmd.Flags().BoolVar(&observe, "observe", false, "only record what Belay would have done, until the next plain setup")
	return cmd
}

func namedHosts(names []string) (hosts []host.Host, err error) {
	for _, name := range names {
		h, err := host.Named(name)
		if err != nil {
			return nil, usageError{err}
		}
		hosts = append(hosts, h)
	}
	return hosts, nil
}

// machine describes this computer. The error says why belay-hook cannot be
// found, which matters only when it is to be installed.
func (a *app) machine() (host.Machine, error) {
	dir, _ := os.Getwd() // without one, no project's settings are looked at
	hook, err := wire.Beside("belay-hook", os.Getenv("PATH"))
	return host.Machine{Env: os.Environ(), Dir: dir, Hook: hook, State: a.places.State}, err
}

func (a *app) install(hosts []host.Host, observe bool) error {
	m, err := a.machine()
	if err != nil {
		return err
	}
	if len(hosts) == 0 {
		if hosts = host.Found(m); len(hosts) == 0 {
			return errors.New("found no host on this machine; name one to set it up all the same: " + strings.Join(host.Names(), ", "))
		}
	}
	// This comes first: the daemon refuses it to an agent, and hooks without a
	// working daemon would refuse every call.
	if _, err := call(a, remote.Observe, remote.Switch{On: observe}); err != nil {
		return err
	}
	closing := "Restart any host that is running. `belay doctor` proves that the hooks work."
	if observe {
		closing = "Belay only observes: it records what it would have done, until you run `belay setup`.\n" + closing
	}
	change := func(h host.Host) (host.Change, error) { return h.Setup(a.ctx, m) }
	return a.changeHosts(hosts, change, "hooks installed in", "hooks already in", closing)
}

// ownerOnly fails inside a guarded agent. It does without the daemon.
func (a *app) ownerOnly(deed string) error {
	if guarded, err := ancestry.Open(a.places.State); err == nil {
		if outer, inside, _ := guarded.Inside(os.Getpid()); inside {
			return fmt.Errorf("only the owner may %s, and this runs inside %s; run it in your own terminal", deed, outer.Program)
		}
	}
	return nil
}

// removeFrom is the way out of a broken Belay, so it does without the daemon.
func (a *app) removeFrom(hosts []host.Host) error {
	if err := a.ownerOnly("remove Belay"); err != nil {
		return err
	}
	m, _ := a.machine()
	if len(hosts) == 0 {
		hosts = host.Found(m)
	}
	change := func(h host.Host) (host.Change, error) { return h.Remove(a.ctx, m) }
	return a.changeHosts(hosts, change, "hooks removed from", "no hooks of Belay's in", leftBehind(a.places.State))
}

// leftBehind says what removal keeps, and how to delete it.
func leftBehind(state string) string {
	snapshots := filepath.Join(state, "snapshots")
	quoted, err := syntax.Quote(snapshots, syntax.LangPOSIX)
	if err != nil {
		quoted = strconv.Quote(snapshots)
	}
	return "The ledger is kept, in " + state + ".\n" +
		"So are the snapshots that `belay undo` uses. They hold copies of your files, including secrets such as .env.\n" +
		"To delete them, once no host is guarded:\n  belay shutdown && rm -rf " + quoted
}

// changeHosts changes each host that it can, and reports on them all.
func (a *app) changeHosts(hosts []host.Host, change func(host.Host) (host.Change, error), changed, unchanged, closing string) error {
	changes, failed := []hostChange{}, false
	for _, h := range hosts {
		c, err := change(h)
		done := hostChange{Host: h.Name, Change: c, title: h.Title}
		if err != nil {
			done.Error, failed = err.Error(), true
		}
		changes = append(changes, done)
	}
	err := show(a, changes, func(changes []hostChange) {
		for _, c := range changes {
			switch {
			case c.Error != "":
				fmt.Fprintln(a.errOut, line("belay: %s: %s", c.title, c.Error))
			case c.Changed:
				a.say("%s: %s %s.", c.title, changed, c.File)
			default:
				a.say("%s: %s %s.", c.title, unchanged, c.File)
			}
			if c.Note != "" {
				a.say("  %s", c.Note)
			}
			if c.Todo != "" {
				a.say("  Not guarded yet: %s", c.Todo)
			}
		}
		if !failed {
			a.block("", closing)
		}
	})
	if err == nil && failed {
		return errFailed
	}
	return err
}
