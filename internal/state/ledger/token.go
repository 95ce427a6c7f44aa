// Package ledger is the format of Belay's record, and how it is verified.
//
// A ledger is a list of tokens. Each has a head, which is hash-chained and is a
// leaf of a Merkle tree, and a body, of which the head holds a salted digest.
// So a body can be erased, and nothing else can be changed, dropped or moved
// without breaking the signed checkpoint. docs/ledger.md gives the bytes.
package ledger

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	json "github.com/go-json-experiment/json/v1"
	"golang.org/x/mod/sumdb/tlog"
)

// Version is the format of the tokens that this release writes.
const Version = 1

// A Type says what a token records.
type Type string

// The types of token.
const (
	Key      Type = "key"      // the ledger's first key, or a rotation
	Config   Type = "config"   // settings and rules were loaded, or a mode was set
	Session  Type = "session"  // a session began or was compacted
	Prompt   Type = "prompt"   // the agent was given a message
	Decision Type = "decision" // the gate answered a call
	Outcome  Type = "outcome"  // a call ran
	Turn     Type = "turn"     // the agent ended its turn
	Trust    Type = "trust"    // an agent's trust changed
	Approval Type = "approval" // an ask was answered, or a grant given or revoked
	Order    Type = "order"    // a standing order was given or lifted
	Stop     Type = "stop"     // agents were stopped or resumed
	Undo     Type = "undo"     // a snapshot was restored
	Task     Type = "task"     // a task was added, began or ended
	Schedule Type = "schedule" // a job or the autopilot was changed, or acted
	Peer     Type = "peer"     // a peer was invited, joined, moved, or was quarantined, released or removed
	Chat     Type = "chat"     // a person acted through chat, or suggested a task
	Erase    Type = "erase"    // bodies were erased
)

// Types lists the types of token.
var Types = []Type{Key, Config, Session, Prompt, Decision, Outcome, Turn, Trust, Approval, Order, Stop, Undo, Task, Schedule, Peer, Chat, Erase}

// Erasable reports whether the body of such a token may be erased. The others
// hold no personal data, and verifying needs them.
func (t Type) Erasable() bool { return t != Key && t != Erase }

// Actors that are not agents.
const (
	Owner = "owner"
	Belay = "belay"
)

// A Head is the part of a token that can never be erased. It holds nothing
// that names a person. The fields stand in canonical order.
type Head struct {
	// Actor is an agent's opaque id, Owner or Belay.
	Actor string `json:"actor"`
	// Digest is the SHA-256 of the salt and the body, in hex.
	Digest string `json:"digest"`
	// ID is the ledger's id, a hyphen and the index.
	ID    string `json:"id"`
	Index int64  `json:"index"`
	// Parent is the hash of the token before, in hex, or zeros for the first.
	Parent string    `json:"parent"`
	Time   time.Time `json:"time"`
	Type   Type      `json:"type"`
	// Verdict is the answer to a call, or empty.
	Verdict string `json:"verdict"`
	Version int    `json:"version"`
}

// A Token is a head, and a body unless that was erased or fails its checks.
type Token struct {
	Head
	Body *Body `json:"body"`
	// Fault says what is wrong with a token that was changed after it was written.
	Fault string `json:"fault,omitempty"`
}

// A Record is a token as it is stored.
type Record struct {
	// Head and Body are canonical JSON. Erasure removes Salt and Body.
	Head, Salt, Body []byte
	// Hashes are the token's hash, then the root of each subtree that it
	// completes, smallest first.
	Hashes []tlog.Hash
}

// Token decodes the record as it stands. What is shown or relied on goes through [Record.Inspect].
func (r Record) Token() (Token, error) {
	var t Token
	if err := json.Unmarshal(r.Head, &t.Head); err != nil || r.Body == nil {
		return t, err
	}
	err := json.Unmarshal(r.Body, &t.Body)
	return t, err
}

// ID returns the id of the token at an index.
func ID(ledger string, index int64) string { return ledger + "-" + strconv.FormatInt(index, 10) }

// ErrBadID is the error for text that cannot be a token's id.
var ErrBadID = errors.New("not a token id")

// ParseID splits a token's id. A bare index gives an empty ledger id.
func ParseID(id string) (ledger string, index int64, err error) {
	number := strings.TrimRight(id, ".,") // as copied from the end of a sentence
	if before, after, found := strings.Cut(number, "-"); found {
		ledger, number = strings.ToLower(before), after
	}
	n, err := strconv.ParseUint(number, 10, 40)
	if err != nil {
		return "", 0, fmt.Errorf("%q is %w; one looks like k7m2qx-42", id, ErrBadID)
	}
	return ledger, int64(n), nil
}

// canonical returns the RFC 8785 form of v.
func canonical(v any) ([]byte, error) {
	text, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	err = (*jsontext.Value)(&text).Canonicalize()
	return text, err
}

func digest(salt, body []byte) (sum tlog.Hash) {
	h := sha256.New()
	h.Write(salt)
	h.Write(body)
	h.Sum(sum[:0])
	return sum
}

// Quote returns text as it stands in canonical JSON.
func Quote(text string) []byte {
	quoted, _ := jsontext.AppendQuote(nil, text) // invalid UTF-8 is replaced, as when it was stored
	return quoted
}
