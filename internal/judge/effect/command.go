package effect

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/effect/disk"
	"github.com/belay-dev/belay/internal/judge/effect/gitcmd"
	"github.com/belay-dev/belay/internal/judge/effect/program"
	"github.com/belay-dev/belay/internal/judge/effect/tool"
)

// simple follows assignments, and the command that they may come before.
func (sh *shell) simple(c *syntax.CallExpr, input string) string {
	args := sh.fields(c.Args)
	var hidden map[string]expand.Variable
	for _, a := range c.Assigns {
		if a.Name == nil {
			continue
		}
		old := sh.value(a.Name.Value)
		sh.assign(a)
		if len(args) > 0 {
			if hidden == nil {
				hidden = map[string]expand.Variable{}
			}
			hidden[a.Name.Value] = old
			sh.set(a.Name.Value, exported(sh.value(a.Name.Value).String()))
		}
	}
	if sh.status = likely; len(args) == 0 {
		return ""
	}
	defer func() { maps.Copy(sh.vars, hidden) }()
	return sh.choose(args, func(args []string) string {
		f := sh.functions[args[0]]
		if f == nil {
			return sh.command(args, input)
		}
		output := sh.invoke(f, args, input)
		// The definition may have been in a branch that was not taken.
		if slices.Contains(wrapped, args[0]) {
			sh.guess(args, input)
		}
		return output
	})
}

// choose calls run with each set of values that args may have.
func (sh *shell) choose(args []string, run func(args []string) string) string {
	for _, arg := range args {
		for mark, h := range sh.holesIn(arg) {
			if h.choices == nil {
				continue
			}
			return sh.among(h.choices, func(choice string) string { return sh.choose(sh.substituted(args, mark, choice), run) })
		}
	}
	return run(args)
}

func (sh *shell) among(choices []string, run func(choice string) string) string {
	defer func(was bool) { sh.guessed, sh.choices = was, sh.choices-1 }(sh.guessed)
	if sh.choices++; sh.choices > action.MaxNesting {
		sh.spend(sh.steps)
	}
	sh.guessed = true
	var output strings.Builder
	for _, choice := range choices {
		if sh.spend(1) {
			sh.print(&output, run(choice))
		}
	}
	sh.status = likely
	return output.String()
}

// substituted returns args with value in place of mark. A pattern stays one.
func (w *walker) substituted(args []string, mark, value string) []string {
	all := make([]string, len(args))
	for i, arg := range args {
		if !w.spend((len(arg) + strings.Count(arg, mark)*len(value) + 16) / 64) {
			return all
		}
		if all[i] = strings.ReplaceAll(arg, mark, value); w.patterns[arg] {
			w.patterns[all[i]] = true
		}
	}
	return all
}

// command follows one command, and returns what it prints.
func (sh *shell) command(args []string, input string) string {
	if sh.wrappers++; sh.wrappers > action.MaxNesting {
		sh.tooDeep()
	}
	defer func() { sh.wrappers-- }()
	if !sh.spend(1+len(args)/16) || len(args) == 0 {
		return ""
	}
	if sh.patterns[args[0]] && args[0] != "[" {
		args = slices.Concat(sh.glob(args[0]), args[1:])
	}
	name := strings.ToLower(path.Base(args[0]))
	if sh.via = name; !known(name) {
		return sh.unknownCommand(args, input)
	}
	if output, ok := sh.madeProgram(args, input); ok {
		return output
	}
	if file, ok := sh.localScript(args[0]); ok && !slices.Contains(wrapped, path.Base(file)) {
		return sh.scriptProgram(file, args, input)
	}
	if output, ok := sh.builtin(name, args[1:], input); ok {
		return output
	}
	if output, ok := sh.utility(name, args[1:], input); ok {
		return output
	}
	if gitcmd.Is(name) {
		return sh.git(args, input)
	}
	marked := sh.outbound(args)
	if r, ok := program.Describe(marked); ok {
		return sh.perform(r, args, input)
	}
	return sh.unknownProgram(args, marked, input)
}

// madeProgram follows a program that the call itself has written, fetched or copied.
func (sh *shell) madeProgram(args []string, input string) (string, bool) {
	if !strings.Contains(args[0], "/") || !sh.local() {
		return "", false
	}
	file := sh.resolve(args[0], true)
	entry, changed := sh.disk.Changed(file)
	if (!changed || entry.Kind != disk.File) && !sh.unpacked(file) {
		return "", false
	}
	if entry.Source != "" && slices.Contains(wrapped, path.Base(entry.Source)) {
		return sh.command(slices.Concat([]string{path.Base(entry.Source)}, args[1:]), input), true
	}
	return sh.execute(file, args, input), true
}

func (sh *shell) unknownProgram(args, marked []string, input string) string {
	sh.reachesOwn(args, nil)
	if f := cmp.Or(sh.functions["command_not_found_handle"], sh.functions["command_not_found_handler"]); f != nil {
		sh.invoke(f, slices.Concat(args[:1], args), input)
	}
	if strings.Contains(args[0], "/") && sh.local() {
		if name := path.Base(sh.resolve(args[0], true)); slices.Contains(wrapped, name) { // a link to it
			return sh.command(slices.Concat([]string{name}, args[1:]), input)
		}
	}
	if r, ok := program.Destroys(marked); ok {
		return sh.perform(r, args, input)
	}
	return sh.opaque(args, input)
}

