package gate

import (
	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/store"
)

// page lists the tokens of a topic whose gist is wanted and that are then kept, within a report's reach.
func (v *visit) page(topic topic, paging store.Paging, wanted func(gist) bool, kept func(ledger.Token) bool) (store.Page, error) {
	info, _ := v.Ledger()
	end, limit, err := paging.Bounds(info.Size)
	p := store.Page{Tokens: []ledger.Token{}, Next: max(end-reportReach, 0), Size: info.Size}
	inspector := store.Inspect(v.Tx)
	for index, g := range v.gists(topic, p.Next, end) {
		if !wanted(g) {
			continue
		}
		if t := inspector.At(index); t.Fault != "" || kept(t) {
			p.Tokens = append(p.Tokens, t)
		}
		if len(p.Tokens) == limit {
			p.Next = index
			break
		}
	}
	p.Looked = end - p.Next
	return p, err
}

func (v *visit) trustHistory(a *store.Agent, paging store.Paging) (store.Page, error) {
	agent, owner := hashOf(a.ID), hashOf(ledger.Owner)
	return v.page(trustTopic, paging,
		func(g gist) bool { return g.about == agent || g.about == owner },
		func(t ledger.Token) bool { return concerns(t, a) })
}

// TrustHistory lists the changes of an agent's trust, with their reasons.
func (g *Gate) TrustHistory(name string, paging store.Paging) (p store.Page, err error) {
	err = g.report(func(v *visit) error {
		a, err := v.FindAgent(name)
		if err == nil {
			p, err = v.trustHistory(a, paging)
		}
		return err
	})
	return p, err
}

// Routing lists the requests to models: the outcomes of those that were served,
// and the decisions that held the others.
func (g *Gate) Routing(paging store.Paging) (p store.Page, err error) {
	err = g.report(func(v *visit) (err error) {
		p, err = v.page(modelTopic, paging, func(gist) bool { return true }, func(ledger.Token) bool { return true })
		return err
	})
	return p, err
}
