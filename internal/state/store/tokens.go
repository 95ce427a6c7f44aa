package store

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sort"
	"strings"
	"time"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/belay-dev/belay/internal/state/ledger"
)

// End stands for the end of the ledger in a range of indexes.
const End = 1<<indexBits - 1

// Records yields the stored tokens from index from up to, not including, to.
func (tx *Tx) Records(from, to int64) iter.Seq2[int64, ledger.Record] {
	return tx.records(from, to, false)
}

// between scans a table's rows for a range of the ledger's indexes. It reads
// growing pages, as many a caller wants only a few rows.
func (tx *Tx) between(columns string, from, to int64, newestFirst bool, scan func(row) (seq int64, more bool)) {
	query := `SELECT ` + columns + ` WHERE seq >= $1 AND seq < $2 ORDER BY seq LIMIT $3`
	if newestFirst {
		query = strings.Replace(query, " LIMIT", " DESC LIMIT", 1)
	}
	from, to = tx.seq(from), tx.seq(to)
	for limit := 16; from < to; limit = min(4*limit, page) {
		count := 0
		for row := range tx.rows(query, from, to, limit) {
			seq, more := scan(row)
			if count++; !more {
				return
			}
			if newestFirst {
				to = seq
			} else {
				from = seq + 1
			}
		}
		if count < limit {
			return
		}
	}
}

const tokenColumns = `seq, head, salt, body, hashes FROM tokens`

func appendHashes(hashes []tlog.Hash, stored []byte) []tlog.Hash {
	for ; len(stored) >= tlog.HashSize; stored = stored[tlog.HashSize:] {
		hashes = append(hashes, tlog.Hash(stored))
	}
	return hashes
}

func (tx *Tx) records(from, to int64, newestFirst bool) iter.Seq2[int64, ledger.Record] {
	return func(yield func(int64, ledger.Record) bool) {
		tx.between(tokenColumns, from, to, newestFirst, func(row row) (int64, bool) {
			var (
				seq    int64
				r      ledger.Record
				hashes []byte
			)
			if !tx.ok(row.Scan(&seq, &r.Head, &r.Salt, &r.Body, &hashes)) {
				return 0, false
			}
			r.Hashes = appendHashes(nil, hashes)
			return seq, yield(seq&End, r)
		})
	}
}

func (tx *Tx) record(index int64) (record ledger.Record, found bool) {
	for _, r := range tx.Records(index, index+1) {
		record, found = r, true
	}
	return record, found
}

// ErrNotFound means that nothing has the given name or id.
var ErrNotFound = errors.New("not found")

// Record returns the stored token with the given id, and its index. In a team
// it may be of any ledger.
func (tx *Tx) Record(id string) (ledger.Record, int64, error) {
	name, index, err := ledger.ParseID(id)
	if err != nil {
		return ledger.Record{}, 0, err
	}
	defer func(before int64) { tx.number = before }(tx.number)
	tx.turnTo(id)
	info, _ := tx.Ledger()
	r, found := tx.record(min(index, End-1))
	if !found || name != "" && name != info.ID {
		return r, 0, fmt.Errorf("token %s: %w in ledger %s; `belay log` lists the tokens", id, ErrNotFound, info.ID)
	}
	return r, index, nil
}

// Token returns the token with the given id. One that does not match its hashes has a
// fault and no body. An [Inspector] checks more, for tokens that a person is shown.
func (tx *Tx) Token(id string) (ledger.Token, error) {
	r, index, err := tx.Record(id)
	if err != nil {
		return ledger.Token{}, err
	}
	name, _, _ := ledger.ParseID(id)
	if name == "" {
		name = Inspect(tx).info.ID
	}
	return r.Inspect(name, index), nil
}

// ReadHashes makes a transaction a [tlog.HashReader] for the ledger's tree.
func (tx *Tx) ReadHashes(indexes []int64) ([]tlog.Hash, error) {
	hashes := make([]tlog.Hash, len(indexes))
	for i, stored := range indexes {
		level, n := tlog.SplitStoredHashIndex(stored)
		index := (n+1)<<level - 1 // the token that completed that subtree
		r, _ := tx.record(index)
		if level >= len(r.Hashes) {
			return nil, fmt.Errorf("the ledger has lost token %d; run `belay verify`", index)
		}
		hashes[i] = r.Hashes[level]
	}
	return hashes, nil
}

// IndexAt returns the index of the first token at or after a time. It is only
// near that token if the clock was ever set back.
func (tx *Tx) IndexAt(at time.Time) int64 {
	info, _ := tx.Ledger()
	reached := func(i int) bool {
		var head []byte
		tx.scan([]any{&head}, `SELECT head FROM tokens WHERE seq = $1`, tx.seq(int64(i)))
		t, _ := ledger.Record{Head: head}.Token()
		return !t.Time.Before(at)
	}
	// Most times are recent, or before all, so the search widens from the end.
	size, back := int(info.Size), 1
	if reached(0) {
		return 0
	}
	for back < size && reached(size-back) {
		back *= 8
	}
	low := max(size-back, 0)
	return int64(low + sort.Search(size-back/8-low, func(i int) bool { return reached(low + i) }))
}

// A Filter selects tokens. Its zero value selects all.
type Filter struct {
	// From is the first index, and To, unless it is 0, the one after the last.
	From, To int64
	Actor    string
	// Types and Verdicts, unless empty, list those wanted.
	Types    []ledger.Type
	Verdicts []string
	// Session is the host's id for a conversation.
	Session string
	// Text must occur in the body, in any letter case.
	Text string
}

// Find yields the tokens that the filter selects, oldest or newest first.
func (tx *Tx) Find(f Filter, newestFirst bool) iter.Seq2[int64, ledger.Record] {
	if f.To == 0 {
		f.To = End
	}
	// Canonical JSON spells a member one way, so its bytes can be searched for.
	// No column repeats the head, so no edit that verifies can hide a token.
	actors, sessions := members("actor", f.Actor), members("session", f.Session)
	types, verdicts := members("type", f.Types...), members("verdict", f.Verdicts...)
	quoted := ledger.Quote(f.Text)
	text := bytes.ToLower(quoted[1 : len(quoted)-1])
	return func(yield func(int64, ledger.Record) bool) {
		for index, r := range tx.records(f.From, f.To, newestFirst) {
			wanted := hasAny(r.Head, actors) && hasAny(r.Head, types) && hasAny(r.Head, verdicts) &&
				hasAny(r.Body, sessions) && (len(text) == 0 || bytes.Contains(bytes.ToLower(r.Body), text))
			if wanted && !yield(index, r) {
				return
			}
		}
	}
}

func members[S ~string](name string, values ...S) (texts [][]byte) {
	for _, value := range values {
		if value != "" {
			texts = append(texts, slices.Concat(ledger.Quote(name), []byte(":"), ledger.Quote(string(value))))
		}
	}
	return texts
}

func hasAny(text []byte, wanted [][]byte) bool {
	return len(wanted) == 0 || slices.ContainsFunc(wanted, func(w []byte) bool { return bytes.Contains(text, w) })
}

// EraseBodies removes the bodies and salts of the given tokens. The caller
// appends the erase token that owns to it.
func (tx *Tx) EraseBodies(spans []ledger.Span) {
	for _, span := range spans {
		// A part at a time, so that no round trip to PostgreSQL outlasts its limit.
		for from := span[0]; from <= span[1]; from += maxPosted {
			tx.exec(`UPDATE tokens SET salt = NULL, body = NULL WHERE seq >= $1 AND seq <= $2`, tx.seq(from), tx.seq(min(from+maxPosted-1, span[1])))
		}
	}
}
