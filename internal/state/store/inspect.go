package store

import (
	"iter"
	"slices"
	"sync"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/belay-dev/belay/internal/state/ledger"
)

// An Inspector reads tokens in order to show them. It checks each against its
// hashes, the next token and the recorded erasures, and sets [ledger.Token.Fault]
// on one that fails. Only [Store.Verify] checks the ledger as a whole.
type Inspector struct {
	tx   *Tx
	info LedgerInfo
}

// Inspect returns an inspector for the ledger that the transaction now reads.
func Inspect(tx *Tx) Inspector {
	info, _ := tx.Ledger()
	return Inspector{tx, info}
}

// Tokens returns the first limit of the records as tokens, in their order.
func (in Inspector) Tokens(records iter.Seq2[int64, ledger.Record], limit int) []ledger.Token {
	// All are read first, as one read of tokens would end another.
	var indexes []int64
	read := map[int64]ledger.Record{}
	for index, r := range records {
		if indexes, read[index] = append(indexes, index), r; len(indexes) == limit {
			break
		}
	}
	tokens := make([]ledger.Token, len(indexes))
	for i, index := range indexes {
		next, found := read[index+1]
		if !found {
			next, _ = in.tx.record(index + 1)
		}
		tokens[i] = in.check(index, read[index], next)
	}
	return tokens
}

// At returns the token at an index.
func (in Inspector) At(index int64) ledger.Token {
	r, _ := in.tx.record(index)
	next, _ := in.tx.record(index + 1)
	return in.check(index, r, next)
}

// Proven is At, and also checks the token against the signed checkpoint, which
// takes a read for each level of the tree.
func (in Inspector) Proven(index int64) ledger.Token {
	t := in.At(index)
	if r, _ := in.tx.record(index); t.Fault == "" && in.contradictsCheckpoint(index, r) {
		return ledger.Damaged(in.info.ID, index, ledger.FaultUnsigned)
	}
	return t
}

func (in Inspector) check(index int64, r, next ledger.Record) ledger.Token {
	t := r.Inspect(in.info.ID, index)
	switch {
	case t.Fault != "":
	case next.Disowns(r):
		return ledger.Damaged(in.info.ID, index, ledger.FaultChain)
	case next.Head == nil && in.contradictsCheckpoint(index, r):
		return ledger.Damaged(in.info.ID, index, ledger.FaultUnsigned)
	case t.Body == nil && !in.erased(index):
		t.Fault = ledger.FaultRemoved
	}
	return t
}

// contradictsCheckpoint is false if the proof needs another token that is lost.
func (in Inspector) contradictsCheckpoint(index int64, r ledger.Record) bool {
	point, err := ledger.OpenCheckpoint(in.info.Checkpoint, in.info.Key)
	if err != nil || index >= point.Size {
		return true
	}
	proof, err := tlog.ProveRecord(point.Size, index, in.tx)
	return err == nil && tlog.CheckRecord(proof, point.Size, point.Root, index, tlog.RecordHash(r.Head)) != nil
}

// erased reports whether an erase token accounts for the missing body at an index.
func (in Inspector) erased(index int64) bool {
	return in.tx.store.erased.covers(in, index) ||
		slices.ContainsFunc(in.tx.Erasures(), func(e *Erasure) bool { return ledger.Covers(e.Spans, index) })
}

// erasedSpans remembers what the erase tokens say, so that the ledger is searched
// for them once and not for every page.
type erasedSpans struct {
	mu       sync.Mutex
	byLedger map[string]searchedRange
}

// A searchedRange holds the spans of the erase tokens from index from up to to.
type searchedRange struct {
	from, to int64
	spans    []ledger.Span
}

// searchStride is how many tokens one query searches, within PostgreSQL's time limit.
const searchStride = 1 << 16

func (e *erasedSpans) covers(in Inspector, index int64) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	known, ok := e.byLedger[in.info.ID]
	if !ok {
		known = searchedRange{from: index, to: index}
	}
	// An erase token comes after the tokens that it names.
	if !ledger.Covers(known.spans, index) {
		known.spans = slices.Concat(known.spans, in.erasures(index, known.from), in.erasures(known.to, in.info.Size))
		known.from, known.to = min(known.from, index), max(known.to, in.info.Size)
	}
	if in.tx.err == nil {
		if e.byLedger == nil {
			e.byLedger = map[string]searchedRange{}
		}
		e.byLedger[in.info.ID] = known
	}
	return ledger.Covers(known.spans, index)
}

func (in Inspector) erasures(from, to int64) (spans []ledger.Span) {
	for ; from < to; from += searchStride {
		for _, index := range in.tx.holding("head", members("type", ledger.Erase)[0], from, min(from+searchStride, to)) {
			r, _ := in.tx.record(index)
			if t := r.Inspect(in.info.ID, index); t.Body != nil {
				spans = append(spans, t.Body.Content.Erased...)
			}
		}
	}
	return spans
}

// provenToken is [Inspector.Proven] for an id, which in a team may be of any ledger.
func provenToken(tx *Tx, id string) (ledger.Token, error) {
	defer func(before int64) { tx.number = before }(tx.number)
	tx.turnTo(id)
	in := Inspect(tx)
	name, index, err := ledger.ParseID(id)
	if err == nil && (index >= in.info.Size || name != "" && name != in.info.ID) {
		_, _, err = tx.Record(id)
	}
	if err != nil {
		return ledger.Token{}, err
	}
	return in.Proven(index), nil
}
