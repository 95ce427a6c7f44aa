package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/belay-dev/belay/internal/debt"
	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/remote"
)

func (a *app) erase() *cobra.Command {
	var (
		e      gate.Erasure
		before moment
		yes    bool
	)
	cmd := command("erase [ID...]", "Remove personal data from the ledger and the state, for good; the ledger still verifies", 0, -1, func(args []string) error {
		if e.IDs, e.Before = args, before.Time; len(args) == 0 && e.Agent+e.Session+e.Text == "" && before.IsZero() {
			return usagef("say what to erase: ids, --agent, --session, --text or --before")
		}
		if !yes && !e.DryRun && a.interactive() {
			trial := e
			trial.DryRun = true
			found, err := remote.Erase.Call(a.ctx, a.client, trial)
			if err == nil && found.Tokens+len(found.Copies) > 0 {
				a.erasedCopies("Saved copies of these files hold the text, and would go too:", found.Copies)
				err = a.confirm("Erase " + count(found.Tokens, "token") + " and their snapshots? This cannot be undone.")
			}
			if err != nil {
				return err
			}
		}
		// Rewriting a large database takes as long as it takes.
		erased, err := remote.Erase.Call(a.ctx, a.client, e)
		if err != nil {
			return err
		}
		// The daemon deletes it too, but may have been started with another XDG_CACHE_HOME.
		if !e.DryRun {
			if err := os.RemoveAll(debt.UserCache()); err != nil {
				return fmt.Errorf("the tokens are erased, but the cache of `belay debt` is not: %w", err)
			}
		}
		return show(a, erased, func(erased gate.Erased) {
			switch {
			case erased.Tokens == 0:
				a.say("No token matches. %s", erased.Note)
			case e.DryRun:
				a.say("This would erase %s.", count(erased.Tokens, "token"))
			default:
				a.say("Erased %s, as recorded in %s.", count(erased.Tokens, "token"), erased.ID)
			}
			if e.DryRun {
				a.erasedCopies("Saved copies of these files hold the text, and would go too:", erased.Copies)
			} else {
				a.erasedCopies("Erased the saved copies of these files, which held the text. A file that still holds it will be copied again.", erased.Copies)
			}
			if len(erased.Elsewhere) > 0 {
				a.say("The daemons of ledgers %s delete their snapshots of them now, or when they next run.", strings.Join(erased.Elsewhere, ", "))
			}
		})
	})
	cmd.Long = cmd.Short + ".\nIt erases the bodies of the tokens that meet all that you give, and of those that quote them."
	cmd.Example = "  belay erase --text 'Project Juniper'\n  belay erase --before 90d"
	flags := cmd.Flags()
	flags.StringVar(&e.Agent, "agent", "", "this agent's tokens")
	flags.StringVar(&e.Session, "session", "", "this conversation's tokens")
	flags.StringVar(&e.Text, "text", "", "tokens and saved copies that hold this text, in any letter case")
	flags.Var(&before, "before", "tokens from before then, such as 90d or a date")
	flags.BoolVar(&e.DryRun, "dry-run", false, "only count them")
	flags.BoolVarP(&yes, "yes", "y", false, "do not ask first")
	return cmd
}

func (a *app) erasedCopies(heading string, names []string) {
	if len(names) > 0 {
		a.say("%s", heading)
	}
	for _, name := range names {
		a.say("  %s", name)
	}
}
