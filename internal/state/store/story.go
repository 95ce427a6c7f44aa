package store

import (
	"cmp"
	"slices"
	"time"

	"github.com/belay-dev/belay/internal/state/ledger"
)

// A Story is a token with those that it rests on, and those that rest on it.
type Story struct {
	ledger.Token
	Before []ledger.Token `json:"before"`
	After  []ledger.Token `json:"after"`
	// Next is set if the search for those after it stopped there, short of its ledger's end.
	Next int64 `json:"next,omitzero"`
}

const (
	// storyAfter is how many of the tokens that followed a story tells, from each ledger.
	storyAfter = 10
	// clockSlack is how far another daemon's clock may be behind.
	clockSlack = 5 * time.Second
)

// Story returns a token's story, looking for what followed among the next reach
// tokens of each ledger, or by default one stride.
func (s *Store) Story(id string, reach int64) (story Story, err error) {
	// The first is of the token's own ledger.
	var sequels []sequel
	err = s.View(func(tx *Tx) (err error) {
		tx.turnTo(id)
		if story, err = tx.beginStory(id); err != nil {
			return err
		}
		own, _ := tx.Ledger()
		sequels = []sequel{{own, story.Index + 1}}
		for other := range tx.Ledgers() {
			if other.ID != own.ID {
				sequels = append(sequels, sequel{other, tx.IndexAt(story.Time.Add(-clockSlack))})
			}
		}
		return nil
	})
	for i := 0; i < len(sequels) && err == nil; i++ {
		var next int64
		if next, err = s.continueStory(&story, sequels[i], cmp.Or(max(reach, 0), stride)); i == 0 && next < sequels[0].Size {
			story.Next = next
		}
	}
	if len(sequels) > 1 {
		slices.SortStableFunc(story.After, func(a, b ledger.Token) int { return a.Time.Compare(b.Time) })
	}
	return story, err
}

func (tx *Tx) beginStory(id string) (story Story, err error) {
	story = Story{Before: []ledger.Token{}, After: []ledger.Token{}}
	if story.Token, err = provenToken(tx, id); err != nil {
		return story, err
	}
	for _, id := range cmp.Or(story.Body, &ledger.Body{}).Basis.Tokens {
		t, err := provenToken(tx, id)
		if err != nil {
			return story, err
		}
		story.Before = append(story.Before, t)
	}
	return story, nil
}

// A sequel is where in a ledger a story may go on.
type sequel struct {
	LedgerInfo
	from int64
}

// continueStory adds what followed in one ledger, and returns where it stopped.
func (s *Store) continueStory(story *Story, in sequel, reach int64) (next int64, err error) {
	end, room := in.from+min(reach, in.Size-in.from), storyAfter
	for next = in.from; err == nil && next < end && room > 0; {
		from := next
		next = min(from+page, end)
		err = s.View(func(tx *Tx) error {
			tx.number = in.number
			for _, index := range tx.holding("body", ledger.Quote(story.ID), from, next) {
				if t := Inspect(tx).At(index); t.Fault != "" || t.Body != nil && slices.Contains(t.Body.Basis.Tokens, story.ID) {
					story.After = append(story.After, t)
					if room--; room == 0 {
						next = index + 1
						break
					}
				}
			}
			return nil
		})
	}
	return next, err
}

// holding returns the indexes in a range whose head or body holds the bytes. The database
// looks, since handing over each row would cost several times as much.
func (tx *Tx) holding(column string, text []byte, from, to int64) (indexes []int64) {
	place := `instr(` + column + `, $3)`
	if tx.store.Shared() {
		place = `position($3 IN ` + column + `)`
	}
	for row := range tx.rows(`SELECT seq FROM tokens WHERE seq >= $1 AND seq < $2 AND `+place+` > 0 ORDER BY seq`, tx.seq(from), tx.seq(to), text) {
		var seq int64
		if tx.ok(row.Scan(&seq)) {
			indexes = append(indexes, seq&End)
		}
	}
	return indexes
}
