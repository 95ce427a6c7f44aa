// Package recipe finds the commands that make, just or a package manager would
// run for a command line, from the project's Makefile, justfile or manifest. It
// runs nothing and reads no disk itself: it asks a [System] for both.
package recipe

import (
	"path"
	"strings"
	"time"
)

// A System is the machine as the runner would find it. Paths are absolute.
type System interface {
	// Text returns a file's content, if it can be read.
	Text(file string) (string, bool)
	// Write replaces a file's content.
	Write(file, text string)
	// Modified returns when a file or directory last changed, if it is there.
	Modified(file string) (time.Time, bool)
	// Glob returns the names in dir that a shell pattern matches.
	Glob(dir, pattern string) []string
	// Getenv returns a variable of the environment, if it is set.
	Getenv(name string) (string, bool)
	// Run follows a command, and returns what it prints.
	Run(Command) string
	// Unknown returns a stand-in for text that cannot be worked out, but may be
	// one of some choices. Known reports whether text is free of stand-ins.
	Unknown(label string, choices ...string) string
	Known(text string) bool
	// Spend accounts for work on n bytes, and reports whether more may be done.
	Spend(n int) bool
}

// A Command is source that a runner hands to a shell or an interpreter.
type Command struct {
	Source string
	// Interpreter is the first line of a script, or "" for the shell.
	Interpreter string
	// Args are $1 and so on.
	Args []string
	Dir  string
	// Env holds NAME=value words.
	Env []string
	// File is where the command is written.
	File string
	// Conditional reports that it depends on a condition that cannot be worked out.
	Conditional bool
	// Variant reports that it is one of several texts that a line may have.
	Variant bool
	// Captured reports that the runner uses the output, and does not print it.
	Captured bool
}

// A Runner follows one program's arguments, when it is started in dir.
type Runner func(sys System, dir string, args []string)

// For returns the runner of a program, or nil if it runs no recipes.
func For(program string) Runner {
	switch program {
	case "make", "gmake":
		return runMake
	case "just":
		return runJust
	case "npm", "cnpm", "pnpm", "yarn", "yarnpkg", "bun":
		return func(sys System, dir string, args []string) { runPackageManager(sys, dir, program, args) }
	case "nr":
		return func(sys System, dir string, args []string) {
			runPackageManager(sys, dir, "pnpm", append([]string{"run"}, args...))
		}
	case "turbo", "lerna":
		return runInWorkspaces
	case "npm-run-all", "npm-run-all2", "run-s", "run-p":
		return runMatching
	case "concurrently":
		return runShorthands
	case "node":
		return runNode
	case "deno":
		return runDeno
	case "composer":
		return runComposer
	}
	return nil
}

// maxDepth is how deep includes, variables and prerequisites may nest.
const maxDepth = 64

// read returns a file's text without a byte-order mark or carriage returns.
func read(sys System, file string) (string, bool) {
	text, ok := sys.Text(file)
	if !ok || !sys.Spend(len(text)) {
		return "", false
	}
	return strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n"), true
}

// findUp returns the first of the named files in dir or else above it, or "".
func findUp(sys System, dir string, names ...string) string {
	for ; ; dir = path.Dir(dir) {
		if file := findIn(sys, dir, names...); file != "" || dir == path.Dir(dir) {
			return file
		}
	}
}

func findIn(sys System, dir string, names ...string) string {
	for _, name := range names {
		if _, ok := sys.Modified(path.Join(dir, name)); ok {
			return path.Join(dir, name)
		}
	}
	return ""
}

// locate returns the path that name means in dir.
func locate(dir, name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(dir, name)
}

// quoted returns words as shell source, each after a space.
func quoted(words []string) string {
	var b strings.Builder
	for _, word := range words {
		b.WriteString(" '" + strings.ReplaceAll(word, "'", `'\''`) + "'")
	}
	return b.String()
}
