package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/judge/trust"
	"github.com/belay-dev/belay/internal/remote"
)

func (a *app) privileges(list []gate.Privilege) {
	if len(list) == 0 {
		return
	}
	rows := [][]any{{"PRIVILEGE", "HELD"}}
	for _, p := range list {
		held := "yes"
		if len(p.Lacks) > 0 {
			held = "no: " + strings.Join(p.Lacks, ", ")
		}
		rows = append(rows, []any{p.What, held})
	}
	a.say("")
	a.table(rows...)
}

func (a *app) autonomy() *cobra.Command {
	say := func(s remote.Switch) {
		if s.On {
			a.say("Autonomy is on: an agent that has earned it skips the host's prompt for what can be undone, and deploys unasked.")
		} else {
			a.say("Autonomy is off: no score skips the host's prompt, and every deploy asks.")
		}
	}
	cmd := command("autonomy [on|off]", "Let agents that have earned it skip prompts and deploy", 0, 1, func(args []string) error {
		switch word := strings.ToLower(first(args)); {
		case len(args) == 0:
			return report(a, remote.Autonomy, remote.None{}, say)
		case word == "on", word == "off":
			return report(a, remote.SetAutonomy, remote.Switch{On: word == "on"}, say)
		}
		return usagef("%q is neither on nor off", args[0])
	})
	cmd.ValidArgsFunction = cobra.FixedCompletions([]string{"on", "off"}, cobra.ShellCompDirectiveNoFileComp)
	return cmd
}

func (a *app) calibrate() *cobra.Command {
	return command("calibrate", "Propose the sovereignty that each privilege should need, and change nothing", 0, 0, func([]string) error {
		return report(a, remote.Calibrate, remote.None{}, func(proposals []gate.Proposal) {
			rows := [][]any{{"PRIVILEGE", "APPROVED", "REJECTED", "NEEDS", "PROPOSED"}}
			for _, p := range proposals {
				rows = append(rows, []any{p.Privilege, p.Approved, p.Rejected, p.Threshold, p.Proposed})
			}
			a.table(rows...)
			proposals = slices.DeleteFunc(proposals, func(p gate.Proposal) bool { return p.Proposed == p.Threshold })
			if len(proposals) == 0 {
				a.say("\nThere is nothing to change. A lower threshold takes %d approvals.", trust.MinSamples)
				return
			}
			a.say("\nTo use these, put them in %s and run `belay shutdown`:\n\n[trust.privileges]", a.places.ConfigFile())
			for _, p := range proposals {
				a.say("%s = %s", p.Privilege, p.Proposed)
			}
		})
	})
}

// withAccept gives the debt command its one subcommand that needs the daemon.
func (a *app) withAccept(debt *cobra.Command) *cobra.Command {
	debt.AddCommand(command("accept", "Forgive the debt that agents have added so far", 0, 0, func([]string) error {
		return report(a, remote.AcceptDebt, remote.None{}, func(list []gate.Forgiven) {
			if len(list) == 0 {
				a.say("No agent has added debt.")
			}
			for _, f := range list {
				a.say("Forgave %s %.0f of added debt.", f.Agent, f.Debt)
			}
		})
	}))
	return debt
}
