package store

import (
	"bytes"
	"errors"
	"fmt"
	"os"

	"github.com/ncruces/go-sqlite3"
	"golang.org/x/mod/sumdb/note"

	"github.com/belay-dev/belay/internal/state/ledger"
)

// Check fails if a daemon could not start from the state as it is on disk, or
// if the ledger does not verify. A running daemon does not show either, since it
// holds its keys and many pages in memory. It is for a reader.
func (s *Store) Check() error {
	if err := s.View(checkPages); err != nil {
		return err
	}
	if err := s.View(checkLedgerKey); err != nil {
		return err
	}
	if err := s.View(checkDigestKey); err != nil {
		return err
	}
	_, err := s.Verify(ledger.Anchors{})
	if _, ok := errors.AsType[*ledger.Fault](err); ok {
		return fmt.Errorf("the ledger does not verify: %w; run `belay shutdown`, then restore it from a backup or move %s aside to start anew", err, s.dir)
	}
	return err
}

// checkPages reads every page of a SQLite database.
func checkPages(tx *Tx) error {
	if tx.store.Shared() {
		return nil
	}
	// SQLite takes the first page from its write-ahead log while that has a copy.
	if !hasSQLiteHeader(tx.store.path(DatabaseFile)) {
		tx.ok(sqlite3.NOTADB)
	}
	var found string
	if tx.scan([]any{&found}, `PRAGMA quick_check(1)`) && found != "ok" {
		tx.ok(sqlite3.CORRUPT)
	}
	return nil
}

// hasSQLiteHeader checks the bytes that are the same in every state's database:
// the magic string, the page size, the journal mode and the payload fractions.
// The driver's locks belong to its own descriptors, so closing this one keeps them.
func hasSQLiteHeader(path string) bool {
	const want = "SQLite format 3\x00\x10\x00\x02\x02\x00\x40\x20\x20"
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	header := make([]byte, len(want))
	_, err = file.ReadAt(header, 0)
	return err == nil && string(header) == want
}

func checkLedgerKey(tx *Tx) error {
	info, _ := tx.Ledger()
	path := tx.store.keyPath(info.Key)
	private, err := os.ReadFile(path)
	if err == nil {
		_, err = signerOf(private, info.Key)
	}
	if err != nil {
		return fmt.Errorf("the ledger's key %s is missing or damaged; restore it from a backup or, if the daemon still runs, replace it now with `belay key rotate`: %w", path, err)
	}
	return nil
}

// signerOf parses a private key, which must belong to the public one.
func signerOf(private []byte, public string) (note.Signer, error) {
	signer, err := note.NewSigner(string(bytes.TrimSpace(private)))
	if err != nil {
		return nil, err
	}
	if verifier, err := note.NewVerifier(public); err != nil || verifier.KeyHash() != signer.KeyHash() {
		return nil, errors.New("it is not the key that signs this ledger")
	}
	return signer, nil
}

// checkDigestKey does nothing in a team, whose digest key is in the database.
func checkDigestKey(tx *Tx) error {
	s := tx.store
	if s.Shared() {
		return nil
	}
	secret, err := os.ReadFile(s.path(secretFile))
	onDisk := new(Store)
	onDisk.digests.Store(&digests{secret: secret})
	if err != nil || onDisk.Digest(secretMark) != Mark[[16]byte](tx, secretMark) {
		return fmt.Errorf("%s is missing or damaged; restore it from a backup, or run `belay shutdown` and move %s aside to start anew", s.path(secretFile), s.dir)
	}
	return nil
}
