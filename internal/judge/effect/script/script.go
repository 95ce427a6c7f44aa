// Package script reads an inline program for what it would do, without running
// any of it. It knows Python, JavaScript, Perl, Ruby, PHP and awk.
//
// It tells code from strings and comments, and follows imports, variables,
// string building, loops and the script's own functions. It does not follow
// conditions: every branch counts as taken, though one that the arguments and
// the environment rule out is marked as idle. What it cannot work out it reports
// as unresolved, and what a library does inside it does not see. Its cost is
// linear in the source.
package script

import (
	"path"
	"strings"
	"sync"

	"github.com/belay-dev/belay/internal/action"
)

// A Start is how a script is started.
type Start struct {
	Name string
	Args []string
	// Vague reports that an argument is not known in full.
	Vague bool
	// Getenv returns a variable, which is empty if it is not set, and whether that is certain.
	Getenv func(name string) (text string, known bool)
}

// A Reading is what a script would do, in order.
type Reading struct {
	Steps []Step
	// Hosted reports that the script hands functions to a server or a test runner.
	Hosted bool
}

// A Step is one thing that a script would do. Its Op says which fields count:
//
//	Read, Write, Delete  Path, Tree; Shown for a Read
//	Permit               Path
//	Move                 From, Path
//	Run                  Command, and Shown if it stands for printing; or SQL, with Path if the database is a file
//	Fetch, Send, Remove  Target, a URL; From, a file that the request carries
//	Destroy              Target, the call that deletes a database or a cloud resource
//	Root                 none: the script joins a shell to a socket, or becomes root
//	Wipe                 Target: the script forks without end
//	Eval                 Target, which says where the code came from
type Step struct {
	Op action.Op
	// Via is the function that has the effect, such as "shutil.rmtree".
	Via        string
	Path, From Path
	// Tree reports that the step covers everything under Path.
	Tree bool
	// Shown reports that the script prints what it read.
	Shown bool
	// Command is shell source, also for a list of arguments. A part that cannot
	// be known is the variable [Unknown].
	Command string
	SQL     string
	Target  string
	// Bulk reports that a Remove is repeated for each item of a list that was fetched.
	Bulk bool
	// Idle reports that nothing is seen to lead here: the step is in a function
	// that is not called, or needs an argument that is not given.
	Idle bool
}

// Unknown is a shell variable that no environment sets.
const Unknown = "__unknown"

// A Path is a file that a script names. The zero Path is no file.
type Path struct {
	// Word is one shell word in source form, such as "$HOME"/'my notes'/*.md,
	// relative to where the script starts. $0 is the script's file and $1 its
	// first argument. A part that cannot be known is the variable [Unknown].
	Word string
	// Unresolved reports that Word has such a part.
	Unresolved bool
	// Temporary reports that the path is one the script had made afresh in a
	// temporary directory. Word then means nothing.
	Temporary bool
}

// Limits on reading a script. A script that passes maxDepth, or four times its
// allowance of work, ends in an Eval step, so that it is never taken as harmless.
const (
	maxDepth      = 200     // brackets, blocks and calls inside each other
	maxChoices    = 64      // values that a variable may have, and items that a list keeps
	maxReadings   = 8       // of one function that nothing is seen to call
	maxText       = 1 << 16 // bytes in a string that the script builds
	maxChoiceText = 1 << 13 // bytes in all the values that a variable may have
	baseWork      = 1 << 13 // the allowance, in operands, besides one for each byte
	bytesAsWork   = 16      // bytes of text that cost as much as one operand
)

// Read returns what source would do. Language is the name of a language or of
// its interpreter; for one that it does not know the reading is empty.
func Read(language, source string, start Start) Reading {
	d := dialectOf(language)
	if d == nil {
		return Reading{}
	}
	m := memories.Get().(*memory)
	defer memories.Put(m)
	clear(m.vars)
	r := reader{
		dialect: d, library: libraryOf(d), allowance: baseWork + len(source),
		vars: m.vars, spare: m.tokens[:0], args: m.args[:0], changes: m.changes[:0], calls: &m.calls,
		read: map[reading]bool{}, written: map[string]bool{}, start: start, vague: start.Vague,
	}
	r.source(withoutMarks(strings.TrimPrefix(source, "\ufeff")), r.statements)
	r.runUncalled(0)
	if r.shell && r.exposed != "" {
		r.steps = append(r.steps, Step{Op: action.Root, Via: r.exposed, Idle: true})
	}
	if r.lost {
		r.steps = append(r.steps, Step{Op: action.Eval, Via: d.interpreter, Target: "a script too involved to read", Idle: true})
	}
	return Reading{Steps: r.steps, Hosted: r.serves || r.tests}
}

// A memory is the room that an ordinary script needs. It is used again, since
// allocating it would take as long as the reading.
type memory struct {
	vars    map[string]value
	tokens  [4096]token
	args    [maxChoices]item
	changes [512]change
	calls   [maxDepth + 1]call
}

var memories = sync.Pool{New: func() any { return &memory{vars: map[string]value{}} }}

// Knows reports whether [Read] knows the language.
func Knows(language string) bool { return dialectOf(language) != nil }

// dialectOf takes the name of a language or of its interpreter, such as "python3.12".
func dialectOf(language string) *dialect {
	switch strings.TrimRight(strings.ToLower(path.Base(language)), "0123456789.") {
	case "python", "pypy", "ipython", "py":
		return &python
	case "node", "nodejs", "javascript", "js", "typescript", "ts", "deno", "bun", "tsx", "ts-node":
		return &javascript
	case "perl":
		return &perl
	case "ruby", "jruby":
		return &ruby
	case "php":
		return &php
	case "awk", "gawk", "mawk", "nawk":
		return &awk
	}
	return nil
}
