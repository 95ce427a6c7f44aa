package effect

import (
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/effect/patch"
	"github.com/belay-dev/belay/internal/judge/effect/program"
)

// edit follows replacements in a file.
func (sh *shell) edit(name string, edits []action.Edit) {
	e := sh.fileEffect(action.Write, name, true)
	e.How = action.InPlace
	if len(edits) > 0 && edits[0].Old == "" { // this is how an edit makes a file
		e.How = action.Append
	}
	if isSettings(sh, e.Path) {
		text, _ := sh.disk.Text(e.Path, maxSettings)
		e.After = edited(text, edits)
	}
	sh.emit(e)
}

// edited returns text after the edits, or nil if one of them does not fit it.
// It also gives up on a text that grows past the limit, as each edit can double it.
func edited(text string, edits []action.Edit) *string {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	read := 0
	for _, e := range edits {
		n := strings.Count(text+"\n", e.Old)
		if !e.All {
			n = min(n, 1)
		}
		read += len(text)
		if n == 0 || e.Old == "" && text != "" || len(text)+n*(len(e.New)-len(e.Old)) > maxSettings || read > maxEdited {
			return nil
		}
		text = strings.Replace(text+"\n", e.Old, e.New, n)
	}
	return &text
}

// patch follows a unified diff or an apply_patch envelope.
func (sh *shell) patch(text string) {
	changes := patch.Read(text)
	if len(changes) == 0 {
		sh.emit(action.Effect{Op: action.Run, Target: "a patch that cannot be read"})
	}
	for _, c := range changes {
		switch {
		case c.New == "":
			sh.use(program.File{Op: action.Delete, Path: c.Old}, "")
		case c.Old == "":
			var content string
			for _, e := range c.Edits {
				content += e.New
			}
			sh.write(c.New, "", content)
		case c.Old != c.New && strings.Contains(text, "*** Move to"), c.Old != c.New && strings.Contains(text, "\nrename from "):
			sh.use(program.File{Op: action.Move, From: c.Old, Path: c.New}, "")
			fallthrough
		default:
			sh.edit(c.New, c.Edits)
		}
	}
}