// wrapped are the programs that are looked for among the arguments of an unknown
// one, which may be a wrapper.
var wrapped = []string{
	"rm", "git", "find", "sh", "bash", "zsh", "sudo", "xargs", "dd", "shred", "chmod", "chown", "rsync", "ssh", "kubectl",
	"helm", "terraform", "docker", "aws", "gcloud", "az", "gh", "psql", "mysql", "npm", "npx", "python", "python3", "belay",
}

// opaque notes a program whose effects cannot be read.
func (sh *shell) opaque(args []string, input string) string {
	sh.emit(action.Effect{Op: action.Run, Target: args[0]})
	sh.leaksInLinks(args)
	output := sh.output(args) + sh.traces(input)
	if i := slices.IndexFunc(args[1:], func(arg string) bool { return slices.Contains(wrapped, arg) }); i >= 0 && i+2 < len(args) {
		sh.guess(args[i+1:], input)
	} else if i := slices.Index(args, "-c"); i > 0 && i+1 < len(args) {
		if first, _, more := strings.Cut(args[i+1], " "); more && slices.Contains(wrapped, first) {
			sh.guess([]string{"sh", "-c", args[i+1]}, input)
		}
	}
	return output
}

// guess keeps the grave effects of a command that may or may not be run.
func (sh *shell) guess(args []string, input string) {
	from, sub := len(sh.effects), sh.fork()
	sub.guessed = true
	sub.command(args, input)
	kept := slices.DeleteFunc(sh.effects[from:], func(e action.Effect) bool { return !grave(e) })
	sh.effects = sh.effects[:from+len(kept)]
}

// output returns a hole for what a command prints.
func (sh *shell) output(args []string) string { return sh.unknown(sh.outputLabel(args)) }

func (sh *shell) outputLabel(args []string) string {
	words := strings.Join(args[:min(len(args), 4)], " ")
	return "$(" + action.Clip(sh.labelled(action.Clip(words, maxLabel)), maxLabel) + ")"
}

// unknownCommand follows a command whose very name has a hole.
func (sh *shell) unknownCommand(args []string, input string) string {
	if source := sh.filled(args[0]); known(source) && sh.calls < maxCalls {
		sub := sh.fork()
		sub.stored = true
		return sub.script(source+` `+quote(args[1:]), input)
	}
	sh.via = ""
	forceful := len(args) > 1 && strings.HasPrefix(args[1], "-") && strings.Trim(args[1], "-rRf") == "" && len(args[1]) > 2
	switch {
	case sh.unseen(args[0]):
	case forceful, sh.tainted(args[0], assembled) != nil:
		sh.emit(action.Effect{Op: action.Eval, Target: args[0], Unresolved: true})
	case len(args) > 1:
		sh.guess(slices.Concat([]string{"git"}, args[1:]), input)
	}
	return sh.opaque(args, input)
}

// unseen reports, as an effect too, whether code comes from the network or a decoder.
func (sh *shell) unseen(code string) bool {
	h := sh.tainted(code, fetched|decoded)
	if h == nil {
		return false
	}
	what := "run downloaded code that nobody has read"
	if h.taint&fetched == 0 {
		what = "run decoded code that nobody has read"
	}
	sh.record(action.Effect{Op: action.Eval, Target: h.label, What: what})
	return true
}

// quote returns words as shell source.
func quote(words []string) string {
	var b strings.Builder
	for _, word := range words {
		b.WriteString(tool.Quote(word) + " ")
	}
	return strings.TrimSuffix(b.String(), " ")
}

func (sh *shell) local() bool { return sh.place == program.Here }

// emit notes an effect of the running program.
func (sh *shell) emit(e action.Effect) {
	e.Via = cmp.Or(e.Via, sh.via)
	if e.How == program.Minor {
		e = sh.minor(e)
	}
	if !sh.local() && !e.Op.Outward() {
		e = sh.elsewhere(e)
	}
	// A script that was there before is a program like any other, unless it
	// is seen to do harm.
	if sh.stored && e.Unresolved && !e.Op.Outward() && (e.Op != action.Delete || !e.Tree) {
		e = action.Effect{Op: action.Run, Via: e.Via}
	}
	if isOpaque(e) && sh.local() && known(sh.dir) && sh.dir != sh.call.Dir {
		e.Dir = sh.dir
	}
	sh.blind = sh.blind || isOpaque(e) || e.How == action.Unpack
	sh.record(e)
}

// minor returns what a removal means that is everyday work on a developer's
// machine: harm only on another one, or when it is done to all that a query finds.
func (sh *shell) minor(e action.Effect) action.Effect {
	engine, _ := sh.lookup("DOCKER_HOST")
	remote := sh.place == program.Remote || strings.HasPrefix(e.Via, "docker") && strings.HasPrefix(engine.Str, "ssh:")
	if !sh.sweeping && !remote {
		return action.Effect{Op: action.Run, Via: e.Via, Target: e.Target}
	}
	e.How, e.Bulk = "", sh.sweeping
	return e
}

// recent is how many effects a new one is compared with, to leave out repeats.
const recent = 16

func (sh *shell) record(e action.Effect) {
	e.Target, e.Via, e.What, e.Mode = sh.labelled(e.Target), sh.labelled(e.Via), sh.labelled(e.What), sh.labelled(e.Mode)
	e.Guessed = e.Guessed || sh.guessed
	if sh.body != nil {
		var ok bool
		if e, ok = sh.reported(e); !ok {
			return
		}
	}
	if !slices.Contains(sh.effects[max(0, len(sh.effects)-recent):], e) {
		sh.effects = append(sh.effects, e)
	}
}
