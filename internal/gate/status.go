package gate

import (
	"cmp"
	"slices"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/trust"
	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/store"
)

// Trust is where an agent stands.
type Trust struct {
	Agent string `json:"agent"`
	// ID is the actor that its tokens name.
	ID          string       `json:"id"`
	Host        string       `json:"host"`
	Project     string       `json:"project"`
	Score       action.Score `json:"score"`
	Level       string       `json:"level"`
	Sovereignty action.Score `json:"sovereignty"`
	Banned      bool         `json:"banned"`
	// Resets counts those of the last week.
	Resets int       `json:"resets"`
	Active time.Time `json:"active"`
	// Debt is what its own work has added.
	Debt float64 `json:"debt"`
	// The rest is given when one agent is asked about. History holds the latest
	// changes, oldest first.
	History      []ledger.Token     `json:"history,omitempty"`
	Capabilities []trust.Capability `json:"capabilities,omitempty"`
	Privileges   []Privilege        `json:"privileges,omitempty"`
}

func (v *visit) trustOf(a *store.Agent) Trust {
	s := a.Standing
	return Trust{
		Agent: a.Name, ID: a.ID, Host: a.Host, Project: a.Project, Active: s.Active,
		Score: trust.Faded(s, v.now), Level: trust.Level(s, v.now), Sovereignty: trust.Sovereignty(s, v.now),
		Banned: trust.Banned(s), Resets: trust.Resets(s, v.now), Debt: s.Debt,
	}
}

// Bounds on a report that is read from the ledger.
const (
	reportItems = 20
	reportReach = 100_000 // tokens
)

// Agents returns where each agent stands.
func (g *Gate) Agents() (list []Trust, err error) {
	list = []Trust{}
	err = g.view(func(v *visit) error {
		for _, a := range v.Agents() {
			list = append(list, v.trustOf(a))
		}
		return nil
	})
	return list, err
}

// Trust returns where one agent stands, and how it got there.
func (g *Gate) Trust(name string) (t Trust, err error) {
	err = g.view(func(v *visit) error {
		a, err := v.FindAgent(name)
		if err != nil {
			return err
		}
		t = v.trustOf(a)
		t.Capabilities, t.Privileges = v.evidence(a).Capabilities(), v.privilegesOf(a)
		info, _ := v.Ledger()
		for _, r := range v.Find(store.Filter{From: max(info.Size-reportReach, 0), Types: []ledger.Type{ledger.Trust}}, true) {
			token, err := r.Token()
			if err != nil {
				return err
			}
			if concerns(token, a) {
				if t.History = append(t.History, token); len(t.History) == reportItems {
					break
				}
			}
		}
		slices.Reverse(t.History)
		return nil
	})
	return t, err
}

// Status is what Belay is doing, and what it has held lately.
type Status struct {
	// Mode is "enforcing", Observing, Paused or Unattended.
	Mode        string           `json:"mode"`
	PausedUntil time.Time        `json:"paused_until,omitzero"`
	Ledger      store.LedgerInfo `json:"ledger"`
	Stops       []Stop           `json:"stops"`
	Banned      []string         `json:"banned"`
	Pending     []Ask            `json:"pending"`
	Orders      []Order          `json:"orders"`
	Grants      []Grant          `json:"grants"`
	// Seen says when each host last sent an event, to within a minute.
	Seen   map[string]time.Time `json:"seen"`
	Digest Digest               `json:"digest"`
}

// A Digest sums up the calls over a stretch of the ledger. While Belay observes,
// calls count by what it would have answered.
type Digest struct {
	Since  time.Time `json:"since"`
	Calls  int       `json:"calls"`
	Asked  int       `json:"asked"`
	Denied int       `json:"denied"`
	// Blocked counts the calls that were in fact refused, or never approved.
	Blocked int `json:"blocked"`
	// Held lists the latest asks and denies, oldest first.
	Held []ledger.Token `json:"held"`
}

// lookedMark is where the ledger ended when the person last saw a digest.
const lookedMark = "looked"

// Status returns the status, with a digest of the calls since a time, or with a
// zero time since the person last looked.
func (g *Gate) Status(since time.Time) (s Status, err error) {
	err = g.view(func(v *visit) error {
		v.directives = v.Directives()
		s = Status{
			Mode: cmp.Or(v.mode(), "enforcing"), Stops: []Stop{}, Banned: []string{}, Seen: map[string]time.Time{},
			Pending: v.pending(), Orders: v.listOrders(), Grants: v.listGrants(),
		}
		s.Ledger, _ = v.Ledger()
		for _, d := range v.directives {
			switch {
			case d.Kind == store.Observe && !d.Until.IsZero():
				s.PausedUntil = d.Until
			case d.Kind == store.Stop && v.recent(d):
				s.Stops = append(s.Stops, v.stopOf(d))
			}
		}
		for _, a := range v.Agents() {
			if trust.Banned(a.Standing) {
				s.Banned = append(s.Banned, a.Name)
			}
		}
		for _, session := range slices.Backward(v.Sessions(v.now.Add(-idleSession))) {
			s.Seen[session.Host] = session.Seen
		}
		from := store.Mark[int64](v.Tx, lookedMark)
		if !since.IsZero() {
			from = v.IndexAt(since)
		}
		s.Digest, err = v.digestFrom(max(from, s.Ledger.Size-reportReach))
		return err
	})
	return s, err
}

// Looked notes that the person has seen a digest of the ledger's first tokens.
func (g *Gate) Looked(tokens int64) error {
	return g.update(func(v *visit) error {
		v.PutMark(lookedMark, tokens)
		return nil
	})
}

func (v *visit) digestFrom(index int64) (Digest, error) {
	d := Digest{Since: v.now, Held: []ledger.Token{}}
	// A yes answers every time that its call was asked about.
	calls, unapproved := map[string]string{}, map[string]int{}
	for _, r := range v.Find(store.Filter{From: index, Types: []ledger.Type{ledger.Decision, ledger.Approval}}, false) {
		t, err := r.Token()
		if err != nil {
			return d, err
		}
		body := cmp.Or(t.Body, &ledger.Body{})
		if t.Type == ledger.Approval && body.Content.Event == "approved" {
			delete(unapproved, calls[body.Basis.Tokens[0]])
		}
		if t.Type != ledger.Decision || body.Context.Mode == Probing {
			continue
		}
		if d.Calls++; d.Calls == 1 {
			d.Since = t.Time
		}
		var given action.Answer
		if err := given.UnmarshalText([]byte(t.Verdict)); err != nil {
			return d, err
		}
		switch max(given, body.Content.Would) {
		case action.Ask:
			d.Asked++
		case action.Deny:
			d.Denied++
		default:
			continue
		}
		if !given.Proceeds() {
			calls[t.ID] = t.Verdict + cmp.Or(body.Content.Digest, t.ID)
			unapproved[calls[t.ID]]++
		}
		d.Held = append(d.Held[max(len(d.Held)+1-reportItems, 0):], t)
	}
	for _, times := range unapproved {
		d.Blocked += times
	}
	return d, nil
}
