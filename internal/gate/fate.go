package gate

import (
	"cmp"
	"slices"
	"time"

	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/store"
)

// A Fate is what has become of an ask.
type Fate struct {
	// Ask has the id by which it was first followed.
	Ask
	// Expires and Session, the host's id for the conversation, are set while it waits.
	Expires time.Time
	Session string
	// Outcome is then "approved", "refused" or "expired". It is "closed" if the
	// answer was erased or is out of this daemon's reach. How is the answer's reason.
	Outcome, How string
}

// Fates returns the fates of the asks with the given ids, and then those of all
// other asks that wait, oldest first.
func (g *Gate) Fates(ids ...string) (fates []Fate, err error) {
	err = g.view(func(v *visit) error {
		known := map[string]bool{}
		for _, id := range ids {
			fate, digest := v.fate(id)
			fate.ID, known[digest] = id, known[digest] || fate.Outcome == ""
			fates = append(fates, fate)
		}
		for _, a := range v.Approvals(v.now.Add(-askLife)) {
			if a.Approved == "" && !known[a.Digest] {
				fates = append(fates, v.waiting(a))
			}
		}
		return nil
	})
	return fates, err
}

func (v *visit) waiting(a *store.Approval) Fate {
	fate := Fate{Ask: v.askOf(a), Expires: a.Asked.Add(askLife)}
	if s := v.Session(a.Session); s != nil {
		fate.Session = s.Name
	}
	return fate
}

func (v *visit) fate(id string) (fate Fate, digest string) {
	t, err := v.Token(id)
	if err != nil || t.Body == nil {
		return Fate{Outcome: "closed"}, ""
	}
	digest = t.Body.Content.Digest
	fate.Ask = Ask{Agent: v.whom(store.AgentScope(t.Actor)), Asked: t.Time, Call: t.Body.Content.Tool + ": " + t.Body.Content.Text}
	a := v.Approval(digest)
	switch open := a != nil && slices.Contains(a.IDs, id); {
	case open && a.Approved != "":
		fate.Outcome, fate.How = v.answerIn(a.Approved)
	case open && v.now.Sub(a.Asked) >= askLife:
		fate.Outcome = "expired"
	case open:
		fate = v.waiting(a)
	default:
		fate.Outcome, fate.How = v.answerIn(v.findAnswer(t))
	}
	return fate, digest
}

// findAnswer returns the token that answered an ask that is no longer kept.
func (v *visit) findAnswer(ask ledger.Token) string {
	for _, d := range only(store.Refusal, v.Directives()) {
		if slices.Contains(d.Refused.IDs, ask.ID) {
			return d.ID
		}
	}
	var answers []ledger.Token // gathered first, as one read of tokens would end another
	from := v.IndexAt(ask.Time)
	for index, r := range v.Find(store.Filter{From: from, To: from + reportReach, Actor: ledger.Owner, Types: []ledger.Type{ledger.Approval}}, false) {
		if t := r.Inspect("", index); t.Body != nil && len(t.Body.Basis.Tokens) > 0 {
			answers = append(answers, t)
		}
	}
	for _, t := range answers {
		if asked, err := v.Token(t.Body.Basis.Tokens[0]); err == nil && asked.Body != nil && asked.Body.Content.Digest == ask.Body.Content.Digest {
			return t.ID
		}
	}
	return ""
}

func (v *visit) answerIn(id string) (outcome, how string) {
	t, err := v.Token(id)
	if err != nil || t.Body == nil {
		return "closed", ""
	}
	return t.Body.Content.Event, cmp.Or(t.Body.Content.Text, t.Body.Intent.Reason)
}

// RecordChat appends a token for what a person did through chat, and returns its id.
func RecordChat(tx *store.Tx, actor, event, text, by string) string {
	return (&visit{Tx: tx}).record(ledger.Entry{Actor: actor, Type: ledger.Chat, Body: ledger.Body{
		Content: ledger.Content{Event: event, Text: text},
		Intent:  ledger.Intent{Reason: by},
	}})
}
