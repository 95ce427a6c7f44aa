package belay

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/store"
)

// A Token is one record of the ledger.
type Token struct {
	ID   string
	Time time.Time
	// Type is such as "prompt", "decision", "outcome", "approval" or "trust".
	Type string
	// Answer is set for a decision.
	Answer Answer
	// Parent is the hash of the token before it.
	Parent string
	// Body is its content, basis, context and intent, as JSON and redacted.
	Body json.RawMessage
}

func tokenOf(t ledger.Token) Token {
	body, _ := json.Marshal(t.Body) // it was read from JSON
	return Token{ID: t.ID, Time: t.Time, Type: string(t.Type), Answer: Answer(t.Verdict), Parent: t.Parent, Body: body}
}

// Verify checks the ledger's hashes and signature, and returns how many tokens
// it holds. The error names the first that was edited, dropped or reordered. A
// token's holder cannot read the ledger.
func (b *Belay) Verify() (tokens int64, err error) {
	err = b.read(func(s *store.Store) error {
		report, err := s.Verify(ledger.Anchors{})
		if tokens = report.Tokens; err == nil {
			_, err = s.VerifyOthers()
		}
		return err
	})
	return tokens, err
}

// Export writes the ledger as JSON Lines, which `belay verify FILE` checks.
func (b *Belay) Export(w io.Writer) error {
	return b.read(func(s *store.Store) error { return s.Export(w) })
}

func (b *Belay) read(fn func(*store.Store) error) error {
	if b.gate != nil {
		return fn(b.gate.Store())
	}
	if b.state == "" {
		return errors.New("belay: an agent's token cannot read the ledger")
	}
	s, err := store.OpenConfigured(b.state, b.configFile)
	if err != nil {
		return fmt.Errorf("belay: %w", err)
	}
	return errors.Join(fn(s), s.Close())
}
