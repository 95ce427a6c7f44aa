package ledger

import (
	"encoding/hex"
	"fmt"
	"slices"
	"sort"

	"github.com/go-json-experiment/json"
	"golang.org/x/mod/sumdb/tlog"
)

// A Fault is the first thing wrong with a ledger.
type Fault struct {
	// ID is the token at fault, if there is one.
	ID      string `json:"id,omitempty"`
	Problem string `json:"problem"`
}

func (f *Fault) Error() string {
	if f.ID == "" {
		return f.Problem
	}
	return "token " + f.ID + " " + f.Problem
}

// A Report describes a ledger that verifies.
type Report struct {
	Ledger string `json:"ledger"`
	Tokens int64  `json:"tokens"`
	Erased int64  `json:"erased"`
	// Key signed the last checkpoint.
	Key string `json:"key"`
}

// Anchors are what a ledger is checked against, besides itself. Without any,
// it could have been written anew and signed with another key.
type Anchors struct {
	// Key is a public key that the ledger must have had.
	Key string
	// Checkpoints are earlier signed checkpoints that the ledger must extend.
	Checkpoints []string
}

// A Verifier checks a ledger one record at a time. Its memory grows only with
// the number of keys and of erased runs.
type Verifier struct {
	anchors Anchors
	points  []Checkpoint // the anchors' checkpoints
	chain   Chain
	keys    []string
	// unexplained lists the missing bodies that no erase token has yet owned to.
	unexplained []Span
	erased      int64
	// skipped is set once a token is not where it belongs. What remains is then
	// searched for it, to tell a dropped token from a moved one.
	skipped bool
	hashes  []tlog.Hash
}

// NewVerifier returns a verifier that is ready for the first record.
func NewVerifier(anchors Anchors) (*Verifier, error) {
	v := &Verifier{anchors: anchors}
	for _, signed := range anchors.Checkpoints {
		point, err := ParseCheckpoint(signed)
		if err != nil {
			return nil, err
		}
		v.points = append(v.points, point)
	}
	return v, nil
}

func (v *Verifier) fault(index int64, format string, args ...any) error {
	id := fmt.Sprint(index)
	if v.chain.ID != "" {
		id = ID(v.chain.ID, index)
	}
	return &Fault{ID: id, Problem: fmt.Sprintf(format, args...)}
}

// Add checks the next record.
func (v *Verifier) Add(r Record) error {
	index := v.chain.Size
	head, readable := cutHead(r.Head)
	if index == 0 {
		v.chain.ID, _, _ = ParseID(string(head.id))
	}
	leaf := tlog.RecordHash(r.Head)
	switch {
	case v.skipped && head.index == index:
		return v.fault(index, "was moved: it stands after later tokens")
	case v.skipped:
		return nil
	case len(r.Hashes) == 0 || leaf != r.Hashes[0]:
		return v.fault(index, FaultHead)
	case !readable || head.version != Version:
		return v.foreign(index, r)
	case head.index > index:
		v.skipped = true
		return nil
	case head.index < index:
		return v.fault(head.index, "was repeated, in the place of token %d", index)
	case !spells(head.parent, v.chain.last):
		return v.fault(max(index-1, 0), FaultChain)
	case string(head.id) != v.chain.NextID():
		return v.fault(index, "has another token's id, %q", head.id)
	}
	if err := v.checkBody(head, r); err != nil {
		return err
	}
	v.hashes = v.chain.push(leaf, v.hashes[:0])
	if len(r.Hashes) > 1 && !slices.Equal(r.Hashes, v.hashes) {
		return v.fault(index, "was edited: its tree hashes are wrong")
	}
	for i, point := range v.points {
		if point.Size == v.chain.Size {
			if err := v.checkPoint(point, v.anchors.Checkpoints[i], "an earlier checkpoint"); err != nil {
				return err
			}
		}
	}
	return nil
}

// foreign says what is wrong with a head that is not in this release's format.
func (v *Verifier) foreign(index int64, r Record) error {
	var head struct {
		Version int `json:"version"`
	}
	if json.Unmarshal(r.Head, &head) == nil && head.Version != Version {
		return v.fault(index, "has format version %d, which this release of Belay cannot read", head.Version)
	}
	return v.fault(index, "was edited: its head is not in canonical form")
}

// spells reports whether text is a hash in hex.
func spells(text []byte, hash tlog.Hash) bool {
	var spelled [2 * tlog.HashSize]byte
	hex.Encode(spelled[:], hash[:])
	return string(text) == string(spelled[:])
}

