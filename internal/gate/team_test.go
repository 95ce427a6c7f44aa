package gate_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/config"
	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/state/stops"
	"github.com/belay-dev/belay/internal/state/store"
	"github.com/belay-dev/belay/internal/testenv"
	"github.com/belay-dev/belay/internal/testenv/postgres"
)

func newMember(t *testing.T, url string) *rig {
	c := config.Default()
	c.Store.URL = url
	return newRigWith(t, c)
}

// An event that took the team's lock would wait for the other daemon, and fail.
func TestOrdinaryEventsHoldUpNoOtherAgent(t *testing.T) {
	t.Parallel()
	url := postgres.New(t)
	r, other := newMember(t, url), newMember(t, url)
	testenv.Write(t, r.caller.Dir, map[string]string{"draft.txt": "text"})
	r.want(action.Pass, "ls")

	inside, done, released := make(chan bool, 1), make(chan bool), make(chan error)
	go func() {
		released <- other.Store().UpdateIn(&store.Session{ID: "s", Agent: "other"}, func(tx *store.Tx) error {
			for inside <- true; ; tx.Agents() { // an idle writer would lose its locks
				select {
				case <-done:
					return nil
				case <-time.After(20 * time.Millisecond):
				}
			}
		})
	}()
	<-inside
	r.caller.Session = "a new one"
	r.must(r.Begin(t.Context(), &r.caller, false))
	r.must(r.Prompt(t.Context(), &action.Prompt{Caller: r.caller, Text: "Tidy up."}))
	for _, command := range []string{"git status", "rm draft.txt", "go test ./..."} {
		r.want(action.Pass, command)
		r.must(r.Report(t.Context(), &action.Result{Call: *r.call(command), Output: "ok"}))
	}
	r.want(action.Ask, "npm publish")
	if verdict := r.want(action.Deny, "rm -rf ~"); verdict.ID == "" {
		t.Error(verdict.Explain())
	}
	r.caller.Session = "a third"
	reserved, verdict := r.Reserve(&gate.ModelRequest{Caller: r.caller, Credential: &gate.Credential{}, Offers: []gate.Offer{{Tier: action.Local}}})
	if reserved == nil {
		t.Fatal(verdict.Explain())
	}
	r.Settle(reserved, action.Succeeded, action.Usage{})
	r.must(r.EndTurn(t.Context(), &r.caller, "Done."))
	close(done)
	r.must(nil, <-released)
}

func TestManyFilesCostFewRoundTrips(t *testing.T) {
	t.Parallel()
	wire := postgres.NewWire(t, postgres.New(t))
	r, files, command := newMember(t, wire.URL), map[string]string{}, "touch"
	for i := range 200 {
		name := fmt.Sprintf("made-%d.txt", i)
		files[name], command = "text", command+" "+name
	}
	r.want(action.Pass, command)
	testenv.Write(t, r.caller.Dir, files)
	wire.Trips.Store(0)
	r.must(r.Report(t.Context(), &action.Result{Call: *r.call(command)}))
	r.want(action.Pass, "rm made-*")
	if trips := wire.Trips.Load(); trips > 100 {
		t.Errorf("%d round trips", trips)
	}
}

func TestWatchOutlastsAnOutage(t *testing.T) {
	t.Parallel()
	url := postgres.New(t)
	wire := postgres.NewWire(t, url)
	r, other := newMember(t, wire.URL), newMember(t, url)
	r.want(action.Pass, "ls")
	wire.Set(postgres.Down)
	r.want(action.Deny, "ls")
	halted := make(chan bool)
	go func() {
		state, err := r.Watch(t.Context(), &r.caller, time.Time{})
		halted <- err == nil && state.Halt != nil
	}()
	other.must(other.Stop(stops.Request{}))
	wire.Set(postgres.Sound)
	if !<-halted {
		t.Error("the watch missed the stop")
	}
}
