package store

import (
	"slices"
	"testing"

	"github.com/belay-dev/belay/internal/state/vault"
)

func TestSavedIsListedNewestFirst(t *testing.T) {
	onBoth(t, func(f *fixture) {
		var tokens []string
		f.do(func(tx *Tx) {
			for tokens = nil; len(tokens) < 12; {
				tokens = append(tokens, tx.Append(entry("call")))
				tx.PutSaved(&Saved{Token: tokens[len(tokens)-1]})
			}
			tx.PutSaved(&Saved{Token: tokens[0], Snapshots: []*vault.Snapshot{{Changes: 3}}})
			tx.DropSaved(tokens[11])
		})
		f.reopen()
		f.must(f.View(func(tx *Tx) error {
			var got []string
			for s := range tx.AllSaved() {
				got = slices.Insert(got, 0, s.Token)
			}
			if !slices.Equal(got, tokens[:11]) || tx.Saved(tokens[11]) != nil || tx.Saved(tokens[0]).Snapshots[0].Changes != 3 {
				f.Errorf("got %q, want %q with the first replaced", got, tokens[:11])
			}
			return nil
		}))
	})
}
