package gate

import (
	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/store"
)

// expect notes what the result of a call will need. Most calls only read, and
// for those the token is note enough, unless an MCP proxy may ask after them.
func (v *visit) expect(e *exam, r ruling, token string) {
	if r.answer == action.Pass && e.saved == nil && e.touches == nil && e.call.Server == "" && !action.Changing(e.effects) {
		return
	}
	key := v.gate.callKey(e)
	v.PutCall(v.session.ID, key, &store.Call{
		Token: token, Digest: e.digest, Touches: e.touches,
		Asked: r.answer == action.Ask, Approved: r.approval != nil,
		Shared: r.answer == action.Ask && v.Call(v.session.ID, key) != nil,
	})
}

// readReach is how many tokens back the decision of a read is looked for.
const readReach = 500

// expected returns the call that a result belongs to, without a token if the
// gate never let it through.
func (v *visit) expected(e *exam) *store.Call {
	key, changing := v.gate.callKey(e), action.Changing(e.effects)
	if call := v.TakeCall(v.session.ID, key); call != nil {
		// Under an id that the host used twice, one call's result must not pass
		// for the yes to another.
		if mistaken := call.Asked && call.Digest != e.digest && (call.Shared || !changing); !mistaken {
			return call
		}
		v.PutCall(v.session.ID, key, call)
	}
	if changing {
		return &store.Call{}
	}
	filter := store.Filter{
		From: max(v.NextIndex()-readReach, 0), Types: []ledger.Type{ledger.Decision}, Verdicts: []string{"pass", "allow"},
		Session: v.session.Name, Call: excerpt(e.call.ID, maxText),
	}
	if e.call.ID == "" {
		filter.Text = e.digest
	}
	for index := range v.Find(filter, true) {
		return &store.Call{Token: v.IDOf(index)}
	}
	return &store.Call{}
}

// callKey joins a call to its result: by the host's id, or else by what it does.
func (g *Gate) callKey(e *exam) string {
	if e.call.ID == "" {
		return e.digest
	}
	return g.key("call", e.call.ID)
}
