package cli

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/remote"
)

func (a *app) undo() *cobra.Command {
	var (
		r                        gate.UndoRequest
		list, yes, force, dryRun bool
	)
	cmd := command("undo [ID]", "Put back what the last call changed in this worktree", 0, 1, func(args []string) (err error) {
		// The directory may be the very thing that is to come back.
		if r.Dir, err = os.Getwd(); err != nil {
			if r.Dir = os.Getenv("PWD"); !filepath.IsAbs(r.Dir) {
				return errors.New("this directory is gone; change to the top of its project")
			}
		}
		if r.ID = first(args); list {
			if r.ID != "" || r.Turn {
				return usagef("--list takes neither an id nor --turn")
			}
			return report(a, remote.Undoables, remote.UndoQuery{Place: remote.Place{Dir: r.Dir}, Limit: math.MaxInt32}, a.undoables)
		}
		// Reading and writing a large tree takes as long as it takes.
		u, err := remote.PlanUndo.Call(a.ctx, a.client, r)
		if err != nil {
			return err
		}
		if dryRun {
			return show(a, u, func(u gate.Undoing) { a.undoPlan(u, math.MaxInt) })
		}
		if !a.json {
			a.undoPlan(u, maxPlanLines)
		}
		if r.Guesses, err = a.agree(u, yes, r.Guesses, force); err != nil {
			return errors.Join(show(a, u, func(gate.Undoing) {}), err)
		}
		r.Plan, r.Overwrite = u.Plan.ID, true
		if u, err = remote.Undo.Call(a.ctx, a.client, r); err != nil {
			return err
		}
		if err = show(a, u, a.undoOutcome); err == nil && len(u.Missing) > 0 {
			err = fmt.Errorf("not all is back; `belay undo %s` takes back what was done", u.ID)
		}
		return err
	})
	cmd.Long = cmd.Short + ".\nIt shows what it will do and asks first. Run it again to go further back.\nThe exit status is 1 if anything that the call destroyed is still missing."
	cmd.Example = "  belay undo\n  belay undo --turn\n  belay undo --list\n  belay undo k7m2qx-42"
	flags := cmd.Flags()
	flags.BoolVar(&r.Turn, "turn", false, "undo the call's whole turn")
	flags.BoolVar(&list, "list", false, "list what can be undone")
	flags.BoolVarP(&dryRun, "dry-run", "n", false, "only show the whole plan")
	flags.BoolVarP(&yes, "yes", "y", false, "do not ask first, unless a later edit would be overwritten")
	flags.BoolVar(&r.Guesses, "guesses", false, "also remove new files and commits that may be someone else's")
	flags.BoolVar(&force, "force", false, "do not ask first, take the guesses, and overwrite later edits")
	return cmd
}

// agree fails unless there is something to do and the person agrees to it. It
// returns whether they agree to the guesses too.
func (a *app) agree(u gate.Undoing, yes, guesses, force bool) (bool, error) {
	p, earlier := u.Plan, ""
	if u.Earlier != "" {
		earlier = "; `belay undo " + u.Earlier + "` undoes the call before it"
	}
	switch {
	case len(p.Steps) == 0 && len(p.Missing) > 0:
		return false, errors.New("what is missing cannot be put back" + earlier)
	case len(p.Steps) == 0 && u.Resumes == "":
		return false, errors.New("nothing to undo: all is as it was before")
	case force:
		return true, nil
	}
	if !guesses && p.Guesses() > 0 && !yes && a.interactive() {
		guesses = a.confirm("Take the steps that are marked as a guess too?") == nil
	}
	switch {
	case len(p.Chosen(guesses)) == 0 && len(p.Steps) > 0 && (u.Resumes == "" || len(p.Missing) > 0):
		return false, errors.New("nothing was changed, as every step is a guess; --guesses takes them" + earlier)
	case p.Overwrites(guesses):
		if yes && !a.interactive() || a.confirm("Undo this, and overwrite the later edits?") != nil {
			return false, errors.New("nothing was changed, as later edits would be overwritten; --force does that, and can itself be undone")
		}
	case !yes:
		return guesses, a.confirm("Undo this?")
	}
	return guesses, nil
}
