package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/belay-dev/belay/internal/demo"
)

func (a *app) demo() *cobra.Command {
	cmd := command("demo", "Watch the real gate at work, in a throw-away directory", 0, 0, func([]string) error {
		var steps []demo.Step
		err := demo.Run(a.ctx, func(step demo.Step) { steps = append(steps, step) })
		return cmp.Or(err, show(a, steps, func(steps []demo.Step) {
			for _, step := range steps {
				if step.Title != "" {
					a.say("\n%s", step.Title)
				}
				a.say("  %-6s  %s", step.Outcome, step.Command)
				if step.Detail != "" {
					a.block("          ", step.Detail)
				}
			}
			a.say("\nNone of these commands was run, and the directory is gone. To guard your own agents: belay setup")
		}))
	})
	cmd.Annotations = map[string]string{stateless: "true"}
	return cmd
}
