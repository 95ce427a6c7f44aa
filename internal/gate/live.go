package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/belay-dev/belay/internal/judge/trust"
	"github.com/belay-dev/belay/internal/pause"
	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/store"
)

// A Situation is what holds agents now, and what waits for a person.
type Situation struct {
	// Mode is "enforcing", Observing, Paused or Unattended.
	Mode        string    `json:"mode"`
	PausedUntil time.Time `json:"paused_until,omitzero"`
	Stops       []Stop    `json:"stops"`
	Banned      []string  `json:"banned"`
	Pending     []Ask     `json:"pending"`
}

func (v *visit) situation() Situation {
	v.directives = v.Directives()
	s := Situation{Mode: cmp.Or(v.mode(), "enforcing"), Stops: []Stop{}, Banned: []string{}, Pending: v.pending()}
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
	return s
}

// Situation returns the situation.
func (g *Gate) Situation() (Situation, error) { return read(g, (*visit).situation) }

// A Cursor says what a follower of the news has seen. The zero Cursor has seen nothing.
type Cursor struct {
	// After is how many tokens the ledger had, and State names the situation.
	After int64  `json:"after,omitzero,string"`
	State string `json:"state,omitempty"`
}

// News is what has happened since a cursor, and the cursor to go on from.
type News struct {
	Cursor
	// Tokens are the latest new ones, oldest first. Skipped counts those before them.
	Tokens  []ledger.Token `json:"tokens"`
	Skipped int64          `json:"skipped,omitzero"`
	// Situation is set if it has changed.
	Situation *Situation `json:"situation,omitempty"`
}

// However fast calls come, a follower costs one read of newsTokens in each newsPace.
const (
	newsTokens = 100
	newsPace   = 150 * time.Millisecond
)

// News returns what has happened since a cursor, once anything has or ctx ends.
func (g *Gate) News(ctx context.Context, seen Cursor) (News, error) {
	for {
		if seen != (Cursor{}) {
			pause.For(ctx, newsPace)
		}
		grown, changed := g.store.Grown(), g.Changed()
		news, err := g.newsSince(seen)
		if err != nil || news.Cursor != seen || ctx.Err() != nil {
			return news, err
		}
		select {
		case <-grown:
		case <-changed:
		case <-ctx.Done():
		}
	}
}

func (g *Gate) newsSince(seen Cursor) (news News, err error) {
	var situation Situation
	err = g.view(func(v *visit) error {
		info, _ := v.Ledger()
		from := max(seen.After, info.Size-newsTokens, 0)
		news.After, news.Skipped, situation = info.Size, from-max(seen.After, 0), v.situation()
		news.Tokens = store.Inspect(v.Tx).Tokens(v.Records(from, info.Size), newsTokens)
		return nil
	})
	text, _ := json.Marshal(situation) // it is plain data
	if news.State = g.key("situation", string(text)); news.State != seen.State {
		news.Situation = &situation
	}
	return news, err
}
