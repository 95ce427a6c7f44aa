package store

import (
	"errors"
	"io"
	"strings"

	"github.com/belay-dev/belay/internal/state/ledger"
)

// Verify checks the whole ledger against the anchors and the checkpoint file.
func (s *Store) Verify(anchors ledger.Anchors) (report ledger.Report, err error) {
	// The file is read first, as it only ever follows the database.
	witness, err := s.Witness()
	if err != nil {
		return report, err
	}
	if witness != "" && !s.foreign {
		anchors.Checkpoints = append(anchors.Checkpoints, witness)
	}
	err = s.View(func(tx *Tx) (err error) {
		report, err = tx.verify(anchors)
		return err
	})
	return report, err
}

// VerifyOthers checks the ledgers of the team's other daemons.
func (s *Store) VerifyOthers() (reports []ledger.Report, err error) {
	err = s.View(func(tx *Tx) error {
		own := tx.reading()
		for info := range tx.Ledgers() {
			if info.number == own {
				continue
			}
			report, err := tx.verify(ledger.Anchors{})
			if fault, ok := errors.AsType[*ledger.Fault](err); ok && !strings.HasPrefix(fault.ID, info.ID) {
				fault.Problem += ", in ledger " + info.ID
			}
			if err != nil {
				return err
			}
			reports = append(reports, report)
		}
		return nil
	})
	return reports, err
}

func (tx *Tx) verify(anchors ledger.Anchors) (ledger.Report, error) {
	v, err := ledger.NewVerifier(anchors)
	if err != nil {
		return ledger.Report{}, err
	}
	info, _ := tx.Ledger()
	if err := tx.stream(v.Add); err != nil {
		return ledger.Report{}, err
	}
	for _, e := range tx.Erasures() {
		v.Excuse(e.Spans)
	}
	return v.Finish(info.Checkpoint)
}

// page is how many tokens one read of a long listing looks at.
const page = 2048

// Each calls fn with the tokens that the filter selects, oldest first, up to the
// returned checkpoint. It reads them a page at a time, so that a slow fn never
// keeps the database from tidying its write-ahead log.
func (s *Store) Each(f Filter, fn func(ledger.Token) error) (info LedgerInfo, err error) {
	info, err = Read(s, func(tx *Tx) LedgerInfo {
		info, _ := tx.Ledger()
		return info
	})
	end := info.Size
	if f.To != 0 {
		end = min(end, f.To)
	}
	for ; err == nil && f.From < end; f.From = f.To {
		f.To = min(f.From+page, end)
		var tokens []ledger.Token
		tokens, err = Read(s, func(tx *Tx) []ledger.Token { return Inspect(tx).Tokens(tx.Find(f, false), page) })
		for i := 0; i < len(tokens) && err == nil; i++ {
			err = fn(tokens[i])
		}
	}
	return info, err
}

// Export writes the ledger as JSON Lines, ending in its checkpoint. It is all of
// one moment, so that an erasure under way cannot make it fail to verify.
func (s *Store) Export(w io.Writer) error {
	return s.View(func(tx *Tx) error {
		info, _ := tx.Ledger()
		for _, r := range tx.Records(0, End) {
			if err := r.Line().Write(w); err != nil {
				return err
			}
		}
		if tx.err != nil {
			return tx.err
		}
		return ledger.Line{Checkpoint: info.Checkpoint, Key: info.Key}.Write(w)
	})
}
