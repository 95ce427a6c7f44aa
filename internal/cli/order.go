package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/remote"
)

func (a *app) order() *cobra.Command {
	list := func([]string) error {
		return report(a, remote.Orders, remote.None{}, func(orders []gate.Order) {
			if len(orders) == 0 {
				a.say("No standing order is in force.")
				return
			}
			rows := [][]any{{"ID", "ORDER", "BINDS", "IN YOUR WORDS"}}
			for _, o := range orders {
				rows = append(rows, []any{o.ID, o.Rule, o.Whom, o.Words})
			}
			a.table(rows...)
		})
	}
	lift := command("lift ID", "Lift a standing order", 1, 1, func(args []string) error {
		return report(a, remote.LiftOrder, remote.Which{ID: args[0]}, func(o gate.Order) { a.say("Lifted: %s, for %s.", o.Rule, o.Whom) })
	})
	lift.ValidArgsFunction = completeFrom(a, remote.Orders, func(o gate.Order) (string, string) { return o.ID, o.Rule })
	cmd := command("order", "Give, list and lift standing orders", 0, 0, list)
	cmd.AddCommand(a.addOrder(), command("list", "List the standing orders", 0, 0, list), lift)
	return cmd
}

func (a *app) addOrder() *cobra.Command {
	var (
		in   remote.OrderRequest
		here bool
	)
	cmd := command("add TEXT", "Give a standing order in your own words, to all agents unless told", 1, -1, func(args []string) (err error) {
		if in.Text = strings.Join(args, " "); here {
			if in.Dir, err = os.Getwd(); err != nil {
				return err
			}
		}
		return report(a, remote.AddOrder, in, func(added []gate.Order) {
			for _, o := range added {
				a.say("Standing order for %s: %s. `belay order lift %s` lifts it.", o.Whom, o.Rule, o.ID)
			}
		})
	})
	cmd.Example = "  belay order add --project \"check with me before you push\""
	cmd.Flags().StringVar(&in.Agent, "agent", "", "bind only this agent or host")
	cmd.Flags().BoolVar(&here, "project", false, "bind only the project in this directory")
	cmd.MarkFlagsMutuallyExclusive("agent", "project")
	return cmd
}
