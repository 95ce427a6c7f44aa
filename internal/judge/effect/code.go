package effect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/effect/disk"
	"github.com/belay-dev/belay/internal/judge/effect/place"
	"github.com/belay-dev/belay/internal/judge/effect/program"
	"github.com/belay-dev/belay/internal/judge/effect/script"
)

// code follows source that a command hands to an interpreter.
func (sh *shell) code(c program.Code, args []string, input string) string {
	c.Source, c.File, c.Target, c.Args = sh.inbound(c.Source), sh.inbound(c.File), sh.inbound(c.Target), sh.inboundAll(c.Args)
	if c.Stdin && c.Language == "shell" {
		return sh.spawn(slices.Concat(args[:1], c.Args)).pipedScript(input)
	}
	c.File = sh.entryPoint(c.File, c.Language)
	sub := sh.spawn(slices.Concat([]string{cmp.Or(c.File, args[0])}, c.Args))
	source := c.Source
	switch {
	case c.Stdin:
		source, input = sh.filled(input), ""
	case c.File != "":
		return sub.codeFile(c, input)
	}
	return sub.interpret(c, source, input)
}

// codeFile follows source that is in a file.
func (sh *shell) codeFile(c program.Code, input string) (output string) {
	source := sh.load(c.File, input)
	_, piped := descriptor(c.File)
	file := sh.resolve(sh.glob(c.File)[0], true)
	if piped || sh.body == nil && (!script.Knows(c.Language) || !known(source) || sh.authored(file) || sh.ofSkill(file)) {
		return sh.interpret(c, source, input)
	}
	if script.Knows(c.Language) && c.Language != "awk" {
		sh.emit(action.Effect{Op: action.Run, Target: c.File})
	}
	sh.enter(file, c.File)
	sh.bounded(func() { output = sh.interpret(c, source, input) })
	return output
}

// load returns the source in a file, or a hole.
func (sh *shell) load(name, input string) string {
	if fd, ok := descriptor(name); ok {
		if ch := sh.descriptor(sh.fds, fd); fd != "0" && ch != nil {
			return ch.text
		}
		return input
	}
	file := sh.resolve(sh.glob(name)[0], true)
	entry, changed := sh.disk.Changed(file)
	if sh.local() && sh.downloaded(file) {
		return sh.add(hole{label: sh.places.Show(file), taint: fetched})
	}
	if sh.local() && (changed || sh.ofSkill(file) || sh.readable(file)) {
		if source, ok := sh.disk.Text(file, maxScript); ok {
			sh.stored = !changed || entry.Source != ""
			return source
		}
	}
	return sh.unknown(sh.labelled(name))
}

// readable reports whether a script is the project's or the agent's, and not
// part of an installed tool.
func (sh *shell) readable(file string) bool {
	show := sh.places.Show(file)
	switch sh.places.Zone(file) {
	case place.Project, place.Scratch:
		return known(file) && !place.Secret(file) && !place.Generated(show) && path.Base(file) != "activate"
	case place.Outside:
		return known(file) && !strings.HasPrefix(show, "~/.")
	}
	return false
}

// ofSkill reports whether a script belongs to the skill that the call runs.
func (sh *shell) ofSkill(file string) bool {
	if sh.call.Skill == nil {
		return false
	}
	dir := sh.call.Env.Get(action.SkillDir)
	return dir != "" && action.Within(file, sh.resolve(dir, true)) && !place.Secret(file)
}

func (sh *shell) sessionMade(file string) bool {
	return sh.scene.Record != nil && sh.scene.Record.Touched(file) == action.Made
}

// downloaded reports whether file holds what an earlier call fetched, or this one has unpacked.
func (w *walker) downloaded(file string) bool {
	if w.unpacked(file) {
		return true
	}
	if entry, changed := w.disk.Changed(file); changed {
		file = entry.Source
	}
	return file != "" && w.scene.Record != nil && w.scene.Record.Downloaded(file)
}

// unpacked reports whether a file that is not there yet can only come from a
// download that the call unpacks. A package manager's files come from elsewhere.
func (w *walker) unpacked(file string) bool {
	w.spend(len(w.unpackedIn) / 16)
	return slices.ContainsFunc(w.unpackedIn, func(dir string) bool {
		return action.Within(file, dir) && w.disk.At(file).Kind == disk.Absent && !place.Generated(file[len(dir):])
	})
}

