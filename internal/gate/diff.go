package gate

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/belay-dev/belay/internal/judge/redact"
)

// A Diff is a change to one file, without its secrets.
type Diff struct {
	Path string `json:"path,omitempty"`
	// Text holds the hunks of a unified diff, or a patch as the agent wrote it.
	Text string `json:"text"`
	// Note says what Text leaves out.
	Note string `json:"note,omitempty"`
}

// maxDiffed is the size of the largest text that is compared, in bytes.
const maxDiffed = 256 << 10

var errTooLong = fmt.Errorf("it is over %d KiB", maxDiffed>>10)

func diffOf(path, old, changed string) Diff {
	d := Diff{Path: redact.Secrets(path)}
	switch {
	case max(len(old), len(changed)) > maxDiffed:
		d.Note = "Not compared: " + errTooLong.Error() + "."
	case strings.ContainsRune(old, 0) || strings.ContainsRune(changed, 0):
		d.Note = "Not compared: it is not text."
	default:
		// Whole texts are masked, as a hunk may hold a part of a key.
		masked := [2]string{redact.Secrets(old), redact.Secrets(changed)}
		_, hunks, _ := bytes.Cut(diff.Diff("a", []byte(masked[0]), "b", []byte(masked[1])), []byte("+++ b\n"))
		if d.Text = string(hunks); masked != [2]string{old, changed} {
			d.Note = "Secrets are masked, so a change to one does not show."
		}
	}
	return d
}

// An UndoDiff is a plan with what it would do to the text of its first files.
type UndoDiff struct {
	Undoing
	Diffs []Diff `json:"diffs"`
	// Omitted counts the files after those.
	Omitted int `json:"omitted,omitempty"`
}

// maxDiffs is how many of a plan's files are compared.
const maxDiffs = 40

// UndoDiff plans an undo, and changes nothing.
func (g *Gate) UndoDiff(ctx context.Context, r UndoRequest) (u UndoDiff, err error) {
	r.Plan, u.Diffs = "", []Diff{}
	if u.Undoing, err = g.Undo(ctx, r); err != nil {
		return u, err
	}
	for _, step := range u.Plan.Steps {
		switch {
		case !step.OnFile():
		case len(u.Diffs) == maxDiffs:
			u.Omitted++
		default:
			now, then, err := g.keeper.Texts(ctx, u.Plan, step, maxDiffed)
			d := diffOf(step.Name, string(now), string(then))
			if err != nil {
				d.Text, d.Note = "", "Not compared: "+err.Error()+"."
			}
			u.Diffs = append(u.Diffs, d)
		}
	}
	return u, nil
}
