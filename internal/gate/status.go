package gate

import (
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
	err = g.report(func(v *visit) error {
		a, err := v.FindAgent(name)
		if err != nil {
			return err
		}
		t = v.trustOf(a)
		t.Capabilities, t.Privileges = v.evidence(a).Capabilities(), v.privilegesOf(a)
		history, err := v.trustHistory(a, store.Paging{Limit: reportItems})
		t.History = history.Tokens
		slices.Reverse(t.History)
		return err
	})
	return t, err
}

// Status is what Belay is doing, and what it has held lately.
type Status struct {
	Situation
	Ledger store.LedgerInfo `json:"ledger"`
	// Team reports that the state is in PostgreSQL, where other daemons may share it.
	Team   bool    `json:"team,omitempty"`
	Orders []Order `json:"orders"`
	Grants []Grant `json:"grants"`
	// Quarantined names the peers that are shut out.
	Quarantined []string `json:"quarantined,omitempty"`
	// Seen says when each host last sent an event, to within a minute.
	Seen   map[string]time.Time `json:"seen"`
	Digest Digest               `json:"digest"`
	// Trouble says why calls cannot be recorded, and so are refused.
	Trouble string `json:"trouble,omitempty"`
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

// lookedMark names where the ledger ended when the person last saw a digest.
func (v *visit) lookedMark() string {
	info, _ := v.Ledger()
	return "looked " + info.ID
}

// Status returns the status, with a digest of the calls since a time, or with a
// zero time since the person last looked.
func (g *Gate) Status(since time.Time) (s Status, err error) {
	err = g.report(func(v *visit) error {
		s = Status{Team: g.store.Shared(), Situation: v.situation(), Orders: v.listOrders(), Grants: v.listGrants()}
		s.Ledger, _ = v.Ledger()
		for _, p := range v.Peers() {
			if p.Quarantine != nil && len(p.Links) > 0 {
				s.Quarantined = append(s.Quarantined, p.Name)
			}
		}
		s.Seen = v.lastSeen(s.Ledger.Size)
		from := store.Mark[int64](v.Tx, v.lookedMark())
		if !since.IsZero() {
			from = v.IndexAt(since)
		}
		s.Digest = v.digestFrom(max(from, s.Ledger.Size-reportReach), s.Ledger.Size)
		return err
	})
	if full := g.store.CheckRoom(); full != nil {
		s.Trouble = full.Error()
	}
	return s, err
}

// Looked notes that the person has seen a digest of the ledger's first tokens.
func (g *Gate) Looked(tokens int64) error {
	return g.update(func(v *visit) error {
		v.PutMark(v.lookedMark(), tokens)
		return nil
	})
}

func (v *visit) digestFrom(from, to int64) Digest {
	d := Digest{Since: v.now, Held: []ledger.Token{}}
	oldest := from
	for first, run := range v.stretches(callTopic, from, to) {
		if d.Calls += len(run); len(run) > 0 {
			oldest = first + int64(run[0].offset)
		}
	}
	// A yes answers every earlier time that its call was asked about.
	approved, shown := map[uint32]bool{}, []int64{}
	for index, g := range v.gists(heldTopic, from, to) {
		switch action.Answer(g.meant) {
		case action.Ask:
			d.Asked++
		case action.Deny:
			d.Denied++
		default:
			approved[g.about] = true
			continue
		}
		if !action.Answer(g.given).Proceeds() && !approved[g.about] {
			d.Blocked++
		}
		if len(shown) < reportItems {
			shown = append(shown, index)
		}
	}
	inspector := store.Inspect(v.Tx)
	for _, index := range slices.Backward(shown) {
		d.Held = append(d.Held, inspector.At(index))
	}
	if d.Calls == 0 {
		return d
	}
	if first := inspector.At(oldest); !first.Time.IsZero() {
		d.Since = first.Time
	}
	return d
}
