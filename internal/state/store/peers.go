package store

import (
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/atomicfile"
)

const peerKeyFile = "peer.key"

// PeerKey returns the key by which peers know this daemon, and which signs its
// events. It is made when first needed, and outlasts the ledger's keys.
func (s *Store) PeerKey() (ed25519.PrivateKey, error) {
	s.filesMu.Lock()
	defer s.filesMu.Unlock()
	path := s.path(peerKeyFile)
	seed, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		seed = make([]byte, ed25519.SeedSize)
		rand.Read(seed)
		err = atomicfile.Write(path, seed, 0o600)
	}
	if err != nil {
		return nil, err
	}
	if len(seed) != ed25519.SeedSize {
		return nil, fmt.Errorf("%s is not a key; restore it from a backup, or remove it and join the peers again", path)
	}
	return ed25519.NewKeyFromSeed(seed), nil
}

// A Peer is a daemon that shares no database with this one.
type Peer struct {
	// Key is its public key, and all that identifies it.
	Key  string `json:"key"`
	Name string `json:"name"`
	// Links are the daemons of this database that it has shaken hands with, by
	// their keys. A peer that was removed under quarantine has none.
	Links map[string]Link `json:"links"`
	// Ledger is the id of its ledger, and Witnessed the last statement of it that was accepted.
	Ledger    string    `json:"ledger"`
	Witnessed Signed    `json:"witnessed,omitzero"`
	Seen      time.Time `json:"seen"`
	// Overlap was measured over so many Dimensions.
	Overlap    action.Score `json:"overlap"`
	Dimensions int          `json:"dimensions"`
	// Settled is the overlap from which a move is measured.
	Settled *action.Score `json:"settled,omitempty"`
	// Excused is the low overlap at which a person released it.
	Excused *action.Score `json:"excused,omitempty"`
	// Warning describes its last move, at Warned.
	Warning    string      `json:"warning,omitempty"`
	Warned     time.Time   `json:"warned,omitzero"`
	Quarantine *Quarantine `json:"quarantine,omitempty"`
}

// A Link joins one daemon to a peer.
type Link struct {
	// Address is where the peer is called. It is empty if the peer does the calling.
	Address string `json:"address,omitempty"`
	// Problem is why the last call failed.
	Problem string `json:"problem,omitempty"`
}

// Signed is a text with a peer's signature.
type Signed struct {
	Text      string `json:"text"`
	Signature string `json:"signature"`
}

// A Quarantine says since when and why a peer is shut out.
type Quarantine struct {
	// Token is the ledger's record of it.
	Token string    `json:"token"`
	At    time.Time `json:"at"`
	// Cause is drift, history or owner.
	Cause  string `json:"cause"`
	Reason string `json:"reason"`
	// Evidence is what the peer signed, oldest first.
	Evidence []Signed `json:"evidence,omitempty"`
	// Proof is what it offered to show that the last extends the first, in base64.
	Proof []string `json:"proof,omitempty"`
}

// Peer returns the peer with a key, or nil.
func (tx *Tx) Peer(key string) *Peer {
	return one[Peer](tx, `SELECT doc FROM peers WHERE id = $1`, key)
}

// Peers returns all peers.
func (tx *Tx) Peers() []*Peer { return list[Peer](tx, `SELECT doc FROM peers ORDER BY id`) }

// PutPeer adds or replaces a peer.
func (tx *Tx) PutPeer(p *Peer) {
	quarantined := 0
	if p.Quarantine != nil {
		quarantined = 1
	}
	tx.exec(`INSERT INTO peers VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET quarantined = $2, doc = $3`, p.Key, quarantined, tx.doc(p))
}

// DropPeer forgets a peer.
func (tx *Tx) DropPeer(key string) { tx.exec(`DELETE FROM peers WHERE id = $1`, key) }
