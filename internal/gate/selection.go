package gate

import (
	"maps"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/store"
)

// A selection is the tokens that an erasure covers, in all ledgers. It is made
// while calls go on, and brought up to date in the erasure's transaction.
type selection struct {
	Erasure
	ids map[string]bool
	// quoted holds those whose text later tokens repeat.
	quoted map[string]bool
	// searched is how many tokens of each ledger have been looked at.
	searched map[string]int64
}

func newSelection(e Erasure) selection {
	return selection{e, map[string]bool{}, map[string]bool{}, map[string]int64{}}
}

func (s selection) clone() selection {
	return selection{s.Erasure, maps.Clone(s.ids), maps.Clone(s.quoted), maps.Clone(s.searched)}
}

func (s selection) add(t ledger.Token) {
	if t.Body == nil || !t.Type.Erasable() {
		return
	}
	if s.ids[t.ID] = true; t.Type == ledger.Prompt || t.Type == ledger.Decision {
		s.quoted[t.ID] = true
	}
}

// spans returns the selected tokens of each ledger.
func (s selection) spans() map[string][]ledger.Span {
	indexes, spans := map[string][]int64{}, map[string][]ledger.Span{}
	for id := range s.ids {
		name, index, _ := ledger.ParseID(id) // the ledger made it
		indexes[name] = append(indexes[name], index)
	}
	for name, indexes := range indexes {
		slices.Sort(indexes)
		for _, index := range indexes {
			spans[name] = ledger.Extend(spans[name], index)
		}
	}
	return spans
}

// search adds to a selection from the tokens that it has not looked at.
func (v *visit) search(s selection) error {
	filter, matches, err := v.matcher(s.Erasure)
	if err != nil {
		return err
	}
	if err := v.gather(s, filter, matches); err != nil {
		return err
	}
	// A job keeps more of its words than its token does.
	for _, j := range v.Jobs() {
		if j.Task != nil && s.Names(j.Task.Text, j.Task.Shell, j.Task.Verify) {
			if t, err := v.Token(j.Token); err == nil && t.Body != nil && s.Session == "" && matches(t) {
				s.add(t)
			}
		}
	}
	ledgers := slices.Collect(v.Ledgers())
	// A token quotes an earlier one, so one pass from the first finds them all,
	// unless a session went from daemon to daemon.
	var rest store.Filter
	if spans := s.spans(); len(ledgers) == 1 && len(spans) == 1 {
		rest.From = spans[ledgers[0].ID][0][0]
	}
	for known := 0; known < len(s.quoted); {
		known = len(s.quoted)
		if err := v.gather(s, rest, func(t ledger.Token) bool { return quotes(t, s.quoted) }); err != nil {
			return err
		}
		if len(ledgers) == 1 {
			break
		}
	}
	for _, info := range ledgers {
		s.searched[info.ID] = info.Size
	}
	return nil
}

func (v *visit) gather(s selection, filter store.Filter, wanted func(ledger.Token) bool) error {
	from := filter.From
	for info := range v.Ledgers() {
		filter.From = max(from, s.searched[info.ID])
		for index, r := range v.Find(filter, false) {
			// An edited body may still hold what is to be erased, and so may one that cannot be read.
			t, err := r.Token()
			if err != nil {
				t = r.Inspect(info.ID, index)
				t.Body = new(ledger.Body)
			}
			if t.Body != nil && wanted(t) {
				s.add(t)
			}
		}
	}
	return nil
}

// quotes reports whether a token repeats text from one of the given tokens: a
// decision or an order repeats the request, and an outcome the call.
func quotes(t ledger.Token, ids map[string]bool) bool {
	basis := t.Body.Basis.Tokens
	return (t.Type == ledger.Decision || t.Type == ledger.Outcome || t.Type == ledger.Order) && len(basis) > 0 && ids[basis[0]]
}

// matcher returns a filter and a further test for the tokens that an erasure names.
func (v *visit) matcher(e Erasure) (f store.Filter, matches func(ledger.Token) bool, err error) {
	f = store.Filter{Session: e.Session, Text: e.Text}
	named := map[string]bool{}
	for _, id := range e.IDs {
		t, err := v.Token(id)
		if err != nil {
			return f, nil, err
		}
		if len(named) == 0 || t.Index < f.From {
			f.From = t.Index
		}
		named[t.ID], f.To = true, max(f.To, t.Index+1)
	}
	var agent *store.Agent
	if e.Agent != "" {
		if agent, err = v.FindAgent(e.Agent); err != nil {
			return f, nil, err
		}
	}
	return f, func(t ledger.Token) bool {
		return (len(named) == 0 || named[t.ID]) && (agent == nil || concerns(t, agent)) && (e.Before.IsZero() || t.Time.Before(e.Before))
	}, nil
}

// concerns reports whether a token is the agent's, or the owner's word about it.
func concerns(t ledger.Token, a *store.Agent) bool {
	if t.Actor != ledger.Owner {
		return t.Actor == a.ID
	}
	if t.Body == nil {
		return false
	}
	host, _, _ := strings.Cut(strings.TrimPrefix(t.Body.Context.Actor, "jis:"), ":")
	return t.Body.Context.Actor == actorOf(host, a)
}
