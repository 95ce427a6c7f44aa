package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/state/ledger"
)

// A Query selects tokens in a person's terms. Its zero value selects all.
type Query struct {
	// Agent is a name or an id, and Session the host's id for a conversation.
	Agent   string `json:"agent,omitempty"`
	Session string `json:"session,omitempty"`
	// Verdict and Type are lists, separated by commas.
	Verdict string `json:"verdict,omitempty"`
	Type    string `json:"type,omitempty"`
	// Text must occur in the body, in any letter case.
	Text  string    `json:"text,omitempty"`
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
}

// ErrBadQuery marks a query that no token could meet.
var ErrBadQuery = errors.New("bad filter")

func words(list string) []string {
	return strings.FieldsFunc(strings.ToLower(list), func(r rune) bool { return r == ',' || r == ' ' })
}

// Filter returns the filter that a query stands for.
func (tx *Tx) Filter(q Query) (Filter, error) {
	f := Filter{Session: q.Session, Text: q.Text, Verdicts: words(q.Verdict)}
	for _, verdict := range f.Verdicts {
		if err := new(action.Answer).UnmarshalText([]byte(verdict)); err != nil {
			return f, fmt.Errorf("%w: %w", ErrBadQuery, err)
		}
	}
	for _, name := range words(q.Type) {
		if !slices.Contains(ledger.Types, ledger.Type(name)) {
			return f, fmt.Errorf("%w: %q is not a type of token; want one of %v", ErrBadQuery, name, ledger.Types)
		}
		f.Types = append(f.Types, ledger.Type(name))
	}
	if q.Agent != "" {
		agent, err := tx.FindAgent(q.Agent)
		if err != nil {
			return f, err
		}
		f.Actor = agent.ID
	}
	if !q.Since.IsZero() {
		f.From = tx.IndexAt(q.Since)
	}
	if !q.Until.IsZero() {
		if f.To = tx.IndexAt(q.Until); f.To == 0 {
			f.From = End
		}
	}
	return f, nil
}

// Paging says which page of a listing is wanted.
type Paging struct {
	// Before is the Next of the page before. Without it the page is the first.
	Before int64 `json:"before,omitzero,string"`
	// Limit is the most tokens to list.
	Limit int `json:"limit,omitzero,string"`
}

// Bounds on a page, in tokens.
const (
	pageLimit, maxPageLimit = 50, 500
	// stride is how many one read looks at, so that no reader is held for long.
	stride = 1024
)

// Bounds returns the index at which the page ends in a ledger of a size, and its limit.
func (p Paging) Bounds(size int64) (end int64, limit int, err error) {
	if p.Before < 0 || p.Limit < 0 || p.Limit > maxPageLimit {
		return 0, 0, fmt.Errorf("%w: before cannot be negative, and limit must be from 1 to %d", ErrBadQuery, maxPageLimit)
	}
	return min(cmp.Or(p.Before, size), size), cmp.Or(p.Limit, pageLimit), nil
}

// A Search asks for one page of the tokens that a query selects.
type Search struct {
	Query
	Paging
	// Reach is the most tokens to look at. The default is one stride.
	Reach int64 `json:"reach,omitzero,string"`
}

// A Page is a part of a listing, newest first. It can be short, or empty, and
// still have a next.
type Page struct {
	Tokens []ledger.Token `json:"tokens"`
	// Next is where the next page begins, unless this one is the last.
	Next int64 `json:"next,omitzero"`
	// Looked counts the tokens that were looked at, of the Size that the ledger has.
	Looked int64 `json:"looked"`
	Size   int64 `json:"size"`
	// Team reports that other daemons may have ledgers too, which were not searched.
	Team bool `json:"team,omitzero"`
}

// Search returns a page. Its cost is bounded by its reach, whatever the ledger's size.
func (s *Store) Search(ctx context.Context, q Search) (p Page, err error) {
	if q.Reach < 0 {
		return p, fmt.Errorf("%w: reach cannot be negative", ErrBadQuery)
	}
	var f Filter
	err = s.View(func(tx *Tx) (err error) {
		info, _ := tx.Ledger()
		p = Page{Tokens: []ledger.Token{}, Size: info.Size, Team: s.Shared()}
		f, err = tx.Filter(q.Query)
		return err
	})
	end, limit, boundsErr := q.Bounds(cmp.Or(f.To, p.Size))
	if err = cmp.Or(err, boundsErr); err != nil {
		return p, err
	}
	oldest, floor := f.From, max(f.From, end-cmp.Or(q.Reach, stride))
	for p.Next = end; p.Next > floor && len(p.Tokens) < limit && err == nil; {
		f.From, f.To = max(floor, p.Next-stride), p.Next
		err = cmp.Or(s.View(func(tx *Tx) error { return p.extend(tx, f, limit) }), ctx.Err())
	}
	if p.Looked = end - p.Next; p.Next <= oldest {
		p.Next = 0
	}
	return p, err
}

func (p *Page) extend(tx *Tx, f Filter, limit int) error {
	p.Tokens = append(p.Tokens, Inspect(tx).Tokens(tx.Find(f, true), limit-len(p.Tokens))...)
	if p.Next = f.From; len(p.Tokens) == limit {
		p.Next = p.Tokens[limit-1].Index
	}
	return nil
}

// Receipt returns a token with the proof that it is in the ledger. It fails with
// a [*ledger.Fault] for a token that was changed.
func (s *Store) Receipt(id string) (receipt ledger.Line, err error) {
	err = s.View(func(tx *Tx) error {
		t, err := provenToken(tx, id)
		if err != nil {
			return err
		}
		if t.Fault != "" {
			return fmt.Errorf("no receipt can be given, as %w; run `belay verify`", t.Err())
		}
		tx.turnTo(id)
		r, _ := tx.record(t.Index)
		info, _ := tx.Ledger()
		receipt, err = ledger.Receipt(r, t.Index, info.Checkpoint, info.Key, tx)
		return err
	})
	return receipt, err
}
