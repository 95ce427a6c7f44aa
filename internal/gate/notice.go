package gate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/redact"
	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/store"
	"github.com/belay-dev/belay/internal/worktree"
)

const (
	maxNamedLosses   = 5  // in a notice
	maxListedChanges = 50 // in a token; the call's snapshot has them all
)

// notice says what unique work a call destroyed and whether undo brings it back, or
// returns "". who is the subject of the sentence.
func notice(s *store.Saved, losses []worktree.Loss, who string) string {
	if len(losses) == 0 {
		return ""
	}
	verb := "deleted or replaced"
	switch deleted := len(slices.DeleteFunc(slices.Clone(losses), func(l worktree.Loss) bool { return !l.Deleted })); deleted {
	case len(losses):
		verb = "deleted"
	case 0:
		verb = "replaced"
	}
	text := fmt.Sprintf("%s %s work that existed nowhere else: %s.", who, verb, listLosses(losses, s.Worktree))
	switch unsaved := slices.DeleteFunc(slices.Clone(losses), func(l worktree.Loss) bool { return l.Unsaved == "" }); len(unsaved) {
	case 0:
		text += fmt.Sprintf(" `belay undo %s` brings it back.", s.Token)
	case len(losses):
		text += fmt.Sprintf(" Undo cannot bring it back: no copy was saved (%s).", unsaved[0].Unsaved)
	default:
		text += fmt.Sprintf(" `belay undo %s` brings back all but %s: no copy was saved (%s).", s.Token, listLosses(unsaved, s.Worktree), unsaved[0].Unsaved)
	}
	return "Belay: " + redact.Secrets(action.Printable(text))
}

func listLosses(losses []worktree.Loss, root string) string {
	var names []string
	for _, l := range losses[:min(len(losses), maxNamedLosses)] {
		names = append(names, action.Clip(shownName(l.Kind, l.Name, root), maxName))
	}
	if more := len(losses) - len(names); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), more)
	}
	return strings.Join(names, ", ")
}

func shownName(kind worktree.Kind, name, root string) string {
	switch kind {
	case worktree.Stashes:
		return "a stash"
	case worktree.Ref:
		return strings.NewReplacer("refs/heads/", "branch ", "refs/tags/", "tag ").Replace(name)
	}
	return strings.TrimPrefix(name, root+"/")
}

// toAgent adds to news of a loss what the agent should do about it.
func toAgent(news string) string {
	if news == "" {
		return ""
	}
	return news + "\nIf that was not meant, stop and tell the person, who alone can undo it. Do not write over those paths meanwhile."
}

// listed returns what a call changed as its token holds it, losses first.
func (o *observed) listed() *ledger.Changes {
	if o == nil || len(o.Changes) == 0 {
		return nil
	}
	lost := map[string]bool{}
	for _, l := range o.Losses {
		lost[l.Name] = true
	}
	var first, rest []ledger.Changed
	for _, c := range o.Changes {
		entry := ledger.Changed{Name: shownName(c.Kind, c.Name, o.saved.Worktree), How: "changed", Lost: lost[c.Name]}
		switch {
		case c.Made:
			entry.How = "made"
		case c.Deleted:
			entry.How = "deleted"
		}
		if entry.Lost {
			first = append(first, entry)
		} else if len(rest) < maxListedChanges {
			rest = append(rest, entry)
		}
	}
	all := slices.Concat(first, rest)
	return &ledger.Changes{Count: len(o.Changes), First: all[:min(len(all), maxListedChanges)]}
}
