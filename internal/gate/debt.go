package gate

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/judge/trust"
	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/store"
)

// A Drift is what measuring a piece of work found, by the ids of the findings.
type Drift struct {
	// Added gives the points of those that the work caused.
	Added map[string]float64
	// Removed lists those that it fixed, and Standing all that the worktree now has.
	Removed, Standing []string
}

// dues are the points that an agent has been charged, by digests of the worktree
// and the finding. A forgiven one stays at 0, so that it is not charged again.
type dues map[string]map[string]float64

func duesMark(a *store.Agent) string { return "dues " + a.ID }

func (d dues) total() (sum float64) {
	for _, findings := range d {
		for _, points := range findings {
			sum += points
		}
	}
	return math.Round(sum*100) / 100
}

// Charge sets the debt that an agent has added to a worktree: what it was
// charged before and still stands, and what this work has added.
func (g *Gate) Charge(w *Work, drift Drift) error {
	return g.update(func(v *visit) error {
		v.session, v.agent = w.session, v.Agent(w.session.Agent)
		v.directives = v.Binding(v.session)
		v.PutNote(v.session.ID, chargedNote, []byte(w.latest))
		if v.observing() {
			return nil
		}
		all, place := dues{}, g.key("worktree", w.Worktree)
		maps.Copy(all, store.Mark[dues](v.Tx, duesMark(v.agent)))
		before := all[place]
		var added []string
		all[place], added = g.owed(before, drift)
		// Its own debt is not repaid for credit, and no fix counts twice.
		removed := slices.DeleteFunc(slices.Clone(drift.Removed), func(id string) bool {
			_, own := before[g.key("finding", id)]
			return own || !v.AddNote(v.session.ID, "repaid "+g.key("finding", id), []byte{1})
		})
		if len(removed) == 0 && maps.Equal(before, all[place]) {
			return nil
		}
		id := v.putDues("", "debt", all, listing("added", added)+listing("removed", removed), w.latest)
		if len(added) > 0 {
			v.witness(id, trust.SignDrifted)
		} else if len(removed) > 0 {
			v.witness(id, trust.SignRepaid)
		}
		v.PutAgent(v.agent)
		return nil
	})
}

// owed returns the charges that hold after a drift, and the ids of the new ones.
func (g *Gate) owed(before map[string]float64, drift Drift) (owed map[string]float64, added []string) {
	owed = map[string]float64{}
	for _, id := range drift.Standing {
		key := g.key("finding", id)
		if points, charged := before[key]; charged {
			owed[key] = points
		} else if points := drift.Added[id]; points > 0 {
			owed[key], added = points, append(added, id)
		}
	}
	return owed, added
}

func listing(verb string, ids []string) string {
	if len(ids) == 0 {
		return ""
	}
	return "; " + verb + " " + strings.Join(ids[:min(len(ids), reportItems)], ", ")
}

// putDues keeps the agent's dues, and records the debt that they come to.
func (v *visit) putDues(actor, event string, d dues, detail string, basis ...string) string {
	s := &v.agent.Standing
	text := fmt.Sprintf("added debt %v to %v%s", s.Debt, d.total(), detail)
	s.Debt = d.total()
	v.PutMark(duesMark(v.agent), d)
	return v.note(actor, ledger.Trust, event, text, basis...)
}

// Forgiven is the added debt that one agent was forgiven.
type Forgiven struct {
	Agent string  `json:"agent"`
	Debt  float64 `json:"debt"`
}

// AcceptDebt forgives what agents have added so far.
func (g *Gate) AcceptDebt() (forgiven []Forgiven, err error) {
	err = g.update(func(v *visit) error {
		forgiven = []Forgiven{}
		for _, v.agent = range v.Agents() {
			if v.agent.Standing.Debt == 0 {
				continue
			}
			forgiven = append(forgiven, Forgiven{v.agent.Name, v.agent.Standing.Debt})
			all := store.Mark[dues](v.Tx, duesMark(v.agent))
			for _, findings := range all {
				for key := range findings {
					findings[key] = 0
				}
			}
			v.putDues(ledger.Owner, "forgiven", all, "")
			v.strike(func(e trust.Evidence) bool { return e.Sign == trust.SignDrifted })
			v.PutAgent(v.agent)
		}
		return nil
	})
	return forgiven, err
}
