package gate

import (
	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/trust"
	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/store"
)

// A Proposal is the sovereignty that a privilege should need, going by what the
// person made of the calls that turned on it.
type Proposal struct {
	Privilege string `json:"privilege"`
	Approved  int    `json:"approved"`
	// Rejected counts the calls that were refused, left unanswered or undone.
	Rejected  int          `json:"rejected"`
	Threshold action.Score `json:"threshold"`
	Proposed  action.Score `json:"proposed"`
}

// Calibrate proposes a threshold for each privilege. It changes nothing.
func (g *Gate) Calibrate() (proposals []Proposal, err error) {
	err = g.view(func(v *visit) error {
		samples := map[string][]trust.Sample{}
		for id, approved := range v.lastWords() {
			if t, err := v.Token(id); err == nil && t.Body != nil {
				c := t.Body.Context
				samples[c.Privilege] = append(samples[c.Privilege], trust.Sample{Sovereignty: c.Sovereignty, Approved: approved})
			}
		}
		for _, p := range trust.Privileges {
			proposal := Proposal{Privilege: p.Name, Threshold: g.needs(p), Proposed: trust.Propose(g.needs(p), samples[p.Name])}
			for _, s := range samples[p.Name] {
				if s.Approved {
					proposal.Approved++
				} else {
					proposal.Rejected++
				}
			}
			proposals = append(proposals, proposal)
		}
		return nil
	})
	return proposals, err
}

// lastWords returns, for each recent call that a person answered or undid,
// whether their last word on it was yes.
func (v *visit) lastWords() map[string]bool {
	answers := map[string]bool{}
	info, _ := v.Ledger()
	for index, r := range v.Find(store.Filter{From: max(info.Size-reportReach, 0), Types: []ledger.Type{ledger.Approval, ledger.Undo}}, false) {
		if t := r.Inspect(info.ID, index); t.Body != nil {
			for _, id := range t.Body.Basis.Tokens {
				answers[id] = t.Body.Content.Event == "approved"
			}
		}
	}
	return answers
}
