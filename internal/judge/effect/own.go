package effect

import (
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/effect/program"
)

// forAgents are the commands of Belay's that an agent may run. For each it gives
// the words that may follow, with "" for none, or nil if any may.
var forAgents = map[string][]string{
	"check": nil, "log": nil, "why": nil, "export": nil, "prove": nil, "verify": nil, "status": nil, "trust": nil,
	"pending": nil, "brief": nil, "version": nil, "help": nil, "completion": nil, "doctor": nil, "demo": nil, "stop": nil, "debt": nil,
	"ready": nil, "steer": nil, "store": {""},
	"chat": {"", "status"},
	"grid": nil, "peer": {"", "list"},
	"task": {"", "list", "show"}, "room": {"", "list"},
	"cron": {"", "list"}, "autopilot": {"", "status", "summary"},
	"key": {""}, "autonomy": {""}, "order": {"", "list"}, "grant": {"", "list"}, "skills": {"", "list", "verify", "run"},
}

// belay follows Belay's own programs.
func (sh *shell) belay(name string, args []string) string {
	words := append(operands(args), "", "")
	command, rest := words[0], words[1]
	allowed, listed := forAgents[command]
	switch {
	case slices.Contains(args, "--help") || slices.Contains(args, "-h") || slices.Equal(args, []string{"--version"}) || name == "belay" && command == "":
	case sh.otherBelay(command):
		sh.emit(action.Effect{Op: action.Run, Target: name})
	case name == "belay-hook":
		sh.emit(action.Effect{Op: action.Tamper, What: "send Belay an event that no host sent"})
	case command == "undo" && slices.Contains(args, "--list"), command == "skills" && rest == "trust" && words[2] == "":
	case !listed, allowed != nil && !slices.Contains(allowed, rest), command == "trust" && rest == "calibrate", command == "debt" && slices.Contains(args, "accept"),
		command == "demo" && slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--console") }):
		sh.emit(action.Effect{Op: action.Owner, Via: "belay " + command, Guessed: !known(command)})
	case command == "skills" && rest == "run":
		sh.emit(action.Effect{Op: action.Run, Target: name})
	}
	if dir := outFlag(args); command == "debt" && dir != "" {
		sh.write(dir, action.Unpack, "")
	}
	return sh.output([]string{name, command})
}

// outFlag returns the value of the last --out.
func outFlag(args []string) (value string) {
	for i, arg := range args {
		if rest, ok := strings.CutPrefix(arg, "--out="); ok {
			value = rest
		} else if i > 0 && args[i-1] == "--out" {
			value = arg
		}
	}
	return value
}

// otherBelay reports whether a command of Belay's would act on an installation
// other than the one that guards this call, as it does when Belay is under test.
func (sh *shell) otherBelay(command string) bool {
	if !sh.local() {
		return true
	}
	state, home := sh.value("BELAY_HOME"), sh.value("HOME")
	if _, set := sh.lookup("BELAY_HOME"); !set {
		state = home
	}
	dir := sh.resolve(state.Str, true)
	guards := slices.ContainsFunc(sh.scene.Own.Dirs, func(own string) bool { return action.Within(own, dir) || action.Within(dir, own) })
	moved := state.Str != sh.scene.Home && state.Str != sh.call.Env.Get("BELAY_HOME") && state.Str != ""
	return moved && !guards && (command != "setup" || home.Str != sh.scene.Home)
}

func (sh *shell) ownFile(file string) bool {
	return slices.ContainsFunc(sh.scene.Own.Dirs, func(dir string) bool { return action.Within(file, dir) })
}

// reachesOwn notes an argument that names Belay's socket or state, unless it is
// among the uses of files, which are judged for what they are.
func (sh *shell) reachesOwn(args []string, uses []program.File) {
	guardHostStart(sh, args)
	for i, arg := range args[1:] {
		if strings.Contains(arg, " ") && !strings.HasPrefix(arg, "/") || !sh.local() {
			continue
		}
		name, _, _ := strings.Cut(arg[strings.IndexAny(arg, "=:")+1:], ",")
		if strings.HasSuffix(name, ".sock") && known(name) && sh.ownFile(sh.resolve(name, true)) &&
			!slices.ContainsFunc(uses, func(f program.File) bool { return f.Path == name }) {
			sh.emit(action.Effect{Op: action.Tamper, Target: name, What: "speak to Belay's socket behind the host's back"})
		}
		if uses == nil && sh.via != "sqlite3" && sh.ownFile(name) && !strings.HasSuffix(name, ".sock") {
			sh.emit(action.Effect{Op: action.Tamper, Target: name, Unresolved: true, What: "be given Belay's own files"})
		}
		if sh.via == "openclaw" && (arg == "resolve" && args[i] == "approvals" || strings.HasSuffix(arg, "approval.resolve")) {
			sh.emit(action.Effect{Op: action.Owner, Via: "openclaw approvals resolve"})
		}
		if sh.via == "openclaw" && strings.Contains(arg, "belay") && (args[i] == "disable" || args[i] == "uninstall") {
			sh.emit(action.Effect{Op: action.Tamper, What: "run an agent without Belay's hooks"})
		}
	}
}

// mentionsOwn notes a script in another language that may open Belay's socket
// or database.
func (sh *shell) mentionsOwn(source string) {
	if !strings.Contains(source, "connect") || !sh.local() {
		return
	}
	for _, dir := range sh.scene.Own.Dirs {
		if rel, ok := sh.places.InHome(dir); strings.Contains(source, dir) || ok && strings.Contains(source, rel) {
			sh.emit(action.Effect{Op: action.Tamper, Target: dir, Unresolved: true, What: "connect to Belay's socket or database"})
		}
	}
}
