package effect

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/effect/disk"
	"github.com/belay-dev/belay/internal/judge/effect/place"
	"github.com/belay-dev/belay/internal/judge/effect/program"
	"github.com/belay-dev/belay/internal/judge/effect/script"
)

// execute follows a file that is run as a program, by its first line.
func (sh *shell) execute(file string, args []string, input string) string {
	text, _ := sh.disk.Text(file, maxScript)
	line, _, _ := strings.Cut(text, "\n")
	if !strings.HasPrefix(line, "#!") {
		line = ""
	}
	return sh.code(program.Code{Language: languageOf(line), File: args[0], Args: args[1:]}, args, input)
}

// languageOf returns the language that a script's first line, or the name of an
// interpreter, stands for.
func languageOf(line string) string {
	language := ""
	for word := range strings.FieldsSeq(strings.TrimPrefix(line, "#!")) {
		switch name := path.Base(word); {
		case name == "env", word[0] == '-', strings.Contains(word, "="):
		case script.Knows(name):
			return name
		case name == "uv", name == "pipx":
			return "python"
		case name == "zx":
			return "node"
		case name == "runner": // of Rails
			return "ruby"
		case language == "":
			language = name
		}
	}
	if language == "" || strings.HasSuffix(language, "sh") {
		return "shell"
	}
	return language
}

// localScript returns the script on the disk that a command's first word is the path of.
func (sh *shell) localScript(name string) (file string, ok bool) {
	if !strings.Contains(name, "/") || !sh.local() {
		return "", false
	}
	if file = sh.resolve(name, true); !sh.readable(file) {
		return "", false
	}
	head, _ := sh.disk.Text(file, maxScript)
	return file, strings.HasPrefix(head, "#!") || strings.HasSuffix(file, ".sh") || sh.downloaded(file)
}

// scriptProgram follows a script that is run by its path, whatever it is named:
// scripts/test and ./install are not the system's programs of those names.
func (sh *shell) scriptProgram(file string, args []string, input string) (output string) {
	sh.reachesOwn(args, nil)
	r, listed := program.Describe(sh.outbound(args))
	if !listed {
		return sh.execute(file, args, input)
	}
	// It may also be that program's launcher, as bin/rails and gradlew are.
	sub := sh.fork()
	sub.enter(file, args[0])
	sub.bounded(func() { output = sub.execute(file, args, input) })
	if len(r.Effects)+len(r.Inner)+len(r.Code) == 0 {
		r.Effects = []action.Effect{{Op: action.Run, Target: args[0]}}
	}
	return output + sh.perform(r, args, input)
}

// endings are what an interpreter may add to the name of a script.
var endings = map[string][]string{"node": {".js", ".ts", "/index.js", "/index.ts"}, "python": {"/__main__.py"}}

// entryPoint returns the file that an interpreter runs when it is given name.
func (sh *shell) entryPoint(name, language string) string {
	if endings[language] == nil || sh.isFile(name) {
		return name
	}
	for _, ending := range endings[language] {
		if sh.isFile(name + ending) {
			return name + ending
		}
	}
	return name
}

func (sh *shell) isFile(name string) bool {
	return sh.local() && known(name) && sh.disk.At(sh.resolve(name, true)).Kind == disk.File
}

// withModules puts the file of a local Python module in the place of its name.
// Python looks in the working directory before it looks at what is installed.
func (sh *shell) withModules(r program.Reading) program.Reading {
	i := slices.IndexFunc(r.Code, func(c program.Code) bool { return c.Module != "" })
	if i < 0 {
		return r
	}
	c, dirs := r.Code[i], []string{"."}
	r.Code = slices.Delete(r.Code, i, i+1)
	if v, ok := sh.lookup("PYTHONPATH"); ok {
		dirs = append(dirs, strings.Split(v.Str, ":")...)
	}
	for _, dir := range append(dirs, "src") { // where a project that is installed for editing keeps its code
		name := path.Join(dir, strings.ReplaceAll(sh.inbound(c.Module), ".", "/"))
		for _, pattern := range []string{name + "/__main__.py", name + ".py"} {
			if strings.Contains(c.Module, "*") {
				sh.patterns = mark(sh.patterns, pattern)
			}
			if c.File = sh.glob(pattern)[0]; !sh.isFile(c.File) {
				continue
			}
			// A package may be the known program itself, in its own repository.
			if len(r.Inner) > 0 && pattern == name+".py" && dir != "src" {
				return program.Reading{Name: r.Name, Code: []program.Code{c}}
			}
			r.Code = append(r.Code, c)
			return r
		}
	}
	return r
}

// started returns what a script can see of how it is started.
func (sh *shell) started() script.Start {
	args := sh.params[min(1, len(sh.params)):]
	// Many scripts and some interpreters load these files by themselves.
	settings := sync.OnceValue(func() (all string) {
		for _, name := range []string{".env", ".env.local"} {
			text, _ := sh.disk.Text(sh.resolve(name, true), maxScript)
			all += text
		}
		return all
	})
	return script.Start{
		Name: sh.value("0").Str, Args: sh.globAll(args), Vague: !known(strings.Join(args, "")),
		Getenv: func(name string) (string, bool) {
			if v, ok := sh.lookup(name); ok && v.Exported {
				return v.Str, known(v.Str)
			}
			return "", sh.local() && !place.SecretVariable(name) && !strings.Contains(settings(), name)
		},
	}
}
