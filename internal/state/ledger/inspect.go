package ledger

import (
	"slices"

	"github.com/go-json-experiment/json"
	"golang.org/x/mod/sumdb/tlog"
)

// What can be wrong with one token. Each completes the sentence "Token ID ...".
const (
	FaultMissing    = "is missing from the ledger"
	FaultHead       = "was edited: its head does not match its hash"
	FaultMoved      = "was moved: another token stands in its place"
	FaultBody       = "was edited: its body does not match its digest"
	FaultUnreadable = "has an unreadable body"
	FaultRemoved    = "was edited: its body is gone, and no erase token says so"
	FaultChain      = "was edited: the chain breaks between it and the next token"
	FaultUnsigned   = "or one near it was edited: it does not match the signed checkpoint"
)

// Damaged returns a token of which nothing can be believed but its place.
func Damaged(ledger string, index int64, fault string) Token {
	return Token{Head: Head{ID: ID(ledger, index), Index: index}, Fault: fault}
}

// Inspect decodes the record at an index, and checks it against its own hashes.
// What fails is left out, so that no reader can take forged text for the record.
func (r Record) Inspect(ledger string, index int64) Token {
	var t Token
	switch {
	case r.Head == nil:
		return Damaged(ledger, index, FaultMissing)
	case !r.headMatchesHash() || json.Unmarshal(r.Head, &t.Head) != nil:
		return Damaged(ledger, index, FaultHead)
	case t.Index != index:
		return Damaged(ledger, index, FaultMoved)
	case r.Body == nil && t.Type.Erasable():
	case len(r.Salt) != saltSize || !spells([]byte(t.Digest), digest(r.Salt, r.Body)):
		t.Fault = FaultBody
	default:
		if decoded, err := r.Token(); err == nil {
			return decoded
		}
		t.Fault = FaultUnreadable
	}
	return t
}

func (r Record) headMatchesHash() bool {
	return len(r.Hashes) > 0 && r.Hashes[0] == tlog.RecordHash(r.Head)
}

// Disowns reports whether r is intact and names another token than before as its
// parent. That shows an edit of before whose author computed the hash again.
func (r Record) Disowns(before Record) bool {
	head, readable := cutHead(r.Head)
	return readable && r.headMatchesHash() && !spells(head.parent, tlog.RecordHash(before.Head))
}

// Covers reports whether an index is in one of the spans.
func Covers(spans []Span, index int64) bool {
	return slices.ContainsFunc(spans, func(s Span) bool { return s[0] <= index && index <= s[1] })
}

// Err returns the token's fault as an error, or nil.
func (t Token) Err() error {
	if t.Fault == "" {
		return nil
	}
	return &Fault{ID: t.ID, Problem: t.Fault}
}
