package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/belay-dev/belay/internal/config"
	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/host"
	"github.com/belay-dev/belay/internal/remote"
	"github.com/belay-dev/belay/internal/state/store"
)

// A diagnosis is all that doctor found.
type diagnosis struct {
	OK     bool         `json:"ok"`
	Checks []namedCheck `json:"checks"`
}

type namedCheck struct {
	// Subject is "config", "daemon", "ledger", "mode", "hosts" or a host's name.
	Subject string `json:"subject"`
	host.Check
}

func (d *diagnosis) add(subject string, status host.Status, detail, fix string) {
	d.Checks = append(d.Checks, namedCheck{subject, host.Check{Status: status, Detail: detail, Fix: fix}})
	d.OK = d.OK && status != host.Failure
}

func (a *app) doctor() *cobra.Command {
	return command("doctor", "Prove that each host's hook fires and refuses, or say why not", 0, 0, func([]string) error {
		d := &diagnosis{OK: true}
		a.checkConfig(d)
		a.checkHosts(d, a.checkDaemon(d))
		err := show(a, d, func(d *diagnosis) {
			var rows [][]any
			for _, c := range d.Checks {
				if rows = append(rows, []any{c.Status, c.Subject, c.Detail}); c.Fix != "" {
					rows = append(rows, []any{"", "", c.Fix})
				}
			}
			a.table(rows...)
		})
		if err == nil && !d.OK {
			return errFailed
		}
		return err
	})
}

func (a *app) checkConfig(d *diagnosis) {
	if _, err := config.Load(a.places.ConfigFile()); err != nil {
		d.add("config", host.Failure, err.Error(), "Correct the file, or remove it.")
		return
	}
	d.add("config", host.OK, "nothing is wrong in "+a.places.ConfigFile()+", which is optional", "")
}

// checkDaemon returns when each host last called, or nil if that cannot be known.
func (a *app) checkDaemon(d *diagnosis) (seen map[string]time.Time) {
	// With a time, this does not count as a look at the digest.
	s, err := call(a, remote.Status, remote.StatusQuery{Since: time.Now()})
	switch {
	case err != nil:
		d.add("daemon", host.Failure, err.Error(), "Until it runs, every call is refused. `belay setup --remove` takes Belay out.")
		return nil
	case s.Daemon.Stale:
		d.add("daemon", host.Warning, "the config or the program has changed since it started", "Run `belay shutdown` to apply the change.")
	default:
		d.add("daemon", host.OK, line("process %d, with its state in %s", s.Daemon.PID, s.Daemon.State), "")
	}
	a.checkLedger(d)
	switch s.Mode {
	case gate.Observing:
		d.add("mode", host.Warning, "observe mode: Belay records calls, and holds nothing but stops", "Run `belay setup` to start enforcing.")
	case gate.Paused:
		d.add("mode", host.Warning, "paused until "+when(s.PausedUntil)+": Belay records calls, and holds nothing but stops", "")
	default:
		d.add("mode", host.OK, s.Mode, "")
	}
	for _, stop := range s.Stops {
		d.add("mode", host.Warning, "a stop refuses all calls of "+stop.Whom, "Run `belay resume` to lift it.")
	}
	return s.Seen
}

func (a *app) checkLedger(d *diagnosis) {
	_, err := call(a, remote.Ready, remote.None{})
	if err == nil {
		err = a.withLedger((*store.Store).Check)
	}
	if err != nil {
		d.add("ledger", host.Failure, err.Error(), "")
		return
	}
	d.add("ledger", host.OK, "calls can be recorded, the keys are in place, and every record verifies", "")
}

func (a *app) checkHosts(d *diagnosis, seen map[string]time.Time) {
	m, _ := a.machine()
	guarded := false
	for _, h := range host.Found(m) {
		checks := h.Check(a.ctx, m)
		if len(checks) == 0 {
			d.add(h.Name, host.Warning, h.Title+" is on this machine, but not guarded", "Run `belay setup "+h.Name+"`.")
			continue
		}
		guarded = true
		for _, c := range checks {
			d.add(h.Name, c.Status, c.Detail, c.Fix)
		}
		if last, ok := seen[h.Name]; ok {
			d.add(h.Name, host.OK, h.Title+" last called at "+when(last), "")
		} else if seen != nil {
			d.add(h.Name, host.Warning, h.Title+" itself has not called yet, or not lately", "Start it afresh, send it a message, and run this again.")
		}
	}
	if !guarded {
		d.add("hosts", host.Failure, "no host has Belay's hooks", "Run `belay setup`.")
	}
}
