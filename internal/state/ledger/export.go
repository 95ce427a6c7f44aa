package ledger

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/mod/sumdb/tlog"
)

// A Line is one line of an export: a token, or the checkpoint that ends it. A
// receipt is a line that has both, with the proof that joins them.
type Line struct {
	Head       jsontext.Value `json:"head,omitzero"`
	Hash       string         `json:"hash,omitzero"`
	Salt       string         `json:"salt,omitzero"`
	Body       jsontext.Value `json:"body,omitzero"`
	Proof      []tlog.Hash    `json:"proof,omitzero"`
	Checkpoint string         `json:"checkpoint,omitzero"`
	Key        string         `json:"key,omitzero"`
}

// Line returns the record as a line of an export.
func (r Record) Line() Line {
	line := Line{Head: r.Head, Salt: hex.EncodeToString(r.Salt), Body: r.Body}
	if len(r.Hashes) > 0 {
		line.Hash = hex.EncodeToString(r.Hashes[0][:])
	}
	return line
}

// Write writes the line and its line break.
func (l Line) Write(w io.Writer) error {
	text, err := json.Marshal(&l, jsontext.PreserveRawStrings(true))
	if err != nil {
		// A damaged token is written as text, so that the rest is exported and verifying names it.
		l.Head, l.Body = asJSON(l.Head), asJSON(l.Body)
		text, err = json.Marshal(&l, jsontext.PreserveRawStrings(true))
	}
	if err == nil {
		_, err = w.Write(append(text, '\n'))
	}
	return err
}

func asJSON(value jsontext.Value) jsontext.Value {
	if value == nil || value.IsValid() {
		return value
	}
	return Quote(string(value))
}

func (l Line) record() (r Record) {
	r.fill(l.Head, []byte(l.Hash), []byte(l.Salt), l.Body)
	return r
}

// fill makes r the record of a line's parts, in the room that it has. It leaves
// out a hash or salt that does not decode, which then fails to verify.
func (r *Record) fill(head, hash, salt, body []byte) {
	r.Head, r.Body, r.Hashes = head, body, r.Hashes[:0]
	r.Salt, _ = hex.AppendDecode(r.Salt[:0], salt)
	if leaf, _ := hex.AppendDecode(make([]byte, 0, tlog.HashSize), hash); len(leaf) == tlog.HashSize {
		r.Hashes = append(r.Hashes, tlog.Hash(leaf))
	}
}

// restore gives a line that a JSON tool has reformatted its canonical bytes back.
func (l *Line) restore() {
	// A value that fails stays as it is, and then fails to verify.
	_ = l.Head.Canonicalize()
	if l.Body != nil {
		_ = l.Body.Canonicalize()
	}
}

// maxLine is the length of the longest line of an export, in bytes.
const maxLine = 16 << 20

// scanLine is [bufio.ScanLines], but keeps in one piece a line that a JSON tool
// has spread over many.
func scanLine(data []byte, atEOF bool) (int, []byte, error) {
	advance, line, err := bufio.ScanLines(data, atEOF)
	if string(line) != "{" {
		return advance, line, err
	}
	end := bytes.Index(data, []byte("\n}"))
	if end < 0 && !atEOF {
		return 0, nil, nil
	}
	if end < 0 {
		return advance, line, err
	}
	advance, _, _ = bufio.ScanLines(data[end+1:], true)
	return end + 1 + advance, data[:end+1+advance], nil
}

// VerifyExport checks an exported ledger, or a receipt.
func VerifyExport(r io.Reader, anchors Anchors) (Report, error) {
	v, err := NewVerifier(anchors)
	if err != nil {
		return Report{}, err
	}
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 1<<20), maxLine)
	lines.Split(scanLine)
	var (
		last   Line
		record Record
	)
	for number := 1; lines.Scan(); number++ {
		if head, hash, salt, body, ok := cutLine(lines.Bytes()); ok && last.Checkpoint == "" {
			record.fill(head, hash, salt, body)
			if err := v.Add(record); err != nil {
				return Report{}, err
			}
			continue
		}
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		var line Line
		if err := json.Unmarshal(lines.Bytes(), &line, json.RejectUnknownMembers(true)); err != nil {
			return Report{}, v.fault(v.chain.Size, "was edited or cut: line %d is not a token on one line of JSON (%v)", number, err)
		}
		switch {
		case last.Checkpoint != "":
			return Report{}, &Fault{Problem: fmt.Sprintf("line %d stands after the checkpoint", number)}
		case line.Checkpoint != "":
			last = line
		default:
			line.restore()
			if err := v.Add(line.record()); err != nil {
				return Report{}, err
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return Report{}, fmt.Errorf("a line is over the limit of %d MiB", maxLine>>20)
	}
	if lines.Err() != nil {
		return Report{}, lines.Err()
	}
	if last.Head != nil && v.chain.Size == 0 && !v.skipped {
		return verifyReceipt(last, anchors)
	}
	return v.Finish(last.Checkpoint)
}

// Receipt returns a line that proves, by itself, that the record is in the
// ledger of a signed checkpoint.
func Receipt(r Record, index int64, signed, key string, stored tlog.HashReader) (Line, error) {
	point, err := ParseCheckpoint(signed)
	if err != nil {
		return Line{}, err
	}
	line := r.Line()
	line.Checkpoint, line.Key = signed, key
	line.Proof, err = tlog.ProveRecord(point.Size, index, stored)
	return line, err
}

func verifyReceipt(l Line, anchors Anchors) (Report, error) {
	if len(anchors.Checkpoints) > 0 {
		return Report{}, errors.New("a receipt carries its own checkpoint; check it against a key instead")
	}
	l.restore()
	r := l.record()
	var head Head
	if err := json.Unmarshal(r.Head, &head); err != nil {
		return Report{}, &Fault{Problem: "the receipt's token is unreadable: " + err.Error()}
	}
	point, err := ParseCheckpoint(l.Checkpoint)
	if err != nil {
		return Report{}, &Fault{Problem: err.Error()}
	}
	report := Report{Ledger: point.Ledger, Tokens: 1, Key: l.Key}
	if anchors.Key != "" {
		report.Key = anchors.Key
	}
	if _, err := signedBy(l.Checkpoint, report.Key); err != nil {
		return Report{}, &Fault{Problem: "the receipt's checkpoint fails: " + err.Error()}
	}
	leaf := tlog.RecordHash(r.Head)
	switch {
	case len(r.Hashes) == 0 || r.Hashes[0] != leaf || tlog.CheckRecord(l.Proof, point.Size, point.Root, head.Index, leaf) != nil:
		return Report{}, &Fault{ID: head.ID, Problem: "was edited: it is not in the checkpoint's tree"}
	case r.Body == nil:
		report.Erased = 1
	case len(r.Salt) != saltSize || !spells([]byte(head.Digest), digest(r.Salt, r.Body)):
		return Report{}, &Fault{ID: head.ID, Problem: FaultBody}
	}
	return report, nil
}
