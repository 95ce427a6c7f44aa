package gate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/belay-dev/belay/internal/judge/redact"
	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/store"
)

// An Erasure says which tokens' bodies to erase: those that meet all that is set.
type Erasure struct {
	IDs     []string `json:"ids,omitempty"`
	Agent   string   `json:"agent,omitempty"`
	Session string   `json:"session,omitempty"`
	// Text must occur in the body, in any letter case.
	Text   string    `json:"text,omitempty"`
	Before time.Time `json:"before,omitzero"`
	// DryRun only counts.
	DryRun bool `json:"dry_run,omitempty"`
}

// Names reports whether the erasure is of a text, and one of texts holds that.
func (e Erasure) Names(texts ...string) bool {
	return strings.TrimSpace(e.Text) != "" && strings.Contains(strings.ToLower(strings.Join(texts, "\n")), strings.ToLower(e.Text))
}

// Erased says what an erasure did.
type Erased struct {
	// ID is the erase token, if anything was erased.
	ID     string `json:"id,omitempty"`
	Tokens int    `json:"tokens"`
	// Elsewhere lists the other daemons' ledgers that lost bodies. Each daemon
	// deletes its own snapshots of them, now or when it next runs.
	Elsewhere []string `json:"elsewhere,omitempty"`
	// Copies names the files whose saved copies held the text. They are erased too.
	Copies []string `json:"copies,omitempty"`
	// Note explains an erasure that found nothing because nothing was kept.
	Note string `json:"note,omitempty"`
}

// Erase removes the bodies of the chosen tokens and of those that quote them,
// with their snapshots and every other copy in the state. The ledger still verifies.
func (g *Gate) Erase(e Erasure) (result Erased, err error) {
	if len(e.IDs) == 0 && e.Agent == "" && e.Session == "" && strings.TrimSpace(e.Text) == "" && e.Before.IsZero() {
		return result, fmt.Errorf("%w: say what to erase: tokens, an agent, a session, a text or a date", ErrRefused)
	}
	found := newSelection(e)
	err = g.view(func(v *visit) error { return v.search(found) })
	if result.Tokens = len(found.ids); err == nil && !e.DryRun {
		err = g.update(func(v *visit) error {
			all := found.clone()
			if err := v.search(all); err != nil {
				return err
			}
			result = v.erase(all)
			return nil
		})
	}
	if result.Tokens == 0 && redact.Text(e.Text) != e.Text {
		result.Note = "Such data is redacted before it is stored, so no token holds it."
	}
	if err != nil {
		return result, err
	}
	if e.DryRun {
		live, err := store.Read(g.store, liveSnapshots)
		if err == nil {
			result.Copies, err = g.keeper.Holders(context.Background(), e.Text, live)
		}
		return result, err
	}
	// Purging even when nothing matched lets a repeat finish an erasure that a crash cut short.
	g.previews.clear()
	g.outline.clear()
	result.Copies, err = g.eraseCopies(context.Background(), e.Text)
	if err := errors.Join(err, g.store.Purge()); err != nil {
		return result, fmt.Errorf("the tokens are erased, but traces may remain in %s until the command is repeated: %w", g.options.State, err)
	}
	return result, nil
}

// erase removes the selected bodies from every ledger, and all copies of them.
func (v *visit) erase(s selection) Erased {
	v.scrubNames(s.Erasure)
	result := Erased{Tokens: len(s.ids)}
	if result.Tokens == 0 {
		return result
	}
	v.Ring(store.ErasureBell)
	v.scrub(s.ids)
	v.scrubSchedule(s.ids)
	v.scrubTasks(s.ids)
	v.EraseChat(s.ids)
	own, _ := v.Ledger()
	byLedger := s.spans()
	for info := range v.Ledgers() {
		spans := byLedger[info.ID]
		if len(spans) == 0 {
			continue
		}
		v.EraseBodies(spans)
		v.eraseSnapshots(s.ids)
		if info.ID == own.ID {
			result.ID = v.ownTo(spans)
			continue
		}
		result.ID = v.record(ledger.Entry{Type: ledger.Erase, Body: ledger.Body{
			Content: ledger.Content{Text: "tokens of ledger " + info.ID, Digest: store.ErasureDigest(info.ID, spans)},
		}})
		v.PutErasure(&store.Erasure{Token: result.ID, Spans: spans})
		result.Elsewhere = append(result.Elsewhere, info.ID)
	}
	return result
}

// maxSpans bounds the size of one erase token.
const maxSpans = 10_000

// ownTo records that bodies are gone from this daemon's ledger. Nothing of the
// request is kept, as such a token can never be erased.
func (v *visit) ownTo(spans []ledger.Span, basis ...string) (id string) {
	for part := range slices.Chunk(spans, maxSpans) {
		id = v.record(ledger.Entry{Type: ledger.Erase, Body: ledger.Body{Content: ledger.Content{Erased: part}, Basis: ledger.Basis{Tokens: basis}}})
	}
	return id
}

// finishErasures does this machine's part of what other daemons have erased.
func (g *Gate) finishErasures() error {
	left, err := store.Read(g.store, (*store.Tx).Erasures)
	if err != nil || len(left) == 0 {
		return err
	}
	g.previews.clear()
	if _, err := g.eraseCopies(context.Background(), ""); err != nil {
		return err
	}
	return g.update(func(v *visit) error {
		for _, e := range left {
			v.ownTo(e.Spans, e.Token)
			v.DropErasure(e)
		}
		return nil
	})
}

// scrubNames removes what an erasure names from the state that no token stands for.
// A conversation that goes on gets its name back from its host.
func (v *visit) scrubNames(e Erasure) {
	for _, s := range v.Sessions(time.Time{}) {
		if e.Names(s.Name) || e.Session != "" && e.Session == s.Name {
			s.Name = s.ID
			v.PutSession(s)
		}
	}
	if e.Text != "" {
		v.ErasePinned(func(pointer, value string) bool { return e.Names(pointer, value) })
	}
}

// scrub removes the copies of erased tokens' text from the working state.
// Stops, orders and refusals stay in force, without their words.
func (v *visit) scrub(erased map[string]bool) {
	isErased := func(id string) bool { return erased[id] }
	for _, s := range v.Sessions(time.Time{}) {
		if erased[s.Prompt] {
			s.Request = ""
			v.PutSession(s)
		}
		v.eraseFlow(s, erased)
	}
	for _, a := range v.Approvals(time.Time{}) {
		if slices.ContainsFunc(a.IDs, isErased) {
			v.DropApproval(a.Digest)
		}
	}
	for _, d := range v.Directives() {
		switch {
		case d.Kind == store.Order && erased[d.ID]:
			o := orderOf(d)
			o.Words, o.Subject = "", ""
			d.Order, _ = json.Marshal(o) // an order is plain data
			v.PutDirective(d)
		case d.Kind == store.Refusal && slices.ContainsFunc(d.Refused.IDs, isErased):
			d.Refused.Call, d.Refused.Findings = "", nil
			v.PutDirective(d)
		case d.Kind == store.Grant && erased[d.ID]:
			v.DropDirective(d)
		}
	}
}
