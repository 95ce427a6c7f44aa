package program

import "github.com/belay-dev/belay/internal/action"

// Unknown stands for the part of a word that the caller could not resolve. No
// real argument holds it. It is carried into paths, scripts and inner commands
// unchanged. An effect's target keeps it too, and the effect is marked unresolved.
const Unknown = "\x00"

// Minor marks a removal that is everyday work on a developer's own machine, such
// as that of one container. The caller knows where it runs, and how often.
const Minor action.How = "minor"

// NamedRelease says what a script would do of which only the name is known.
const NamedRelease = "release, by the script's name"

// A Reading is what one command would do, as far as its words tell.
type Reading struct {
	// Name is the program and its subcommands: "kubectl delete".
	Name string
	// Effects are those that are not on a file. A command that only reads, and
	// a dry run, a help page or a listing, has none or only a Fetch.
	Effects []action.Effect
	// Files are the files that it uses.
	Files []File
	// Inner are the commands that it runs.
	Inner []Inner
	// Code is the source that it interprets.
	Code []Code
	// Flow says what passes through its standard streams. A Reveal effect holds
	// only if the output is shown, which the caller alone can tell.
	Flow Flow
}

// A File is one use of a file. Paths are as written, so perhaps relative.
type File struct {
	// Op is Read, Write, Delete, Move or Permit.
	Op action.Op
	// Path is the file acted on: the destination of a move, copy or link.
	Path string
	// From is the source of a move, copy or link. The source of a copy also has
	// a Read of its own.
	From string
	// Mode is the mode or owner that a Permit sets.
	Mode string
	// Backup is the suffix under which an edit keeps the old content.
	Backup string
	// How qualifies Op.
	How How
}

// How is a set of qualities of one use of a file.
type How uint32

// The qualities of a use of a file.
const (
	Tree     How = 1 << iota // covers everything under the path
	Into                     // if Path is a directory, the file is Path/base(From)
	Inside                   // the file is Path/base(From), whatever Path is now
	Append                   // adds to the file and loses nothing (>>, touch)
	Keep                     // leaves an existing file alone
	Edit                     // changes the file in place
	Link                     // makes Path a symbolic link to From
	MakeDir                  // makes a directory
	Truncate                 // empties the file, or overwrites it with noise
	Empty                    // removes only an empty directory
	Trash                    // the file can be had back from the trash
	Unpack                   // adds files of unknown names under Path
	Printed                  // the contents go to standard output
	Sent                     // the contents go to the network
	Metadata                 // only names, sizes, counts or digests are read
	Fetched                  // what is written comes from the network
	Piped                    // what is written comes from standard input
	Contents                 // only what is in the directory, except .git
	Glob                     // the program expands a pattern itself
	Rebuilt                  // the program takes it for its own output, and fills it again
)

// Has reports whether h holds any of the qualities in q.
func (h How) Has(q How) bool { return h&q != 0 }

// An Inner is a command that another runs. It has Args or a Script; with
// neither, it is a shell that reads its commands from standard input.
type Inner struct {
	// Args is a command that is run without a shell.
	Args []string
	// Script is shell source, and Params its $0, $1 and so on.
	Script string
	Params []string
	// Dir is where it runs, if that differs.
	Dir string
	// Env holds the NAME=value words that it is given.
	Env []string
	// Place is the kind of machine that it runs on, and Host names that machine.
	Place Place
	Host  string
	// Root reports that it runs as another user, as a rule root.
	Root bool
	// Fed reports that it is run on Items or, if there are none, on the lines
	// of standard input. Each replaces Placeholder, or is appended if that is
	// empty or absent.
	Fed         bool
	Items       []string
	Placeholder string
}

// A Place is a kind of machine.
type Place uint8

// Where an inner command runs.
const (
	Here      Place = iota // this machine
	Remote                 // another host, or a pod in a cluster
	Container              // a container that exists already
	Sandbox                // a new container: only what is mounted can be lost
)

// Code is source for an interpreter: inline, in a file, or on standard input.
type Code struct {
	// Language is shell, python, node, perl, ruby, awk, php, lua, powershell,
	// applescript, sed, sql, mongo, redis or other.
	Language string
	Source   string
	File     string
	Stdin    bool
	// Module is the name of a Python module, which may be a file of the project.
	Module string
	// Args are the arguments that the code is given.
	Args []string
	// Target is the database or host that the code is run against, if one is named.
	Target string
}

// Flow is a set of facts about a command's standard streams.
type Flow uint16

// What passes through a command.
const (
	Downloads   Flow = 1 << iota // prints what it fetched
	Decodes                      // prints its input decoded, decrypted or unpacked
	Secret                       // prints a secret; there is also a Reveal effect
	Environment                  // prints every variable
	Passes                       // prints its input, or part of it
	Reduces                      // prints only a digest or a count of its input
	Sends                        // sends its input to the network
	Identifies                   // prints the id of what it makes, or of what it is asked for by name
)

// Has reports whether f holds any of the facts in g.
func (f Flow) Has(g Flow) bool { return f&g != 0 }
