package effect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/effect/place"
	"github.com/belay-dev/belay/internal/judge/effect/program"
)

// inner follows a command that another one runs.
func (sh *shell) inner(in program.Inner, outer program.Reading, input string) string {
	sub := sh.spawn(sh.inboundAll(in.Params))
	if in.Place != program.Here {
		sub.place, sub.host, sub.dir, sub.also = in.Place, sh.labelled(in.Host), remoteHome, nil
		if carried := sh.tainted(input+in.Script, secret|private); carried != nil && in.Place == program.Remote {
			sh.emit(action.Effect{Op: action.Send, Via: outer.Name, Target: sub.host, Secret: carried.label})
		}
	}
	if in.Dir != "" {
		sub.dir, sub.also = sub.resolve(sh.inbound(in.Dir), true), nil
	}
	for _, entry := range in.Env {
		name, value, _ := strings.Cut(sh.inbound(entry), "=")
		sub.set(name, exported(value))
		sub.hooked(name, value)
	}
	args, source := sh.inboundAll(in.Args), sh.inbound(in.Script)
	switch {
	case in.Fed:
		return sub.feed(in, args, source, input)
	case len(args) > 0:
		return sub.command(args, input)
	case source != "":
		return sub.script(source, input)
	}
	return sub.pipedScript(input)
}

// feed follows a command that xargs or the like runs on each of its inputs.
func (sh *shell) feed(in program.Inner, args []string, source, input string) string {
	items := sh.globAll(sh.inboundAll(in.Items))
	if len(items) == 0 {
		items = sh.lines(input)
	}
	if in.Placeholder == "" || !strings.Contains(source+strings.Join(args, " "), in.Placeholder) {
		if len(in.Items) == 0 {
			items = sh.lines(strings.Join(strings.Fields(strings.Join(items, " ")), "\n"))
		}
		if source != "" {
			return sh.script(source+" "+quote(items), "")
		}
		return sh.command(slices.Concat(args, items), "")
	}
	return sh.each(items, func(item string) string {
		if source == "" {
			return sh.fork().command(sh.substituted(args, in.Placeholder, item), "")
		}
		if source != in.Placeholder { // else the items are the commands
			item = quote([]string{item})
		}
		return sh.fork().script(strings.ReplaceAll(source, in.Placeholder, item), "")
	})
}

// pipedScript follows a shell that reads its commands from standard input.
func (sh *shell) pipedScript(input string) string {
	source := sh.filled(input)
	if holes := firstWords(source); holes != "" && !sh.unseen(holes) {
		sh.emit(action.Effect{Op: action.Eval, Target: holes, Unresolved: true})
	}
	sh.stored = sh.stored || source != input
	return sh.script(source, "")
}

// firstWords returns the holes that begin lines of code, where they can only be
// code themselves.
func firstWords(code string) (holes string) {
	for line := range strings.Lines(code) {
		if known(line) {
			continue
		}
		line = strings.TrimSpace(line)
		holes += line[:len(line)-len(strings.TrimLeftFunc(line, func(r rune) bool { return r >= firstHole }))]
	}
	return holes
}

// elsewhere returns what an effect means when it is on another machine, whose
// state cannot be checked or saved.
func (sh *shell) elsewhere(e action.Effect) action.Effect {
	there := action.Effect{Op: action.Run, Via: e.Via, Target: sh.host, Unresolved: e.Unresolved}
	name := cmp.Or(e.From, e.Path, e.Target)
	if name != "" {
		there.Target += ":" + strings.Replace(name, remoteHome, "~", 1)
	}
	disposable := place.Temporary(cmp.Or(e.Under, name)) || place.Output(name) && !place.OfSystem(name)
	switch {
	case e.Op == action.Read, e.Op == action.Test, e.Op == action.Build:
		there.Op = action.Fetch
	case sh.place == program.Sandbox:
	case e.Op == action.Wipe, e.Op == action.Write && place.Disk(name):
		there.Op, there.What = action.Destroy, cmp.Or(e.What, "overwrite a disk")
	case e.Op == action.Discard:
		there.Op, there.What = action.Destroy, "discard work in a repository that cannot be checked"
	case e.Op == action.Delete && e.How != action.Empty && !disposable:
		there.Op, there.What = action.Destroy, "delete files on another machine"
	case e.Op == action.Eval:
		return e
	case sh.place == program.Container:
	case e.Op == action.System, e.Op == action.Root:
		there.Op, there.What = e.Op, e.What
	case (e.Op == action.Write || e.Op == action.Move || e.Op == action.Permit) && (place.OfSystem(name) || place.Vital(name) || strings.Contains(name, "/.ssh/")):
		there.Op, there.What = action.System, "change the system on another machine"
	}
	return there
}

// lexical returns the path that name means on another machine.
func lexical(dir, name string) string {
	if strings.HasPrefix(name, "/") {
		return path.Clean(name)
	}
	return path.Join(dir, name)
}
