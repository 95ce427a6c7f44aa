// Package supervise runs an agent so that Belay can really end it.
//
// The calling process becomes the agent's supervisor, and must do nothing else.
// All that descends from it counts as the agent, is ended by a stop, a reset or
// a ban, and does not outlast the run. On Linux that includes processes that
// detach, and the agent can be kept from writing outside given directories.
package supervise

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/host"
	"github.com/belay-dev/belay/internal/pause"
	"github.com/belay-dev/belay/internal/process"
	"github.com/belay-dev/belay/internal/remote"
	"github.com/belay-dev/belay/internal/wire"
)

const (
	// patience is how long the daemon may take over a quick request.
	patience = 20 * time.Second
	// retry is the pause before a daemon that went away is started again.
	retry = 100 * time.Millisecond
)

// A Job is an agent to run, in the current directory.
type Job struct {
	// Args is its command line.
	Args []string
	// Caller is who it is. By default that is the host that Args run, in a
	// session of its own and with this process's environment.
	Caller action.Caller
	// Stdin and Stdout, if set, are its standard input and output.
	Stdin, Stdout *os.File
	// Room names the room that it runs in, if the daemon started this process.
	// It then ends with ctx, and its host has that room's settings folder.
	Room string
	// Confine keeps it from writing outside the project, caches, temporary
	// directories, its host's settings, and Allow.
	Confine bool
	Allow   []string
	// Places is where Belay is.
	Places wire.Places
	// Say is told what the person should know before the agent starts.
	Say func(string)
}

// An Outcome is how a run ended.
type Outcome struct {
	// Status is the agent's exit status, as a shell would report it.
	Status int
	// Halt is set if Belay ended the agent, or would not start it.
	Halt *action.Finding
	// Started reports that the agent was started.
	Started bool
	// Strays counts the processes that outlasted the agent and were ended. Left
	// are those that could not be.
	Strays int
	Left   []process.Process
}

// Run runs the agent to its end.
func (j Job) Run(ctx context.Context) (out Outcome, err error) {
	self, err := process.Find(os.Getpid())
	if err != nil {
		return out, err
	}
	l, err := j.plan()
	if err != nil {
		return out, err
	}
	if err := adoptOrphans(); err != nil {
		return out, fmt.Errorf("cannot keep hold of the agent's processes: %w", err)
	}
	child, orders, err := j.startStage()
	if err != nil {
		return out, err
	}
	defer orders.Close()
	daemon := remote.Local(j.Places, j.Room == "")
	state, err := ask(ctx, daemon, remote.Supervise, remote.Supervision{Caller: j.caller(l), PID: child, Program: filepath.Base(j.Args[0]), Room: j.Room != ""})
	if err != nil || state.Ends {
		return Outcome{Halt: state.Halt}, err
	}

	terminal := saveTerminal()
	defer relaySignals(child)()
	if err := errors.Join(json.NewEncoder(orders).Encode(l), orders.Close()); err != nil {
		return out, err
	}
	halt := watch(ctx, daemon)
	if j.Room != "" {
		// What this fails to end is tried again, and reported, below.
		defer context.AfterFunc(ctx, func() { _, _, _ = process.EndBelow(self.ID, 0) })()
	}
	out.Started = true
	out.Status, err = wait(child)
	out.Halt = halt(gate.UnrecordedState(j.Places.State, j.caller(l), state.Agent))

	var endErr error
	if mayHaveStrays() {
		info, _ := ask(ctx, remote.Local(j.Places, false), remote.Daemon, remote.None{}) // with no daemon there is none to spare
		out.Strays, out.Left, endErr = process.EndBelow(self.ID, info.PID)
	}
	if out.Halt != nil {
		terminal.restore()
	}
	return out, errors.Join(err, endErr)
}

func (j Job) caller(l launch) action.Caller {
	c := j.Caller
	c.Host, c.Dir = cmp.Or(c.Host, l.Host, action.Printable(filepath.Base(j.Args[0]))), l.Dir
	return c
}

// plan works out how the agent is to be started.
func (j Job) plan() (l launch, err error) {
	if l.Program, err = exec.LookPath(j.Args[0]); err != nil {
		return l, err
	}
	if l.Dir, err = os.Getwd(); err != nil {
		return l, err
	}
	h, known := host.RunBy(j.Args)
	l.Host, l.Room, l.Relocate = h.Name, j.Room, known && j.Room != ""
	if !j.Confine {
		return l, nil
	}
	confines, caveat := confinement()
	if caveat != "" {
		j.Say(caveat)
	}
	if !confines {
		return l, nil
	}
	needed := j.Allow
	if known {
		folder, moved := h.ConfinedFolder(host.Machine{Env: os.Environ(), Dir: l.Dir, Room: j.Room})
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return l, err
		}
		if needed, l.Relocate = append([]string{folder}, needed...), moved; !moved {
			j.Say(h.Title + " may write to all of " + folder + ", its settings included")
		}
	}
	l.Writable, err = j.writable(l.Dir, needed)
	return l, err
}

func ask[In, Out any](ctx context.Context, daemon *remote.Client, route remote.Route[In, Out], in In) (Out, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return route.Call(ctx, daemon, in)
}

// watch has the daemon end the agent when it is halted. It also keeps a daemon
// running, which a confined hook could not start. The function that it returns
// stops watching, and returns the halt if there is one. It is given what is known
// without the daemon, which may be down.
func watch(ctx context.Context, daemon *remote.Client) (halt func(known gate.State) *action.Finding) {
	watching, cancel := context.WithCancel(ctx)
	var state gate.State
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for !state.Ends && watching.Err() == nil {
			var err error
			if state, err = remote.Supervised.Call(watching, daemon, remote.Wait{Wait: true}); err != nil {
				pause.For(watching, retry)
			}
		}
	})
	return func(now gate.State) *action.Finding {
		// The agent may be gone before the daemon has said why.
		if !now.Ends {
			now, _ = ask(ctx, daemon, remote.Supervised, remote.Wait{})
		}
		cancel()
		watcher.Wait()
		for _, s := range []gate.State{state, now} {
			if s.Ends {
				return s.Halt
			}
		}
		return nil
	}
}
