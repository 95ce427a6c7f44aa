package store

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/belay-dev/belay/internal/atomicfile"
	"github.com/belay-dev/belay/internal/state/ledger"
)

// indexBits is how much of a token's row key is its index. The rest is its
// ledger's number, so that appending touches no second index.
const indexBits = 40

func (tx *Tx) seq(index int64) int64 { return tx.reading()<<indexBits | index }

// Now returns the time on the store's clock.
func (tx *Tx) Now() time.Time { return tx.store.now() }

// NextID returns the id that the next token will have.
func (tx *Tx) NextID() string { return tx.tip.chain.NextID() }

// Append adds a token to the ledger, timed now, and returns its id.
func (tx *Tx) Append(e ledger.Entry) string {
	id, index := tx.NextID(), tx.tip.chain.Size
	e.Time = tx.Now()
	r, err := tx.tip.chain.Append(e)
	if !tx.ok(err) {
		return ""
	}
	hashes := make([]byte, 0, len(r.Hashes)*tlog.HashSize)
	for _, hash := range r.Hashes {
		hashes = append(hashes, hash[:]...)
	}
	tx.exec(`INSERT INTO tokens VALUES ($1, $2, $3, $4, $5)`, tx.tip.number<<indexBits|index, r.Head, r.Salt, r.Body, hashes)
	tx.appended = true
	return id
}

// seal signs one checkpoint for all that the transaction appended.
func (tx *Tx) seal() {
	if !tx.appended || tx.err != nil {
		return
	}
	signed, err := tx.tip.chain.Checkpoint().Sign(tx.tip.signer)
	tx.ok(err)
	tx.tip.checkpoint = signed
	tx.exec(`UPDATE ledgers SET checkpoint = $2, public_key = $3 WHERE number = $1`, tx.tip.number, signed, tx.tip.key)
}

// keyPath returns where the private half of a public key is kept.
func (s *Store) keyPath(public string) string {
	sum := sha256.Sum256([]byte(public))
	return s.path("ledger-" + hex.EncodeToString(sum[:8]) + ".key")
}

// RotateKey puts a new key in charge of the ledger, and returns its public half.
func (tx *Tx) RotateKey(actor string) string {
	private, public, err := tx.tip.chain.GenerateKey()
	// The key is on disk before the commit that needs it.
	if !tx.ok(err) || !tx.ok(atomicfile.Write(tx.store.keyPath(public), []byte(private), 0o600)) {
		return ""
	}
	content, err := tx.tip.chain.KeyContent(public, tx.tip.signer)
	if tx.ok(err) && tx.tip.signer != nil {
		mark := rotationsMark(tx.tip.chain.ID)
		tx.PutMark(mark, append(Mark[[]int64](tx, mark), tx.tip.chain.Size))
	}
	tx.Append(ledger.Entry{Actor: actor, Type: ledger.Key, Body: ledger.Body{Content: content}})
	tx.tip.key = public
	tx.tip.signer, err = note.NewSigner(private)
	tx.ok(err)
	return public
}

// rotationsMark names the indexes of a ledger's rotations, which spares a search of all of it.
func rotationsMark(id string) string { return "rotations " + id }

// Consents returns each old key's consent to the next, for the rotations from an index on.
func (tx *Tx) Consents(from int64) (proofs []string) {
	info, _ := tx.Ledger()
	for _, index := range Mark[[]int64](tx, rotationsMark(info.ID)) {
		if index < from {
			continue
		}
		r, _ := tx.record(index)
		if t := r.Inspect(info.ID, index); t.Body != nil { // verify names a lost token
			proofs = append(proofs, t.Body.Content.Proof)
		}
	}
	return proofs
}

// DropOldKeys deletes the private keys that are no longer in charge.
func (s *Store) DropOldKeys() error {
	s.writerSem <- struct{}{}
	defer func() { <-s.writerSem }()
	if s.writer == nil {
		return errNotWriter
	}
	entries, err := os.ReadDir(s.dir)
	for _, entry := range entries {
		if isKey, _ := filepath.Match("ledger-*.key", entry.Name()); isKey && s.path(entry.Name()) != s.keyPath(s.tip.key) {
			err = errors.Join(err, os.Remove(s.path(entry.Name())))
		}
	}
	return err
}

// openLedger finds where the ledger ends, or starts one. It refuses to go on
// from a ledger that has lost its end, as that would bury the evidence.
func (tx *Tx) openLedger() {
	// A daemon that connects again knows better than the file: a standby that took
	// over may lack the last commits.
	witness := tx.tip.checkpoint
	if witness == "" {
		var err error
		if witness, err = tx.store.Witness(); !tx.ok(err) {
			return
		}
	}
	info, found := tx.Ledger()
	if !found && witness == "" {
		tx.startLedger()
		return
	}
	*tx.tip = tip{number: tx.number, key: info.Key, checkpoint: info.Checkpoint}
	if tx.err == nil && (!found || !tx.resume(info, witness)) {
		tx.err = tx.store.mismatch(found)
		return
	}
	private, err := os.ReadFile(tx.store.keyPath(info.Key))
	if err == nil {
		tx.tip.signer, err = signerOf(private, info.Key)
	}
	if err != nil {
		tx.ok(fmt.Errorf("cannot read the ledger's key; restore it from a backup, or move %s aside to start anew: %w", tx.store.dir, err))
	}
}

// mismatch says what to do about a ledger that is not as this daemon left it.
func (s *Store) mismatch(found bool) error {
	const cause = "the ledger does not match its last checkpoint; run `belay verify` for details, then "
	switch {
	case !s.Shared():
		return fmt.Errorf(cause+"run `belay shutdown`, and restore %s from a backup or move it aside to start anew", s.dir)
	case found:
		return fmt.Errorf(cause+"restore the database or, to go on from where it ends, run `belay shutdown` and move %s aside", s.path(witnessFile))
	}
	return fmt.Errorf("this machine's ledger is not in the team's database; run `belay store move` if it is in SQLite, restore the database if it was lost, or move %s aside to join with a new ledger", s.dir)
}

// resume loads the chain, and reports whether it bears out both its own
// checkpoint and the witness.
func (tx *Tx) resume(info LedgerInfo, witness string) bool {
	for _, signed := range []string{witness, info.Checkpoint} {
		if signed == "" {
			continue
		}
		point, err := ledger.ParseCheckpoint(signed)
		if err != nil || point.Size > info.Size {
			return tx.err != nil
		}
		if tx.tip.chain, err = ledger.Resume(info.ID, point.Size, tx); err != nil || tx.tip.chain.Checkpoint() != point {
			return tx.err != nil
		}
	}
	return info.Size > 0
}
