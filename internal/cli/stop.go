package cli

import (
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/host"
	"github.com/belay-dev/belay/internal/remote"
)

func (a *app) stop() *cobra.Command {
	var reason string
	cmd := command("stop [AGENT]", "Refuse every later call of one agent or host, or of all", 0, 1, func(args []string) error {
		stopped, err := sendStop(a, remote.StopRequest{Agent: first(args), Reason: reason})
		if err != nil {
			return err
		}
		err = show(a, stopped, func(s remote.Stopped) {
			a.say("Stopped %s. Every call is refused until `belay resume`.", s.Whom)
			if s.Unrecorded != "" {
				a.say("The stop is not in the ledger yet (%s). It holds on this machine, and is recorded before any call can pass.", s.Unrecorded)
			}
			for _, e := range s.Ended {
				a.say("Ended: %s (%s, %s).", e.Agent, e.Program, processes(e.Processes))
				if !e.Complete {
					a.say("  On this system, a process that had detached from it goes on.")
				}
			}
			a.stillRunning(s.Running)
		})
		if err == nil && stopped.Early {
			return errors.New("NO RUNNING AGENT WAS STOPPED, as none has that name; `belay stop` alone stops them all, and `belay trust` lists them")
		}
		if err == nil && stopped.Unrecorded != "" && len(args) > 0 && !slices.Contains(host.Names(), args[0]) && len(stopped.Ended)+len(stopped.Running) == 0 {
			return errors.New("THE NAME COULD NOT BE CHECKED, and no running agent is known by it; `belay stop` alone stops them all")
		}
		return err
	})
	cmd.Flags().StringVar(&reason, "reason", "", "why, for the ledger")
	return a.takesAgent(cmd)
}

func (a *app) resume() *cobra.Command {
	return a.takesAgent(command("resume [AGENT]", "Lift the stops on one agent or host, or all stops", 0, 1, func(args []string) error {
		return report(a, remote.Resume, remote.Who{Agent: first(args)}, func(lifted []gate.Stop) {
			for _, stop := range lifted {
				a.say("Resumed %s.", stop.Whom)
			}
			if len(lifted) == 0 {
				a.say("Nothing was stopped.")
			}
		})
	}))
}

func (a *app) pause() *cobra.Command {
	cmd := command("pause [DURATION|off]", "Only record for a while (10m unless told), and hold nothing but stops", 0, 1, func(args []string) (err error) {
		duration := 10 * time.Minute
		if text := first(args); text == "off" || text == "0" {
			duration = 0
		} else if text != "" {
			if duration, err = parseDuration(text); err != nil {
				return err
			}
		}
		return report(a, remote.Pause, remote.PauseRequest{Seconds: duration.Seconds()}, func(p remote.Paused) {
			if duration == 0 {
				a.say("Belay is no longer paused.")
				return
			}
			a.say("Paused until %s. Calls are recorded and not held; `belay pause off` ends it sooner.", when(p.Until))
		})
	})
	cmd.Example = "  belay pause 30m"
	return cmd
}
