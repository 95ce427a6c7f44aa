package supervise

import (
	"cmp"
	"errors"
	"runtime"
	"slices"
	"sync"
	"syscall"

	"github.com/belay-dev/belay/internal/door/ancestry"
	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/process"
	"github.com/belay-dev/belay/internal/remote"
	"github.com/belay-dev/belay/internal/state/stops"
)

// EndTree ends all that runs under a supervisor. It spares the daemon, whose
// parent is the supervisor if that had to start it.
func EndTree(supervisor ancestry.Host, daemon int) (ended int, left []process.Process, err error) {
	defer supervisor.Signal(syscall.SIGCONT)
	return process.EndBelow(supervisor.ID, daemon)
}

// EndHalted ends, all at once, the supervised agents whose state says so. It returns
// them, and their processes that would not end.
func EndHalted(hosts []ancestry.Host, daemon int, stateOf func(supervisor ancestry.Host) (gate.State, error)) (ended []remote.Ended, running []remote.Running, failed error) {
	ended, running = []remote.Ended{}, []remote.Running{}
	var (
		trees sync.WaitGroup
		mu    sync.Mutex
	)
	for _, host := range hosts {
		if !host.Supervises() {
			continue
		}
		trees.Go(func() {
			var (
				count int
				left  []process.Process
			)
			state, err := stateOf(host)
			if state.Ends {
				count, left, err = EndTree(host, daemon)
			}
			mu.Lock()
			defer mu.Unlock()
			if failed = errors.Join(failed, err); count > 0 {
				ended = append(ended, remote.Ended{Agent: state.Agent, Program: host.Program, Processes: count, Complete: runtime.GOOS == "linux"})
			}
			for _, p := range left {
				running = append(running, remote.Running{PID: p.PID, Program: p.Name, Agent: state.Agent, Halted: true, Supervised: true})
			}
		})
	}
	trees.Wait()
	return ended, running, failed
}

// EndUnrecorded is [EndHalted] for a stop that is not in the database. It goes by
// the names that the hosts had, and also lists those that it holds but cannot end.
func EndUnrecorded(hosts []ancestry.Host, daemon int, stop stops.Request) (ended []remote.Ended, running []remote.Running, err error) {
	covered := slices.DeleteFunc(slices.Clone(hosts), func(h ancestry.Host) bool { return !stop.Covers(h.Caller, h.Agent) })
	nameOf := func(h ancestry.Host) string { return cmp.Or(h.Agent, h.Caller.Agent, h.Caller.Host) }
	ended, running, err = EndHalted(hosts, daemon, func(supervisor ancestry.Host) (gate.State, error) {
		ends := slices.ContainsFunc(covered, func(h ancestry.Host) bool { return h.ID == supervisor.ID || h.Supervisor == supervisor.ID })
		return gate.State{Agent: nameOf(supervisor), Ends: ends}, nil
	})
	for _, h := range covered {
		if !h.Supervises() && h.Alive() {
			running = append(running, remote.Running{PID: h.PID, Program: h.Program, Agent: nameOf(h), Halted: true})
		}
	}
	return ended, running, err
}