func (v *Verifier) checkBody(head links, r Record) error {
	erasable := Type(head.kind).Erasable()
	switch {
	case head.index == 0 && Type(head.kind) != Key:
		return v.fault(0, "does not hold the ledger's key")
	case r.Body == nil && erasable:
		v.unexplained = Extend(v.unexplained, head.index)
		v.erased++
		return nil
	case len(r.Salt) != saltSize || !spells(head.digest, digest(r.Salt, r.Body)):
		return v.fault(head.index, FaultBody)
	case erasable:
		return nil
	}
	var body Body
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return v.fault(head.index, "has an unreadable body: %v", err)
	}
	if Type(head.kind) == Erase {
		v.unexplained = subtract(v.unexplained, body.Content.Erased)
		return nil
	}
	if len(v.keys) > 0 {
		text, err := signedBy(body.Content.Proof, v.keys[len(v.keys)-1])
		if err != nil || text != v.chain.rotation(body.Content.Key) {
			return v.fault(head.index, "changes the key without the old key's consent")
		}
	}
	v.keys = append(v.keys, body.Content.Key)
	return nil
}

// Excuse accepts that bodies among the records so far are gone, on the word of
// an erase token in another ledger.
func (v *Verifier) Excuse(spans []Span) { v.unexplained = subtract(v.unexplained, spans) }

// subtract returns the indexes in spans that are not in cuts. Both are sorted.
func subtract(spans, cuts []Span) []Span {
	var rest []Span
	for _, span := range spans {
		i := sort.Search(len(cuts), func(i int) bool { return cuts[i][1] >= span[0] })
		for ; i < len(cuts) && cuts[i][0] <= span[1]; i++ {
			if cuts[i][0] > span[0] {
				rest = append(rest, Span{span[0], cuts[i][0] - 1})
			}
			span[0] = max(span[0], cuts[i][1]+1)
		}
		if span[0] <= span[1] {
			rest = append(rest, span)
		}
	}
	return rest
}

// checkPoint checks a checkpoint against the records so far.
func (v *Verifier) checkPoint(point Checkpoint, signed, name string) error {
	if point.Ledger != v.chain.ID {
		return &Fault{Problem: fmt.Sprintf("%s is of ledger %s, and this is ledger %s", name, point.Ledger, v.chain.ID)}
	}
	if point != v.chain.Checkpoint() {
		return v.fault(point.Size-1, "or one before it was edited: the tokens do not match %s", name)
	}
	if _, err := signedBy(signed, v.keys[len(v.keys)-1]); err != nil {
		return &Fault{Problem: fmt.Sprintf("%s is forged: %v", name, err)}
	}
	return nil
}

// Finish checks the records against the ledger's last signed checkpoint, which
// is empty if the ledger ended without one.
func (v *Verifier) Finish(signed string) (Report, error) {
	size := v.chain.Size
	last, err := ParseCheckpoint(signed)
	switch {
	case v.skipped:
		return Report{}, v.fault(size, "was dropped")
	case size == 0:
		return Report{}, &Fault{Problem: "there are no tokens"}
	case err != nil:
		return Report{}, &Fault{Problem: fmt.Sprintf("the tail was cut: no checkpoint follows token %s", ID(v.chain.ID, size-1))}
	case last.Size < size:
		return Report{}, v.fault(last.Size, "is not covered by the checkpoint")
	}
	for _, point := range append([]Checkpoint{last}, v.points...) {
		if point.Ledger != v.chain.ID {
			return Report{}, v.checkPoint(point, "", "a checkpoint")
		}
		if point.Size > size {
			return Report{}, v.fault(size, "is missing: the tail was cut, as a checkpoint covers %d tokens and only %d remain", point.Size, size)
		}
	}
	if err := v.checkPoint(last, signed, "the last checkpoint"); err != nil {
		return Report{}, err
	}
	if len(v.unexplained) > 0 {
		return Report{}, v.fault(v.unexplained[0][0], FaultRemoved)
	}
	if v.anchors.Key != "" && !slices.Contains(v.keys, v.anchors.Key) {
		return Report{}, &Fault{Problem: "the ledger is not signed by the given key, but by " + v.keys[len(v.keys)-1]}
	}
	return Report{Ledger: v.chain.ID, Tokens: size, Erased: v.erased, Key: v.keys[len(v.keys)-1]}, nil
}
