package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/store"
)

// storyReach is how many tokens are searched for what followed from one.
const storyReach = 20_000

func (a *app) why() *cobra.Command {
	return command("why ID", "Explain a token: what happened, on what grounds, and what followed", 1, 1, func(args []string) error {
		return a.withLedger(func(s *store.Store) error {
			story, err := s.Story(args[0], storyReach)
			if err != nil {
				return err
			}
			return cmp.Or(show(a, story, a.story), damageIn(story.Token))
		})
	})
}

func (a *app) story(s store.Story) {
	heading := line("%s  %s  %s", s.ID, s.Time.Local().Format(time.DateTime), strings.TrimSuffix(string(s.Type)+": "+s.Verdict, ": "))
	switch {
	case s.Fault != "":
		a.tokenLine(s.Token)
		a.say("\nWhat it now holds is not what Belay recorded, so it is not shown. `belay export` prints it.")
	case s.Body == nil:
		a.say("%s\n\nIts body was erased.", heading)
	default:
		a.say("%s", heading)
		a.content(s.Body.Content)
		a.circumstances(s.Body)
	}
	for _, part := range []struct {
		title  string
		tokens []ledger.Token
	}{{"It rests on", s.Before}, {"What followed", s.After}} {
		if len(part.tokens) > 0 {
			a.say("\n%s:", part.title)
		}
		for _, t := range part.tokens {
			a.tokenLine(t)
		}
	}
	if s.Next != 0 {
		a.say("\nMore may follow from token %d on; `belay log --grep %s` searches them all.", s.Next, s.ID)
	}
}

func (a *app) content(c ledger.Content) {
	a.say("\n%s", cmp.Or(strings.TrimSpace(c.Tool+" "+c.Event), "Text")+":")
	if c.Text != "" {
		a.block("  | ", c.Text)
	}
	if c.Trust != nil {
		a.say("  trust went from %s to %s", c.Trust.From, c.Trust.To)
	}
	if c.Key != "" {
		a.say("  key %s", c.Key)
	}
	for _, span := range c.Erased {
		a.say("  erased tokens %d to %d", span[0], span[1])
	}
	if len(c.Effects) > 0 {
		a.say("\nEffects:")
		a.effects("  ", c.Effects)
	}
	if c.Changes != nil {
		a.changes(c.Changes)
	}
	if len(c.Findings) > 0 {
		a.say("\nFindings:")
		a.findings("  ", c.Findings)
	}
	if c.Would > action.Pass {
		a.say("\nBelay was only observing, and would have answered %s.", c.Would)
	}
}

func (a *app) circumstances(b *ledger.Body) {
	x, trust := b.Context, ""
	if x.Actor != "" {
		trust = fmt.Sprint(x.Trust)
	}
	rows := [][]any{
		{"Request", b.Intent.Request}, {"Reason", b.Intent.Reason}, {"Purpose", b.Intent.Purpose},
		{"Actor", x.Actor}, {"Trust", trust}, {"Session", x.Session}, {"Directory", x.Dir}, {"Mode", x.Mode},
		{"Model", b.Basis.Model}, {"Rule set", b.Basis.Rules},
	}
	if rows = slices.DeleteFunc(rows, func(row []any) bool { return row[1] == "" }); len(rows) > 0 {
		a.say("")
		a.table(rows...)
	}
}

func (a *app) changes(changes *ledger.Changes) {
	a.say("\nWhat changed:")
	var rows [][]any
	for _, c := range changes.First {
		row := []any{"  " + c.How, c.Name}
		if c.Lost {
			row = append(row, "(it existed nowhere else)")
		}
		rows = append(rows, row)
	}
	if a.table(rows...); changes.Count > len(rows) {
		a.say("  and %d more, which `belay undo --dry-run` with this id shows", changes.Count-len(rows))
	}
}
