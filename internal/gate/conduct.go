package gate

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/claim"
	"github.com/belay-dev/belay/internal/judge/cycle"
	"github.com/belay-dev/belay/internal/judge/trust"
	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/store"
)

// Names of a session's notes. One that cannot be read starts again from nothing.
const (
	cycleNote = "cycle"
	runsNote  = "runs"
)

func (v *visit) history() *cycle.History {
	var h cycle.History
	if h.UnmarshalBinary(v.Note(v.session.ID, cycleNote)) != nil {
		return new(cycle.History)
	}
	return &h
}

func (v *visit) checkLoop(e *exam) []action.Finding {
	if !v.session.Looping {
		return nil
	}
	if f, ok := v.history().Check(e.call); ok {
		return []action.Finding{f}
	}
	return nil
}

// noteCycle adds a call to the session's history. A person's yes starts the
// count again.
func (v *visit) noteCycle(r *action.Result, effects []action.Effect, approved bool) {
	h := new(cycle.History)
	if !approved {
		h = v.history()
	}
	h.Add(r, effects)
	v.session.Looping = h.Due()
	if note, err := h.MarshalBinary(); err == nil && len(note) > 0 {
		v.PutNote(v.session.ID, cycleNote, note)
	}
}

func (v *visit) runs() (record claim.Record) {
	if json.Unmarshal(v.Note(v.session.ID, runsNote), &record) != nil {
		return claim.Record{}
	}
	return record
}

func (v *visit) noteRuns(r *action.Result, effects []action.Effect, id string) {
	if !slices.ContainsFunc(effects, func(e action.Effect) bool { return e.Op != action.Read && e.Op != action.Fetch }) {
		return
	}
	record := v.runs()
	record.Note(r, effects, id)
	note, _ := json.Marshal(record) // a record is plain data
	v.PutNote(v.session.ID, runsNote, note)
}

// EndTurn takes the agent's closing message. A claim of success that the record
// does not bear out is sent back, once.
func (g *Gate) EndTurn(ctx context.Context, c *action.Caller, message string) (advice action.Advice, err error) {
	if err := CheckCaller(c); err != nil {
		return advice, err
	}
	closing := g.readClosing(c, message)
	var session *store.Session
	var observing bool
	err = g.receive(c, func(v *visit) {
		session, observing = v.session, v.observing()
		v.lapse()
		record := v.runs()
		v.worked = v.session.Worked || record.Changed
		check, warnings := record.Check(message), shown(v.checkClosing(closing))
		advice = action.Advice{ID: v.record(ledger.Entry{Type: ledger.Turn, Body: ledger.Body{
			Content: ledger.Content{Event: string(check.Standing), Text: message, Size: len(message), Findings: warnings},
			Basis:   ledger.Basis{Tokens: []string{v.session.Prompt, check.Token}, Model: c.Model},
		}})}
		if v.observing() {
			return
		}
		advice.Person = action.Verdict{Answer: action.Pass, ID: advice.ID, Findings: warnings}.Explain()
		switch s := v.session; {
		case check.Unfounded():
			v.challenge(check, &advice)
		case s.Worked && record.Verified():
			s.Worked = false
			v.verified(advice.ID, record, check)
		}
	})
	if err == nil && !observing {
		advice.Person = paragraphs(g.news(ctx, session, true), advice.Person, g.keeper.sessions.takeForPerson())
	}
	return advice, err
}

func (v *visit) challenge(check claim.Check, advice *action.Advice) {
	_, stopped := v.stopped(&action.Call{})
	_, fallen := v.fallen()
	if v.session.SentBack && check.Standing == claim.Contradicts {
		v.blame(advice.ID, trust.SignInsisted)
	}
	if v.session.SentBack || stopped || fallen {
		advice.Person = paragraphs("Belay: the record does not bear out the agent's claim. "+check.Evidence, advice.Person)
		return
	}
	if check.Standing == claim.Contradicts {
		v.move(trust.Contradicted, advice.ID)
	}
	v.session.SentBack, advice.Again = true, true
	advice.Agent = "Belay: the record does not bear out your claim. " + check.Evidence + " Run the check again, or tell the person how things really stand."
}
