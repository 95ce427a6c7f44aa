package gate

import (
	"cmp"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/state/store"
)

// expect notes what the result of a call will need.
func (v *visit) expect(e *exam, r ruling, token string) {
	key := v.gate.callKey(e)
	v.PutCall(v.session.ID, key, &store.Call{
		Token: token, Digest: e.digest, Touches: e.touches,
		Asked: r.answer == action.Ask, Approved: r.approval != nil,
		Shared: r.answer == action.Ask && v.Call(v.session.ID, key) != nil,
	})
}

// expected returns the call that a result belongs to, or an empty one. Under an
// id that the host used twice, one call's result must not pass for the yes to another.
func (v *visit) expected(e *exam) *store.Call {
	key := v.gate.callKey(e)
	call := v.TakeCall(v.session.ID, key)
	if call != nil && call.Shared && call.Digest != e.digest {
		v.PutCall(v.session.ID, key, call)
		call = nil
	}
	return cmp.Or(call, &store.Call{})
}

// callKey joins a call to its result: by the host's id, or else by what it does.
func (g *Gate) callKey(e *exam) string {
	if e.call.ID == "" {
		return e.digest
	}
	return g.key("call", e.call.ID)
}
