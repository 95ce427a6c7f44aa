package gate

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/state/stops"
	"github.com/belay-dev/belay/internal/state/store"
)

// unwritten holds the stops that the database would not take. They are recorded
// before any other update, so no call passes in the moment after it recovers.
type unwritten struct {
	// state is the directory in which they wait as files.
	state string
	// inMemory holds those that the disk would not take either.
	inMemory atomic.Pointer[[]stops.Request]
	// mu is held while stops are recorded, and while inMemory is replaced.
	mu sync.Mutex
}

// add keeps a stop. It fails if the stop would not outlast this process.
func (u *unwritten) add(r stops.Request) error {
	err := stops.Add(u.state, r)
	if err != nil {
		u.mu.Lock()
		defer u.mu.Unlock()
		u.inMemory.Store(new(append(slices.Clip(u.memory()), r)))
	}
	return err
}

func (u *unwritten) memory() []stops.Request {
	if kept := u.inMemory.Load(); kept != nil {
		return *kept
	}
	return nil
}

// list returns all stops that wait, and the files of those that have one.
func (u *unwritten) list() (all []stops.Request, files []stops.Pending, err error) {
	all = slices.Clip(u.memory())
	files, err = stops.List(u.state)
	for _, f := range files {
		all = append(all, f.Request)
	}
	return all, files, err
}

// writeStops records the stops that are unwritten.
func (g *Gate) writeStops() error {
	u := &g.unwritten
	if all, _, err := u.list(); err != nil || len(all) == 0 {
		return err
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	all, files, err := u.list()
	if err != nil || len(all) == 0 {
		return err
	}
	err = g.store.Update(func(tx *store.Tx) error {
		for _, r := range all {
			_, _ = (&visit{Tx: tx, gate: g, now: tx.Now()}).stop(r) // a name may stand for nobody
		}
		tx.Ring(changedBell)
		return nil
	})
	if err != nil {
		return err
	}
	u.inMemory.Store(nil)
	for _, f := range files {
		err = errors.Join(err, f.Remove())
	}
	return err
}

// UnrecordedState returns a caller's state by the stops that wait in a state
// directory, which needs no database. agent is the caller's name, if it is known.
func UnrecordedState(state string, c action.Caller, agent string) State {
	files, _ := stops.List(state) // the gate refuses every call if they cannot be read
	for _, f := range files {
		if f.Covers(c, agent) {
			return stoppedState(f.Request, agent)
		}
	}
	return State{Agent: agent}
}

func stoppedState(r stops.Request, agent string) State {
	return State{Agent: agent, Ends: true, Halt: new(stoppedFinding(r.Whom()))}
}

// hold is what becomes of a stop that could not be recorded.
func (u *unwritten) hold(r stops.Request, cause error) (Stop, error) {
	stop := Stop{Whom: r.Whom(), Unrecorded: cause.Error()}
	if u.add(r) != nil {
		return stop, fmt.Errorf("the stop holds only while this daemon runs, until it can be recorded: %w", cause)
	}
	return stop, nil
}
