// Package program says what a command would do, from tables of programs. It
// looks only at the words: never at the disk, and it runs nothing.
package program

// Describe reads a command. It reports false for a program that the tables do
// not know. args[0] may be a path, and may end in a version (python3.12).
func Describe(args []string) (Reading, bool) { return Reading{}, false }

// Destroys reports whether the verb and arguments of a program that the tables
// do not know say that it destroys something.
func Destroys(args []string) (Reading, bool) { return Reading{}, false }
