package flow

import (
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/redact"
	"github.com/belay-dev/belay/internal/judge/scan"
)

// The shortest piece that is marked: of a known secret, and of any value in a secret file.
const (
	minSecret = 6
	minValue  = 12
)

// noteSecrets marks the secrets in a result, and the files that the call made from one.
func (r *Reader) noteSecrets(n *Note, output string, effects []action.Effect) {
	count := 0
	mark := func(value string, shortest int) {
		if count++; count > maxMinor {
			return
		}
		raw := []byte(value)
		for _, piece := range pieces(value+" "+hex.EncodeToString(raw)+" "+base64.RawStdEncoding.EncodeToString(raw), shortest) {
			if len(value) >= shortest && len(n.facts) < 2*maxNoted {
				n.mark(r.key(secret, piece))
			}
		}
	}
	for _, span := range redact.FindSecrets(output) {
		n.Secret = true
		mark(output[span.Start:span.End], minSecret)
	}
	if !slices.ContainsFunc(effects, func(e action.Effect) bool { return e.Op == action.Reveal || e.Secret != "" }) {
		return
	}
	for line := range strings.Lines(output) {
		if value := strings.TrimSpace(line[strings.IndexAny(line, "=:")+1:]); !strings.ContainsAny(value, " .") {
			mark(value, minValue)
		}
	}
	for _, e := range effects {
		if e.Op == action.Write || e.Op == action.Move {
			n.mark(r.key(copied, e.Path))
		}
	}
}

// pieces splits text wherever a secret could start or end in a link, a form or
// a sentence.
func pieces(text string, shortest int) []string {
	all := strings.FieldsFunc(text, func(r rune) bool { return r <= ' ' || strings.ContainsRune("\"'`=&?/:;,.@+()[]{}<>\\", r) })
	return slices.DeleteFunc(all, func(piece string) bool { return len(piece) < shortest })
}

// carried returns the keys of whatever in a call may have been marked.
func (r *Reader) carried(text string, effects []action.Effect) []key {
	text = scan.Normalize(text)
	var keys []key
	for _, piece := range slices.Compact(pieces(text+" "+scan.Decoded(text), minSecret)) {
		keys = append(keys, r.key(secret, piece))
	}
	for _, e := range effects {
		if e.Op == action.Read {
			keys = append(keys, r.key(copied, e.Path))
		}
	}
	return keys
}

func (n *Note) mark(k key) {
	n.add(k, marked)
	n.marks = true
}
