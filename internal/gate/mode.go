package gate

import (
	"time"

	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/store"
)

// The modes that a token's context can name. Without one, Belay enforces.
const (
	Observing  = "observing"
	Paused     = "paused"
	Unattended = "unattended"
	Probing    = "probe"
)

func (v *visit) mode() string {
	if v.caller != nil && v.caller.Probe {
		return Probing
	}
	mode := ""
	if v.gate.config.Unattended {
		mode = Unattended
	}
	for _, d := range only(store.Observe, v.directives) {
		if d.Until.IsZero() {
			return Observing
		}
		mode = Paused
	}
	return mode
}

// observing reports that Belay only records what it would have done. A stop
// holds all the same.
func (v *visit) observing() bool {
	mode := v.mode()
	return mode == Observing || mode == Paused
}

// Observe turns observing on or off.
func (g *Gate) Observe(on bool) error { return g.setObserve(Observing, on, time.Time{}) }

// Pause observes for a while. A duration of zero ends a pause.
func (g *Gate) Pause(duration time.Duration) (until time.Time, err error) {
	until = g.options.Now().Add(duration)
	return until, g.setObserve(Paused, duration > 0, until)
}

func (g *Gate) setObserve(mode string, on bool, until time.Time) error {
	return g.update(func(v *visit) error {
		for _, d := range only(store.Observe, v.Directives()) {
			if d.Until.IsZero() == until.IsZero() {
				v.lift(d, ledger.Config, "enforcing", "no longer "+mode)
			}
		}
		if !on {
			return nil
		}
		content := ledger.Content{Event: mode}
		if !until.IsZero() {
			content.Text = "until " + until.UTC().Format(time.RFC3339)
		}
		v.give(&store.Directive{Kind: store.Observe, Scope: store.Everyone, Until: until},
			ledger.Entry{Type: ledger.Config, Body: ledger.Body{Content: content}})
		return nil
	})
}
