package cli

import (
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/belay-dev/belay/internal/debt"
)

func (a *app) debt() *cobra.Command {
	var opts debt.Options
	cmd := command("debt [DIR]", "Measure how far a repository's code has drifted from its docs", 0, 1, func(args []string) error {
		opts.Date = time.Now()
		if dir, err := os.UserCacheDir(); err == nil {
			opts.Cache = filepath.Join(dir, "belay", "debt")
		}
		result, err := debt.Measure(a.ctx, first(args), opts)
		if err != nil {
			return err
		}
		return show(a, result, func(r *debt.Result) {
			a.say("Debt %.0f, grade %s", r.Debt, r.Grade)
			for _, f := range r.Findings {
				a.say("%s: %s %s %s", f.Place, f.Kind, f.Name, f.Message)
			}
		})
	})
	cmd.ValidArgsFunction, cmd.Annotations = nil, map[string]string{stateless: "true"}
	return cmd
}
