package store

import (
	"database/sql"
	"iter"
	"strings"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/vault"
)

// Saved is what was set aside so that a call, or an undo, can be undone. It is
// of use only on the machine that took it, so it belongs to that one's ledger.
type Saved struct {
	// Token is the call's decision, or the undo's token.
	Token string    `json:"token"`
	Taken time.Time `json:"taken"`
	// Began is the same moment by the clock that stamps files.
	Began    time.Time `json:"began,omitzero"`
	Worktree string    `json:"worktree"`
	Project  string    `json:"project,omitempty"`
	Agent    string    `json:"agent,omitempty"`
	// Turn is the same for all the calls of one turn.
	Turn string `json:"turn,omitempty"`

	// Snapshots hold what was there before the call or, once it is sealed, what it changed.
	Snapshots []*vault.Snapshot `json:"snapshots,omitempty"`
	// Later are those that were taken while it waited for a yes.
	Later []*vault.Snapshot `json:"later,omitempty"`
	// Background holds what was there before a call that went on after its result.
	Background *vault.Snapshot `json:"background,omitempty"`
	// Checkpoint is a second open snapshot, which only the first release wrote.
	Checkpoint *Checkpoint `json:"checkpoint,omitempty"`
	// Sealed reports that the call ran, and that its changes are known.
	Sealed bool `json:"sealed,omitempty"`

	// Asked reports that the call needed a person's yes.
	Asked bool `json:"asked,omitempty"`
	// Waited reports that it waited in a prompt of the host's own.
	Waited bool `json:"waited,omitempty"`
	// Checks reports that the call was only meant to test or build.
	Checks bool `json:"checks,omitempty"`
	// Undoes lists the tokens that an undo undid.
	Undoes []string `json:"undoes,omitempty"`
	// Failed reports that the undo is not finished.
	Failed bool `json:"failed,omitempty"`
	// Evicted reports that some of the copies went early.
	Evicted bool `json:"evicted,omitempty"`
}

// A Checkpoint is a worktree's state at the start of a turn.
type Checkpoint struct {
	Snapshot *vault.Snapshot `json:"snapshot"`
}

func (tx *Tx) seqOf(token string) int64 {
	_, index, err := ledger.ParseID(token)
	tx.ok(err)
	return tx.seq(index)
}

// PutSaved keeps or replaces what was saved for a token.
func (tx *Tx) PutSaved(s *Saved) {
	tx.exec(`INSERT INTO snapshots VALUES ($1, $2) ON CONFLICT (seq) DO UPDATE SET doc = $2`, tx.seqOf(s.Token), tx.doc(s))
}

// Saved returns what was saved for a token, or nil.
func (tx *Tx) Saved(token string) *Saved {
	s := one[Saved](tx, `SELECT doc FROM snapshots WHERE seq = $1`, tx.seqOf(token))
	if name, _, _ := ledger.ParseID(token); s == nil || !strings.HasPrefix(s.Token, name) {
		return nil // another daemon's token may have the same index
	}
	return s
}

// DropSaved forgets what was saved for a token.
func (tx *Tx) DropSaved(token string) {
	tx.exec(`DELETE FROM snapshots WHERE seq = $1`, tx.seqOf(token))
}

// AllSaved yields all that is saved, newest first.
func (tx *Tx) AllSaved() iter.Seq[*Saved] {
	return func(yield func(*Saved) bool) {
		tx.between(`seq, doc FROM snapshots`, 0, End, true, func(row row) (seq int64, more bool) {
			var doc sql.RawBytes
			s := new(Saved)
			more = tx.ok(row.Scan(&seq, &doc)) && tx.ok(json.Unmarshal(doc, s)) && yield(s)
			return seq, more
		})
	}
}
