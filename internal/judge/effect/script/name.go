package script

import (
	"slices"
	"strconv"
	"strings"
)

// member returns v.name.
func (r *reader) member(v value, name string) value {
	switch v.name {
	case "", typeNone, typeFunction, typeClient, typeTable, typeOtherCommand:
	case typeOptions:
		return r.optionValue(name)
	case typeString:
		if name == "name" && v.text == anyEntry || name == "hex" {
			return v
		}
	case typeEnv:
		return r.env(name)
	case typeRemote, typeDatabase, typeService:
		return v
	case typeList:
		for _, it := range v.items {
			if it.key == name {
				return it.value
			}
		}
	case typePath, typeFile:
		switch name {
		case "parent":
			return value{name: typePath, text: parent(v.text)}
		case "name", "path":
			if v.name == typeFile || name == "path" {
				return str(v.text)
			}
		}
	default:
		r.charge(v.name)
		if v.name == "fs" && name == "promises" || name == "default" {
			return v
		}
		if r.indented && slices.Contains([]string{"objects", "object_versions", "query"}, name) && isClassName(v.name) {
			return value{name: typeService}
		}
		if _, bound := r.vars[v.name+"."+name]; !bound && r.handle(v).name == typeService {
			return r.handle(v)
		}
		return r.lookup(v.name + "." + name)
	}
	return value{}.carrying(v.from())
}

// Variables that the reader keeps for itself. The dot makes them outlive a call.
const (
	envPrefix = "#env."
	directory = "#.directory"
)

func (r *reader) env(name string) value {
	if v, ok := r.vars[envPrefix+name]; ok {
		return v
	}
	return str(variable(name))
}

// global returns the value of a name that the script has not bound.
func (r *reader) global(name string) value {
	for _, prefix := range r.imported {
		if r.function(prefix+name) != nil {
			return value{name: prefix + name}
		}
	}
	return r.named(name)
}

// named returns the value of a library's name.
func (r *reader) named(name string) value {
	switch name {
	case "None", "null", "undefined", "nil":
		return value{name: typeNone}
	case "os.environ", "process.env", "Deno.env", "Bun.env", "ENV", "$ENV", "$_ENV", "$_SERVER", "ENVIRON":
		return value{name: typeEnv}.carrying(origin{file: environment})
	case "sys.executable", "process.execPath":
		return str(r.interpreter)
	case "os.sep", "os.path.sep", "path.sep":
		return str("/")
	case "__dirname", "__dir__", "__DIR__", "import.meta.dirname":
		return str(scriptDirectory)
	case "__file__", "__filename", "__FILE__":
		return str(scriptDirectory + "/" + name)
	case "process.pid":
		return str(unique)
	case "os.curdir":
		return str(".")
	case "os.devnull":
		return str("/dev/null")
	case "sys.stdin", "process.stdin", "STDIN", "$stdin":
		return value{}.carrying(origin{outside: fromInput})
	}
	return value{name: name}
}

// scriptDirectory is where the script's own file is, which the shell knows by $0.
const scriptDirectory = markOpen + "0" + markClose

// argument returns the nth item of v, if v is the script's command line.
func argument(v value, n int) (value, bool) {
	switch v.name {
	case "$ARGV", "ARGV":
		n++
	case "process.argv":
		n--
	case "sys.argv", "$argv":
	default:
		return value{}, false
	}
	return str(variable(strconv.Itoa(n))), n >= 1 && n <= 9
}

// environment is the file that stands for all of the environment's variables.
const environment = "/proc/self/environ"

// module returns a module that is loaded by its name.
func (r *reader) module(name string) value {
	name = strings.TrimSuffix(strings.TrimPrefix(name, "node:"), "/promises")
	if name == "fs-extra" || name == "graceful-fs" {
		name = "fs"
	}
	if name == "" || name[0] == '#' {
		return value{}
	}
	return value{name: name}
}

// function returns the library function with that name, or nil.
func (r *reader) function(name string) function {
	switch r.dialect {
	case &javascript:
		name = strings.TrimSuffix(name, "Sync")
		if _, command, ok := strings.Cut(name, "."); ok && strings.HasPrefix(name, "@aws-sdk/") && hasDeletingVerb(command) {
			return destroy
		}
	case &python:
		name = strings.TrimPrefix(strings.TrimPrefix(name, "builtins."), "__builtins__.")
	case &perl:
		name = name[strings.LastIndexByte(name, '.')+1:]
	case &ruby:
		name = strings.TrimPrefix(name, "Kernel.")
	}
	return r.library.functions[name]
}

func (r *reader) method(name string) function { return r.library.methods[name] }
