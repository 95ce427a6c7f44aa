package gate

import (
	"cmp"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/state/store"
)

// expect notes what the result of a call will need.
func (v *visit) expect(e *exam, r ruling, token string) {
	key := v.gate.callKey(e)
	v.PutCall(v.session.ID, key, &store.Call{
		Token: token, Digest: e.digest, Touches: e.downloads,
		Asked: r.answer == action.Ask, Approved: r.approval != nil,
		Shared: r.answer == action.Ask && v.Call(v.session.ID, key) != nil,
	})
}

// running returns the call that a result belongs to, or nil. Under an id that the
// host used twice, one call's result must not pass for the yes to another.
func (v *visit) running(e *exam) *store.Call {
	call := v.Call(e.session.ID, v.gate.callKey(e))
	if call != nil && call.Shared && call.Digest != e.digest {
		return nil
	}
	return call
}

// expected is running for a result that is being recorded. It returns an empty call for none.
func (v *visit) expected(e *exam) *store.Call {
	key := v.gate.callKey(e)
	call := v.TakeCall(v.session.ID, key)
	if call != nil && call.Shared && call.Digest != e.digest {
		v.PutCall(v.session.ID, key, call)
		call = nil
	}
	return cmp.Or(call, &store.Call{})
}

// savedFor returns what was saved for the call that a result belongs to, or nil.
func (g *Gate) savedFor(e *exam) (s *store.Saved) {
	var call *store.Call
	look := func(v *visit) error {
		if call = v.running(e); call != nil {
			s = v.Saved(call.Token)
		}
		return nil
	}
	// If this fails, so does recording the result, and the snapshot stays open.
	if g.glance(look) == nil && s != nil {
		g.keeper.sessions.of(e.session.ID).ended(call.Token)
		if g.keeper.sessions.stopWaiting(e.session.ID, call.Token) && time.Since(s.Began) > firstPoll {
			_ = g.glance(look)
		}
	}
	return s
}

// callKey joins a call to its result: by the host's id, or else by what it does.
func (g *Gate) callKey(e *exam) string {
	if e.call.ID == "" {
		return e.digest
	}
	return g.key("call", e.call.ID)
}
