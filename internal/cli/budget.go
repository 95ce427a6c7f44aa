package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/belay-dev/belay/internal/remote"
)

func (a *app) budget() *cobra.Command {
	return command("budget", "Show what models have cost today, and who serves each tier", 0, 0, func([]string) error {
		return report(a, remote.Budget, remote.None{}, func(r remote.BudgetReport) {
			rows := [][]any{{"AGENT", "EARNED TIER", "SPENT", "RESERVED", "LEFT", "BUDGET"}}
			for _, b := range append(r.Agents, r.Total) {
				rows = append(rows, []any{cmp.Or(b.Agent, "(all)"), string(b.Earned), b.Spent, b.Reserved, b.Left(), b.Limit})
			}
			a.table(rows...)
			a.say("")
			if len(r.Tiers) == 0 {
				a.say("No tier is configured. Add [models.local], [models.standard] or [models.top] to %s.", a.places.ConfigFile())
				return
			}
			rows = [][]any{{"TIER", "MODEL", "URL", "HEALTH"}}
			for _, t := range r.Tiers {
				rows = append(rows, []any{t.Name, t.Model, t.URL, strings.TrimSuffix(t.Health+": "+t.Why, ": ")})
			}
			a.table(rows...)
		})
	})
}
