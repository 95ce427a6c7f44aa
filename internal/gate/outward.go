package gate

import (
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/store"
)

// appendOutward adds to deeds what effects change beyond this machine, each once.
func appendOutward(deeds []string, effects []action.Effect) []string {
	for _, e := range effects {
		deed := action.Printable(strings.TrimSpace(e.Via + " " + e.Target))
		if e.Op.Outward() && e.Op.Changes() && !e.Database && !slices.Contains(deeds, deed) {
			deeds = append(deeds, deed)
		}
	}
	return deeds
}

// outwardInTurn returns what the rest of a turn did beyond this machine, given its
// calls that changed files. The rest have no snapshot, so only the ledger knows of them.
func (v *visit) outwardInTurn(calls []Undoable) (deeds []string) {
	first, err := v.Token(calls[0].ID)
	if err != nil {
		return nil
	}
	prompt := strings.TrimPrefix(calls[0].saved.Turn, sessionOf(calls[0].saved))
	filter := store.Filter{
		Session: calls[0].Session, Types: []ledger.Type{ledger.Decision, ledger.Outcome}, From: max(first.Index-resultReach, 0),
	}
	asked := map[string][]action.Effect{}
	for index, r := range v.Find(filter, false) {
		t := r.Inspect("", index)
		if t.Body == nil {
			continue
		}
		switch basis := t.Body.Basis.Tokens; {
		case t.Type == ledger.Outcome && len(basis) > 0: // a result is the sign of a yes
			deeds = appendOutward(deeds, asked[basis[0]])
		case t.Type == ledger.Outcome, prompt != "" && !slices.Contains(basis, prompt):
		case slices.ContainsFunc(calls, func(c Undoable) bool { return c.ID == t.ID }):
		case t.Verdict == action.Ask.String():
			asked[t.ID] = t.Body.Content.Effects
		case t.Verdict != action.Deny.String():
			deeds = appendOutward(deeds, t.Body.Content.Effects)
		}
	}
	return deeds
}
