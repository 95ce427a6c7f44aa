package gate

import (
	"fmt"

	"github.com/belay-dev/belay/internal/judge/trust"
	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/store"
)

// withAgent is update for an owner's command about one agent.
func (g *Gate) withAgent(find func(*visit) (*store.Agent, error), fn func(*visit) error) (report Trust, err error) {
	err = g.update(func(v *visit) (err error) {
		if v.agent, err = find(v); err != nil {
			return err
		}
		v.fade()
		if err := fn(v); err != nil {
			return err
		}
		v.PutAgent(v.agent)
		report, v.wakes = v.trustOf(v.agent), true
		return nil
	})
	return report, err
}

func named(name string) func(*visit) (*store.Agent, error) {
	return func(v *visit) (*store.Agent, error) { return v.FindAgent(name) }
}

// Unban lets a banned agent work again, from a new agent's score.
func (g *Gate) Unban(name string) (Trust, error) {
	return g.withAgent(named(name), func(v *visit) error {
		s := &v.agent.Standing
		if !trust.Banned(*s) {
			return fmt.Errorf("%w: %s is not banned", ErrRefused, v.agent.Name)
		}
		from := s.Score
		trust.Unban(s, v.now)
		v.recordTrust(ledger.Owner, "unbanned", "", from)
		return nil
	})
}

// Pardon marks a call as a false alarm, and reverses the penalty, reset or ban
// that it led to. id is the call's token, or that of any of its consequences.
func (g *Gate) Pardon(id string) (Trust, error) {
	var penalty *store.Penalty
	find := func(v *visit) (*store.Agent, error) {
		t, err := v.Token(id)
		if err != nil {
			return nil, err
		}
		causes := []string{t.ID}
		if t.Body != nil && (t.Type == ledger.Trust || refusedForFall(t.Body)) {
			causes = append(causes, t.Body.Basis.Tokens...)
		}
		for _, cause := range causes {
			if penalty = v.TakePenalty(cause); penalty != nil {
				return v.FindAgent(penalty.Agent)
			}
		}
		// An ask, or a deny that cost nothing, can be a false alarm all the same.
		if t.Type == ledger.Decision && (t.Verdict == "ask" || t.Verdict == "deny") && !v.pardoned(t) {
			penalty = &store.Penalty{Cause: t.ID, At: v.now}
			return v.FindAgent(t.Actor)
		}
		return nil, fmt.Errorf("%w: %s is no refused call or penalty, or is already pardoned", ErrRefused, t.ID)
	}
	return g.withAgent(find, func(v *visit) error {
		from := v.agent.Standing.Score
		v.strike(func(e trust.Evidence) bool { return e.Token == penalty.Cause && e.Sign != trust.SignReset })
		if penalty.Amount > 0 {
			fall, reversed := trust.Pardon(&v.agent.Standing, penalty.Amount, penalty.At, g.threshold())
			v.strike(func(e trust.Evidence) bool { return reversed && e.Token == fall.Token && e.Sign == trust.SignReset })
			if s := v.Session(fall.Session); reversed && s != nil && s.Killed == fall.Token {
				s.Killed = ""
				v.PutSession(s)
			}
		}
		v.PutMark(pardonMark(penalty.Cause), true)
		v.recordTrust(ledger.Owner, "pardoned", "a false alarm", from, penalty.Cause)
		return nil
	})
}

func pardonMark(id string) string { return "pardoned " + id }

func (v *visit) pardoned(t ledger.Token) bool { return store.Mark[bool](v.Tx, pardonMark(t.ID)) }

func refusedForFall(b *ledger.Body) bool {
	return len(b.Content.Findings) > 0 && (b.Content.Findings[0].Rule == RuleReset || b.Content.Findings[0].Rule == RuleBanned)
}
