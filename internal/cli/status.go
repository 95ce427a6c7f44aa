package cli

import (
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/remote"
)

func (a *app) status() *cobra.Command {
	var (
		check bool
		since moment
	)
	cmd := command("status", "Show what Belay is doing, and what it held since you last looked", 0, 0, func([]string) error {
		if check && since.IsZero() {
			since.Time = time.Now().Add(-24 * time.Hour)
		}
		s, err := call(a, remote.Status, remote.StatusQuery{Since: since.Time})
		if err != nil {
			return err
		}
		err = show(a, s, func(s remote.StatusReport) {
			a.standing(s)
			a.digest(s.Digest, since.Time)
		})
		if err == nil && s.Trouble != "" {
			return errors.New(s.Trouble)
		}
		if err == nil && check && s.Digest.Blocked > 0 {
			return errFailed
		}
		return err
	})
	cmd.Flags().BoolVar(&check, "check", false, "exit 1 if any call was blocked (in the last day, unless --since says otherwise)")
	cmd.Flags().Var(&since, "since", "sum up the calls since then, such as 2h or a date")
	return cmd
}

func (a *app) standing(s remote.StatusReport) {
	mode := s.Mode
	switch mode {
	case gate.Paused:
		mode += " until " + when(s.PausedUntil) + ": it records, and holds nothing but stops"
	case gate.Observing:
		mode += ": it records, and holds nothing but stops; `belay setup` starts enforcing"
	}
	a.say("Belay is %s.", mode)
	place := s.Daemon.State
	if s.Team {
		place = "the team's database"
	}
	a.say("Daemon: process %d, since %s. Ledger: %s in %s.", s.Daemon.PID, when(s.Daemon.Started), count(s.Ledger.Size, "token"), place)
	if s.Daemon.URL != "" {
		a.say("The HTTP API is at %s.", s.Daemon.URL)
	} else if s.Daemon.Problem != "" {
		a.say("The HTTP API has no port: %s.", s.Daemon.Problem)
	}
	if s.Daemon.Stale {
		a.say("The config or the program has changed since the daemon started; `belay shutdown` applies it.")
	}
	if len(s.Seen) == 0 {
		a.say("No agent has called yet; `belay setup` installs the hooks, and `belay doctor` checks them.")
	}
	for _, stop := range s.Stops {
		a.say("Stopped: %s, since %s; `belay resume` lifts it.", stop.Whom, when(stop.Since))
	}
	if len(s.Banned) > 0 {
		a.say("Banned: %s; see `belay unban`.", strings.Join(s.Banned, ", "))
	}
	if len(s.Quarantined) > 0 {
		a.say("Quarantined: %s; see `belay peer list`.", strings.Join(s.Quarantined, ", "))
	}
	a.stillRunning(s.Running)
	for _, item := range []struct {
		n             int
		noun, command string
	}{{len(s.Pending), "waiting call", "pending"}, {len(s.Orders), "standing order", "order list"}, {len(s.Grants), "grant", "grant list"}} {
		if item.n > 0 {
			a.say("%s; see `belay %s`.", count(item.n, item.noun), item.command)
		}
	}
}

func (a *app) stillRunning(hosts []remote.Running) {
	for _, host := range hosts {
		switch {
		case host.Halted && host.Supervised:
			a.say("Still running: %s (%s, process %d). Its calls are refused, but Belay has not ended it.", host.Agent, host.Program, host.PID)
		case host.Supervised:
			a.say("Supervising: %s (%s, process %d).", host.Agent, host.Program, host.PID)
		case host.Halted && host.Aborts:
			a.say("Still running: %s (%s, process %d). It aborts its turns, but what it has put in the background goes on.", host.Agent, host.Program, host.PID)
		case host.Halted:
			a.say("Still running: %s (%s, process %d). Its calls are refused, but what it has already started goes on.", host.Agent, host.Program, host.PID)
		default:
			a.say("Guarding: %s (%s, process %d).", host.Agent, host.Program, host.PID)
		}
	}
}

func (a *app) digest(d gate.Digest, since time.Time) {
	lead := "Since you last looked"
	if !since.IsZero() {
		lead = "Since " + when(since)
	}
	a.say("\n%s: %s, %d asked about, %d denied.", lead, count(d.Calls, "call"), d.Asked, d.Denied)
	for _, t := range d.Held {
		a.tokenLine(t)
	}
	if more := d.Asked + d.Denied - len(d.Held); more > 0 {
		a.say("And %d earlier; see `belay log --verdict ask,deny`.", more)
	}
}
