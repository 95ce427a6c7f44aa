package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/worktree"
)

// How much of a plan is printed.
const (
	maxPlanLines = 40
	maxCallText  = 100 // bytes
)

// undoPlan prints up to most of a plan's steps, and all that overwrite a later edit.
func (a *app) undoPlan(u gate.Undoing, most int) {
	if u.Resumes != "" {
		a.say("Going on with %s, which did not finish.", u.Resumes)
	}
	for _, c := range u.PassedOver {
		a.say("Passing over %s, whose changes may be someone else's: %s", c.ID, callText(c))
	}
	for _, c := range u.Calls {
		a.undoneCall(c)
	}
	for _, deed := range u.Outward {
		a.say("Also in this turn, and it stays done, as it went beyond this machine: %s", deed)
	}
	// Git's own files would crowd out the person's.
	steps := slices.Clone(u.Plan.Steps)
	slices.SortStableFunc(steps, func(a, b worktree.Step) int { return strings.Count(a.Name, "/.git/") - strings.Count(b.Name, "/.git/") })
	var rows [][]any
	hidden := 0
	for _, s := range steps {
		if s.Later || len(rows) < most {
			rows = append(rows, stepRow(s, u.Worktree))
		} else {
			hidden++
		}
	}
	missing := map[string]bool{}
	for _, why := range u.Plan.Missing {
		missing[why] = true
	}
	left := slices.DeleteFunc(slices.Clone(u.Plan.Left), func(why string) bool { return missing[why] })
	for i, why := range slices.Concat(u.Plan.Missing, left) {
		switch {
		case i >= most:
			hidden++
		case missing[why]:
			rows = append(rows, []any{"  missing", relative(why, u.Worktree)})
		default:
			rows = append(rows, []any{"  leave", relative(why, u.Worktree)})
		}
	}
	if a.table(rows...); hidden > 0 {
		a.say("  and %d more, which --dry-run shows", hidden)
	}
}

func (a *app) undoneCall(c gate.Undoable) {
	if c.Agent == "" {
		a.say("%s  %s  %s", c.ID, when(c.Time), callText(c))
	} else {
		a.say("%s  %s  %s  (%s)", c.ID, when(c.Time), callText(c), c.Who())
	}
	for _, deed := range c.Outward {
		a.say("  This stays done, as it went beyond this machine: %s", deed)
	}
	switch {
	case c.Unconfirmed:
		a.say("  No result was seen for this call, so the plan may take in what others changed since.")
	case c.Background:
		a.say("  It went on in the background, so the plan may take in what others changed since.")
	case c.Waited:
		a.say("  It waited for your yes. If you changed one of these files meanwhile, check it: the copy may be from before.")
	}
}

func stepRow(s worktree.Step, root string) []any {
	var remarks []string
	if s.MovedTo != "" {
		remarks = append(remarks, "moves it back from "+relative(s.MovedTo, root))
	}
	if s.Guess {
		remarks = append(remarks, "a guess: it may be someone else's")
	}
	if s.Later {
		remarks = append(remarks, "overwrites a later edit")
	}
	row := []any{"  " + string(s.Verb), stepText(s, root)}
	if len(remarks) > 0 {
		row = append(row, "("+strings.Join(remarks, "; ")+")")
	}
	return row
}

func stepText(s worktree.Step, root string) string {
	switch s.Kind {
	case worktree.Ref:
		return strings.NewReplacer("refs/heads/", "branch ", "refs/tags/", "tag ").Replace(s.Name)
	case worktree.Staged:
		return s.Name + " in git's index"
	case worktree.Stashes:
		return "the stashes"
	}
	return relative(s.Name, root)
}

// undoOutcome says what has come of an undo, with all that is still missing.
func (a *app) undoOutcome(u gate.Undoing) {
	switch {
	case len(u.Missing) > 0:
		a.say("%s", u.Outcome())
		for _, what := range u.Missing[:min(len(u.Missing), maxPlanLines)] {
			a.say("  %s", relative(what, u.Worktree))
		}
		if more := len(u.Missing) - maxPlanLines; more > 0 {
			a.say("  and %d more, which --dry-run shows", more)
		}
	case u.Kept > 0:
		turn := ""
		if len(u.Calls) > 1 {
			turn = "--turn "
		}
		a.say("%s `belay undo %s--guesses %s` takes those too.", u.Outcome(), turn, u.Calls[len(u.Calls)-1].ID)
		a.say("`belay undo %s` reverses this.", u.ID)
	default:
		a.say("%s `belay undo %s` reverses this.", u.Outcome(), u.ID)
	}
}

// relative shortens the paths in text that lie in the worktree.
func relative(text, root string) string {
	if top := action.Printable(root) + "/"; text != top && top != "//" {
		return strings.TrimPrefix(strings.ReplaceAll(" "+text, " "+top, " "), " ")
	}
	return text
}

func callText(c gate.Undoable) string {
	return action.Clip(strings.TrimSpace(c.Tool+" "+relative(c.Text, c.Worktree)), maxCallText)
}

func (a *app) undoables(calls []gate.Undoable) {
	if len(calls) == 0 {
		a.say("Nothing to undo in this worktree.")
		return
	}
	rows := [][]any{{"ID", "TIME", "AGENT", "CHANGES", "CALL"}}
	for _, c := range calls {
		changes := fmt.Sprint(c.Changes)
		switch {
		case c.Undone:
			changes = "undone"
		case c.Unconfirmed:
			changes = "no result"
		case c.Unfinished:
			changes = "unfinished"
		case c.Evicted:
			changes += ", copies gone"
		case c.Background:
			changes = "background"
		}
		rows = append(rows, []any{c.ID, when(c.Time), c.Agent, changes, callText(c)})
	}
	a.table(rows...)
}
