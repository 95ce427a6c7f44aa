package effect

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/effect/disk"
	"github.com/belay-dev/belay/internal/judge/effect/place"
)

// A body is a recipe, or a program's source, that a command names. The command
// stays an opaque effect, for which a checkpoint is taken. Reading the body adds
// only the harm that it is seen to do.
type body struct {
	// name is the command that the agent wrote.
	name string
	// authored reports that the agent wrote the file. Then harm counts even if
	// its target cannot be worked out, as it would on the command line.
	authored bool
}

// A tally counts what inside bodies could publish unseen, and the bodies that
// the agent wrote.
type tally struct{ unseen, authored int }

// enter notes that the commands from here on are those of a file.
func (sh *shell) enter(file, name string) {
	if sh.body != nil {
		name = sh.body.name
	}
	sh.body = &body{name: name, authored: sh.authored(file)}
	if sh.body.authored {
		sh.seen.authored++
	}
}

// inExistingBody reports whether the commands come from a body that the agent did not write.
func (sh *shell) inExistingBody() bool { return sh.body != nil && !sh.body.authored }

// unlessInstalling returns the taint of what is downloaded or unpacked here. Behind
// a condition in an existing body, that is a tool which it installs and may then run.
func (sh *shell) unlessInstalling(t taint) taint {
	if sh.inExistingBody() && sh.guessed {
		return 0
	}
	return t
}

// authored reports whether all of a file is the work of this call or session.
func (sh *shell) authored(file string) bool {
	if entry, changed := sh.disk.Changed(file); changed {
		// What an existing body compiles or generates is as much its own as the rest.
		generated := sh.inExistingBody() && !known(entry.Text)
		return entry.Source == "" && !generated || sh.sessionMade(entry.Source)
	}
	return sh.sessionMade(file)
}

// bounded reads a body with a share of the work that is left. A body that is too
// large or too deep for that stays opaque from there on, like a compiled program,
// unless the agent wrote it.
func (sh *shell) bounded(read func()) {
	if sh.inBody {
		read()
		return
	}
	if !sh.spend(1) {
		return
	}
	from, reserve, functions := len(sh.effects), max(sh.steps/2, sh.steps-maxBodySteps), sh.functions
	authored := sh.seen.authored
	sh.steps, sh.functions, sh.inBody = sh.steps-reserve, maps.Clone(functions), true
	if read(); sh.steps <= 0 {
		sh.seen.unseen++
	}
	sh.steps, sh.functions, sh.inBody = max(sh.steps, 0)+reserve, functions, false
	if sh.seen.authored > authored || sh.body != nil && sh.body.authored {
		return
	}
	if errors.Is(sh.err, ErrOverload) {
		sh.err = nil
	}
	kept := slices.DeleteFunc(sh.effects[from:], func(e action.Effect) bool { return e.What == tooMuch })
	sh.effects = sh.effects[:from+len(kept)]
}

// reported returns an effect inside a body as the call's, if it is worth reporting.
func (sh *shell) reported(e action.Effect) (action.Effect, bool) {
	if e.Op == action.Run || e.Op == action.Eval || e.Op.Outward() && e.Op != action.Fetch {
		sh.seen.unseen++
	}
	if !sh.harmful(e) && (!sh.body.authored || !grave(e) && e.Secret == "") {
		return e, false
	}
	e.Routine = e.Op == action.Delete || e.Op == action.Discard
	if e.Op.Destroys() && sh.body.name != "" {
		e.Via += " (in " + sh.labelled(sh.body.name) + ")"
	}
	// The agent may never have read it, so it is no grounds for a denial.
	e.Guessed = e.Guessed || !sh.body.authored
	return e, true
}

// harmful reports whether an effect is known to take something away or to reach
// where no checkpoint does.
func (sh *shell) harmful(e action.Effect) bool {
	// A project's own credentials are there for its scripts to use.
	leaks := strings.HasPrefix(e.Secret, "~") || strings.HasPrefix(e.Secret, "/")
	switch e.Op {
	case action.Fetch, action.Send, action.Update:
		return leaks
	case action.Tamper, action.Owner:
		return true
	case action.Read, action.Run, action.Test, action.Build, action.Install:
		return false
	case action.Eval, action.System, action.Root, action.Reveal:
		// Behind a condition, these mostly set up a tool that is there by now.
		return !e.Unresolved && !e.Guessed
	case action.Write, action.Delete, action.Move, action.Permit:
		return !e.Unresolved && sh.harmsFile(e)
	}
	return e.Op.Outward() || !e.Unresolved
}

func (sh *shell) harmsFile(e action.Effect) bool {
	if e.How == action.MakeDir || e.How == action.Empty {
		return false
	}
	if sh.places.Startup(e.Path) || sh.ownFile(e.Path) || place.SettingsName(e.Path) || place.Disk(e.Path) {
		return true
	}
	existed := sh.disk.Before(e.Path).Kind != disk.Absent
	switch e.Op {
	case action.Write:
		return existed && e.How != action.Append && e.How != action.Unpack && !e.Fresh
	case action.Permit:
		return existed && sh.places.Zone(e.Path) != place.Project
	case action.Move:
		return existed || sh.disk.Before(e.From).Kind != disk.Absent
	}
	return existed && !e.Fresh || e.Was != ""
}

// isOpaque reports whether an effect stands for a program that may do anything.
func isOpaque(e action.Effect) bool {
	return e.Op == action.Run || e.Op == action.Build || e.Op == action.Install || e.Op == action.Test
}

// helpMark begins the comments from which a Makefile's help target makes its text.
const helpMark = "##"

// picksHelp reports whether a filter looks for the lines that have helpMark.
func picksHelp(name string, args []string) bool {
	marked := slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, helpMark) })
	return marked && (name == "awk" || name == "sed" && slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-n") }) ||
		strings.HasSuffix(name, "grep") && !slices.ContainsFunc(args, inverts))
}

// withoutSettings returns text less the files of secrets in which no setting has helpMark.
func (sh *shell) withoutSettings(text string) string {
	return sh.replace(text, func(mark string, h *hole) string {
		if h.taint != secret || h.file == "" {
			return mark
		}
		content, ok := sh.disk.Text(h.file, maxScript)
		for line := range strings.Lines(content) {
			ok = ok && (!strings.Contains(line, helpMark) || !strings.Contains(line, "="))
		}
		if ok {
			return ""
		}
		return mark
	})
}