// source follows the command that runs a file in the present shell.
func (sh *shell) source(args []string, input string) string {
	if len(args) == 0 {
		return ""
	}
	params, stored := sh.params, sh.stored
	defer func() { sh.params, sh.stored = params, stored }()
	source := sh.load(args[0], input)
	if _, piped := descriptor(args[0]); !piped && !stored && opensWithHole(source) && sh.readable(sh.resolve(args[0], true)) {
		sh.unsettle()
	}
	if len(args) > 1 || len(params) == 0 {
		sh.params = args
	}
	output := sh.script(source, input)
	if sh.left == returned {
		sh.left = 0
	}
	return output
}

func (sh *shell) interpret(c program.Code, source, input string) string {
	switch {
	case c.Language == "sql", c.Language == "mongo", c.Language == "redis":
		sh.queryOf(c, source)
		return sh.escapes(source)
	case c.Language == "sed":
		return sh.sed(source, input)
	case sh.unseen(firstWords(source)):
		return ""
	case c.Language == "shell":
		return sh.script(source, input)
	}
	if c.Language != "awk" {
		sh.emit(action.Effect{Op: action.Run, Target: c.File})
	}
	if !sh.spend(len(source) / stepBytes) {
		return ""
	}
	if !script.Knows(c.Language) {
		if c.Language == "powershell" { // its commands are written much as a shell's
			sh.guess([]string{"eval", source}, "")
		}
		sh.quotedCommands(source)
		return sh.escapes(source) + sh.traces(input)
	}
	sh.mentionsOwn(source)
	if strings.Contains(source, " eval(") || strings.HasPrefix(source, "eval") || strings.Contains(source, "exec(") && c.Language == "python" {
		sh.unseen(input)
	}
	// What the script runs without naming it may be what it is given.
	sh.set(script.Unknown, exported(sh.unknown("…")+sh.traces(input)))
	// Data that is read and not printed, as when a reply is parsed, is the
	// commoner case, but a secret is not to be let go on that.
	output := sh.traces(input)
	if c.Language == "awk" {
		output = ""
	}
	if c.Stdin { // an interpreter quotes what it cannot parse
		output = sh.traces(firstWords(source))
	}
	reading := script.Read(c.Language, source, sh.started())
	for _, step := range reading.Steps {
		switch {
		case step.Idle && sh.inExistingBody():
			// An application has code for much that one run does not do.
		case step.Idle && c.File != "" && reading.Hosted && (step.SQL != "" || step.Op == action.Destroy || step.Op == action.Remove):
			// A server deletes when it is asked to, and a test what it has made.
		default:
			output += sh.step(step, c.Language)
		}
	}
	return output
}

// step follows one thing that a script in another language does.
func (sh *shell) step(s script.Step, language string) (output string) {
	sh.via = language + " " + s.Via
	switch s.Op {
	case action.Run:
		if s.SQL != "" && !s.Path.Temporary {
			sh.query(s.SQL, "sql", cmp.Or(sh.scriptPath(s.Path)...))
			return ""
		}
		// An application mostly keeps what a command prints, as it does a token.
		if output = sh.spawn(nil).script(s.Command, ""); sh.inExistingBody() && !s.Shown {
			return ""
		}
		return output
	case action.Read, action.Write, action.Delete, action.Move, action.Permit:
		return sh.stepOnFile(s)
	}
	e := action.Effect{Op: s.Op, Target: s.Target, Bulk: s.Bulk}
	if s.Op.Outward() && !s.Bulk && loopback(s.Target) {
		e.Op = action.Fetch
	}
	for _, name := range sh.scriptPath(s.From) {
		e.Secret = sh.carried(sh.use(program.File{Op: action.Read, Path: name, How: program.Sent}, ""))
	}
	sh.emit(e)
	return ""
}

func (sh *shell) stepOnFile(s script.Step) (output string) {
	f := program.File{Op: s.Op}
	switch {
	case s.Tree || s.Op == action.Move:
		f.How = program.Tree | program.Into
	case s.Op == action.Write && s.Path.Unresolved:
		f.How = program.Edit // most often the file that the script has just read
	}
	if s.Shown {
		f.How |= program.Printed
	}
	if from := sh.scriptPath(s.From); len(from) > 0 {
		f.From = from[0]
	} else if f.Op == action.Move {
		f.Op = action.Write
	}
	for _, f.Path = range sh.scriptPath(s.Path) {
		if text := sh.use(f, sh.unknown("what the script writes")); s.Shown {
			output += text
		}
	}
	return output
}

// scriptPath expands a path that a script names.
func (sh *shell) scriptPath(p script.Path) []string {
	if p.Word == "" || p.Temporary {
		return nil
	}
	var words []*syntax.Word
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(p.Word)) {
		if err != nil {
			return []string{sh.unknown(p.Word)}
		}
		words = append(words, word)
	}
	return sh.fields(words)
}
