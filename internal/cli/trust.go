package cli

import (
	"github.com/spf13/cobra"

	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/remote"
)

func (a *app) trust() *cobra.Command {
	return a.takesAgent(command("trust [AGENT]", "Show each agent's trust, or how one agent's came to be", 0, 1, func(args []string) error {
		if len(args) == 1 {
			return report(a, remote.Trust, remote.Who{Agent: args[0]}, a.agent)
		}
		return report(a, remote.Agents, remote.None{}, func(agents []gate.Trust) {
			if len(agents) == 0 {
				a.say("No agent has called yet; `belay setup` installs the hooks.")
				return
			}
			rows := [][]any{{"AGENT", "TRUST", "LEVEL", "RESETS", "PROJECT"}}
			for _, t := range agents {
				rows = append(rows, []any{t.Agent, t.Score, t.Level, t.Resets, t.Project})
			}
			a.table(rows...)
		})
	}))
}

func (a *app) agent(t gate.Trust) {
	a.say("%s has trust %s (%s) and sovereignty %s, with %s this week.", t.Agent, t.Score, t.Level, t.Sovereignty, count(t.Resets, "reset"))
	for _, token := range t.History {
		a.tokenLine(token)
	}
}

func (a *app) unban() *cobra.Command {
	return a.takesAgent(command("unban AGENT", "Let a banned agent work again", 1, 1, func(args []string) error {
		return report(a, remote.Unban, remote.Who{Agent: args[0]}, func(t gate.Trust) {
			a.say("Unbanned.")
			a.agent(t)
		})
	}))
}

func (a *app) pardon() *cobra.Command {
	return command("pardon ID", "Mark a false alarm, and reverse its penalty, reset or ban", 1, 1, func(args []string) error {
		return report(a, remote.Pardon, remote.Which{ID: args[0]}, func(t gate.Trust) {
			a.say("Pardoned %s.", args[0])
			a.agent(t)
		})
	})
}
