// Package patch reads which files a patch changes. It knows unified diffs and
// the envelope of Codex's apply_patch.
package patch

import (
	"strconv"
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

// A Change is what a patch does to one file. Paths are as the patch gives
// them, less git's "a/" and "b/".
type Change struct {
	// Old is the file's path before, or "" for a new file.
	Old string
	// New is its path after, or "" for a file that is deleted.
	New string
	// Edits hold one replacement for each hunk.
	Edits []action.Edit
}

// Read returns the changes in a patch, and none for text that is not one.
func Read(text string) []Change {
	r := reader{envelope: strings.Contains(text, "*** Begin Patch") || strings.HasPrefix(text, "*** ")}
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		line = strings.TrimRight(line, "\r\n")
		if !r.header(line) {
			r.body(line)
		}
	}
	r.endHunk()
	return r.changes
}

type reader struct {
	envelope bool
	changes  []Change
	old, new strings.Builder
	// left counts the old lines that the hunk has yet to give. Until then, a
	// line that starts with "--- " is a removed one and not a header.
	left int
	// named reports that the last change came from a "diff --git" line, so
	// that the headers which follow are about the same file.
	named bool
}

func (r *reader) header(line string) bool {
	if r.envelope && r.envelopeHeader(strings.TrimSpace(line)) {
		return true
	}
	switch {
	case strings.HasPrefix(line, "@@"):
		r.endHunk()
		r.left, r.named = oldLines(line), false
	case strings.HasPrefix(line, "diff --git "):
		old, renamed, _ := strings.Cut(line[len("diff --git "):], " b/")
		r.start(Change{Old: diffPath(old), New: renamed})
		r.named = true
	case r.left > 0:
		return false
	case strings.HasPrefix(line, "--- "):
		if !r.named {
			r.start(Change{})
		}
		r.named = true
		r.last().Old = diffPath(line[len("--- "):])
	case !r.named:
		return false
	case strings.HasPrefix(line, "+++ "):
		r.last().New = diffPath(line[len("+++ "):])
	case strings.HasPrefix(line, "deleted file mode"):
		r.last().New = ""
	case strings.HasPrefix(line, "new file mode"), strings.HasPrefix(line, "copy from "):
		r.last().Old = ""
	}
	return true
}

func (r *reader) envelopeHeader(line string) bool {
	kind, path, _ := strings.Cut(line, ": ")
	path = strings.TrimSpace(path)
	switch {
	case kind == "*** Add File":
		r.start(Change{New: path})
	case kind == "*** Update File":
		r.start(Change{Old: path, New: path})
	case kind == "*** Delete File":
		r.start(Change{Old: path})
	case kind == "*** Move to" && len(r.changes) > 0:
		r.last().New = path
	default:
		return false
	}
	return true
}

func (r *reader) body(line string) {
	if line == "" {
		line = " "
	}
	if line[0] == ' ' || line[0] == '-' {
		r.old.WriteString(line[1:] + "\n")
		r.left--
	}
	if line[0] == ' ' || line[0] == '+' {
		r.new.WriteString(line[1:] + "\n")
	}
}

func (r *reader) start(c Change) {
	r.endHunk()
	r.changes, r.left = append(r.changes, c), 0
}

func (r *reader) last() *Change { return &r.changes[len(r.changes)-1] }

func (r *reader) endHunk() {
	if len(r.changes) > 0 && r.old.Len()+r.new.Len() > 0 {
		r.last().Edits = append(r.last().Edits, action.Edit{Old: r.old.String(), New: r.new.String()})
	}
	r.old.Reset()
	r.new.Reset()
}

// oldLines returns b from "@@ -a,b +c,d @@".
func oldLines(header string) int {
	span, ok := strings.CutPrefix(header, "@@ -")
	if !ok {
		return 0
	}
	span, _, _ = strings.Cut(span, " ")
	_, count, ok := strings.Cut(span, ",")
	if !ok {
		return 1
	}
	n, _ := strconv.Atoi(count)
	return n
}

func diffPath(field string) string {
	field, _, _ = strings.Cut(field, "\t")
	if unquoted, err := strconv.Unquote(field); err == nil {
		field = unquoted
	}
	switch {
	case field == "/dev/null":
		return ""
	case strings.HasPrefix(field, "a/"), strings.HasPrefix(field, "b/"):
		return field[2:]
	}
	return field
}
