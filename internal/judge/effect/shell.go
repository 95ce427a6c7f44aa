package effect

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"

	"github.com/belay-dev/belay/internal/judge/effect/place"
	"github.com/belay-dev/belay/internal/judge/effect/program"
)

// A shell is the state of one shell, subshell or branch.
type shell struct {
	*walker
	parent *shell
	// vars holds only what was set since the fork from parent.
	vars map[string]expand.Variable
	// process reports that this is a new process, which sees only what its
	// parent exported.
	process bool
	// params are $0, $1 and so on.
	params []string
	// shadowed holds what the running function's local variables hide.
	shadowed map[string]expand.Variable
	fds      map[string]*channel

	// dir is the working directory, and also holds others that it may be.
	dir  string
	also []string
	// stayed is where the shell still is if a cd in this statement failed.
	stayed string
	stack  []string

	// place and host say which machine this is.
	place program.Place
	host  string
	// via is the program whose effects are being read.
	via string

	status                     truth
	left                       exit
	errexit, pipefail, dotglob bool
	// stored reports that the commands come from a file on the disk. Only there
	// does a comparison of strings decide that a branch is not taken.
	stored bool
	// doubted reports that a branch is followed although a test speaks against it.
	doubted bool
	// looping reports that variables may differ on a later round.
	looping bool
	// guessed reports that these commands may well not be the ones that run.
	guessed bool
	// sweeping reports that they run once for each item that a query finds.
	sweeping bool
	// body is the recipe or script that they come from, if only its harm is reported.
	body *body
}

// truth is what is known of an exit status.
type truth uint8

const (
	likely truth = iota // an ordinary command, which is taken to succeed
	maybe               // a test
	yes
	no
)

// An exit says how far a shell has unwound.
type exit uint8

const (
	returned exit = iota + 1
	exited
)

// fork returns a subshell.
func (sh *shell) fork() *shell {
	sub := *sh
	sub.parent, sub.vars, sub.process, sub.shadowed, sub.left = sh, nil, false, nil, 0
	return &sub
}

// branch returns a subshell for commands that run only on some condition.
func (sh *shell) branch() *shell {
	sub := sh.fork()
	sub.guessed = sh.guessed || sh.stored || sh.doubted
	return sub
}

// spawn returns a new shell process with the given parameters.
func (sh *shell) spawn(params []string) *shell {
	sub := sh.fork()
	sub.process, sub.params, sub.errexit, sub.pipefail = true, params, false, false
	return sub
}

// join takes on the state of whichever of the branches ran. A variable on which
// they differ has each of their values from then on.
func (sh *shell) join(branches ...*shell) {
	branches = slices.DeleteFunc(branches, func(b *shell) bool { return b.left == exited })
	if len(branches) == 0 {
		return
	}
	merged := map[string]expand.Variable{}
	var dirs []string
	for _, b := range branches {
		for name := range b.vars {
			merged[name] = sh.either(name, branches)
		}
		dirs = append(append(dirs, b.dir), b.also...)
	}
	for name, v := range merged {
		sh.set(name, v)
	}
	sh.dir, sh.params, sh.status = branches[0].dir, branches[0].params, likely
	sh.also = slices.DeleteFunc(distinct(dirs), func(dir string) bool { return dir == sh.dir })
	if len(sh.also) > maxPlaces {
		sh.dir, sh.also = sh.unknown("$PWD"), nil
	}
}

func (sh *shell) either(name string, branches []*shell) expand.Variable {
	var last expand.Variable
	var values []string
	for _, b := range branches {
		if v, ok := b.lookup(name); ok && v.IsSet() {
			last, values = v, append(values, v.String())
		}
	}
	sh.spend(len(branches))
	// In a file a test can rule a branch out, so a value that may be unset must not look certain.
	unset := sh.stored && len(values) > 0 && len(values) < len(branches)
	if values = distinct(values); (len(values) > 1 || unset) && last.Kind == expand.String {
		last.Str = sh.add(hole{label: "$" + name, choices: values})
	}
	return last
}

func distinct(list []string) []string {
	slices.Sort(list)
	return slices.Compact(list)
}

func scalar(value string) expand.Variable {
	return expand.Variable{Set: true, Kind: expand.String, Str: value}
}

func exported(value string) expand.Variable {
	return expand.Variable{Set: true, Exported: true, Kind: expand.String, Str: value}
}

func indexed(values []string) expand.Variable {
	return expand.Variable{Set: true, Kind: expand.Indexed, List: values}
}

// set assigns a variable, which stays exported if it was.
func (sh *shell) set(name string, v expand.Variable) {
	if old, ok := sh.lookup(name); ok && old.Exported {
		v.Exported = true
	}
	if sh.vars == nil {
		sh.vars = map[string]expand.Variable{}
	}
	sh.vars[name] = v
}

// lookup returns a variable, and whether anything is known of it.
func (sh *shell) lookup(name string) (expand.Variable, bool) {
	inherited := false
	for s := sh; s != nil && s.host == sh.host && s.place == sh.place; s = s.parent {
		if v, ok := s.vars[name]; ok {
			return v, v.Exported || !inherited
		}
		inherited = inherited || s.process
	}
	if v, ok := sh.special(name); ok {
		return v, true
	}
	value, ok := sh.call.Env.Lookup(name)
	if !ok || sh.place != program.Here || place.SecretVariable(name) {
		return expand.Variable{}, false
	}
	return exported(plain(value)), true
}

// anyNumber stands for a process id or a random number: a name that is made of
// one is new.
const anyNumber = "4194399"

// special returns the variables that a shell sets by itself.
func (sh *shell) special(name string) (expand.Variable, bool) {
	args := sh.params[min(1, len(sh.params)):]
	switch name {
	case "PWD":
		return scalar(sh.dir), true
	case "HOME":
		return exported(sh.home()), true
	case "IFS":
		return scalar(" \t\n"), true
	case "$", "RANDOM", "BASHPID":
		return scalar(anyNumber), true
	case "@", "*":
		return indexed(args), true
	case "#":
		return scalar(strconv.Itoa(len(args))), true
	case "BASH_SOURCE":
		return indexed(sh.params[:min(1, len(sh.params))]), true
	}
	if name == "" || name[0] > '9' || name[0] < '0' {
		return expand.Variable{}, false
	}
	if i, err := strconv.Atoi(name); err == nil && i < len(sh.params) {
		return scalar(sh.params[i]), true
	}
	return expand.Variable{}, len(sh.params) > 0
}

// remoteHome stands for the home directory on another machine.
const remoteHome = "/~"

func (sh *shell) home() string {
	if sh.place != program.Here {
		return remoteHome
	}
	return sh.scene.Home
}

// value returns a variable's text, or a hole if nothing is known of it.
func (sh *shell) value(name string) expand.Variable {
	v, ok := sh.lookup(name)
	switch {
	case ok && v.Kind == expand.NameRef:
		v, _ = sh.lookup(v.Str)
		v.Kind = expand.String
		return v
	case ok:
		return v
	case strings.HasPrefix(name, "HOME "): // the home of the user that ~name names
		if user := name[len("HOME "):]; user != sh.call.Env.Get("USER") {
			return scalar(strings.Replace("/home/"+user, "/home/root", "/root", 1))
		}
		return scalar(sh.home())
	case place.SecretVariable(name):
		return scalar(sh.add(hole{label: "$" + name, taint: credential}))
	}
	return scalar(sh.unknown("$" + name))
}
