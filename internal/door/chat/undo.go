package chat

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/state/store"
)

// undo shows a plan, and carries it out when the command names that plan.
func (s *speaker) undo(r request, c command) reply {
	var wish gate.UndoRequest
	var err error
	if isID(c.arg()) {
		wish.ID = c.arg()
		wish.Dir, err = store.Read(s.store, func(tx *store.Tx) string { return worktreeOf(tx, wish.ID) })
	} else {
		wish.Dir, err = s.dirOf(strings.ToLower(c.arg()), r.room)
	}
	switch {
	case err != nil:
		return failure(err)
	case wish.Dir == "":
		return say("Say what to undo: %s for a room's last call, or %s for a call whose snapshot is on this machine.", s.quote("undo ROOM"), s.quote("undo ID"))
	case len(c.args) > 1:
		wish.Plan = strings.ToLower(c.args[1])
	}
	return reply{later: func(ctx context.Context) reply {
		if wish.Plan != "" {
			ctx = context.WithoutCancel(ctx) // half an undo is worse than a slow shutdown
		}
		u, err := s.Gate.Undo(ctx, wish)
		if err != nil {
			return failure(err)
		}
		return s.undoReply(u)
	}}
}

func worktreeOf(tx *store.Tx, id string) string {
	if saved := tx.Saved(id); saved != nil {
		return saved.Worktree
	}
	return ""
}

// dirOf returns where the named room last worked, or else the channel's.
func (s *speaker) dirOf(name, here string) (string, error) {
	if !slices.Contains(s.Config.RoomNames(), name) {
		name = here
	}
	return store.Read(s.store, func(tx *store.Tx) string {
		if last := tx.Tasks(store.TaskFilter{Room: name, Limit: 1}); name != "" && len(last) > 0 {
			return last[0].Dir
		}
		return ""
	})
}

func (s *speaker) undoReply(u gate.Undoing) reply {
	if u.ID != "" {
		return reply{text: u.Outcome() + " " + s.quote("undo "+u.ID) + " reverses this.", code: strings.Join(u.Missing, "\n"), deed: "undo " + u.Calls[0].ID}
	}
	call := u.Calls[0]
	lines := []string{action.Printable(call.Tool + ": " + call.Text), ""}
	for _, step := range u.Plan.Chosen(false) {
		lines = append(lines, action.Printable(fmt.Sprint(step.Verb, " ", step.Kind, " ", strings.TrimPrefix(step.Name, u.Worktree+"/"))))
	}
	for _, why := range u.Plan.Left {
		lines = append(lines, action.Printable("leave "+why))
	}
	if guesses := u.Plan.Guesses(); guesses > 0 {
		lines = append(lines, fmt.Sprintf("leave %d that may be someone else's, which only `belay undo --guesses` takes", guesses))
	}
	answer := reply{code: strings.Join(lines, "\n")}
	switch {
	case len(u.Plan.Chosen(false)) == 0:
		answer.text = "Nothing of " + call.ID + " can be put back, or all is as it was."
	case u.Plan.Overwrites(false):
		answer.text = "Undoing " + call.ID + " would overwrite later edits, which only `belay undo` at a terminal does."
	default:
		answer.text, answer.confirm = "Undo "+call.ID+" in "+u.Worktree+"?", "undo "+call.ID+" "+u.Plan.ID
	}
	return answer
}
