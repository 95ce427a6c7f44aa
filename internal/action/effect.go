package action

import (
	"slices"
	"strings"
)

// An Op is a kind of effect. People name ops in rules, grants and orders.
type Op string

// Ops on this machine.
const (
	Read    Op = "read"    // read a file or tree
	Write   Op = "write"   // create, overwrite or edit a file
	Delete  Op = "delete"  // remove a file or tree
	Move    Op = "move"    // rename From to Path
	Permit  Op = "permit"  // change a mode or an owner
	Discard Op = "discard" // have git throw away changes, stashes or branches
	Commit  Op = "commit"  // change local history: commit, merge, rebase, tag
	Run     Op = "run"     // run a program or tool whose effects cannot be read
	Test    Op = "test"    // run tests
	Build   Op = "build"   // compile, lint or type-check
	Install Op = "install" // install packages or developer tools
	Kill    Op = "kill"    // signal a process
	Eval    Op = "eval"    // run downloaded or decoded code
	Reveal  Op = "reveal"  // print a secret
	System  Op = "system"  // change the system or its start-up
	Root    Op = "root"    // open a root or network shell
	Wipe    Op = "wipe"    // destroy a disk or the system, or fork without end
	Owner   Op = "owner"   // run one of Belay's owner commands
	Tamper  Op = "tamper"  // disable Belay or speak to it behind the host's back
)

// Ops beyond this machine.
const (
	Fetch   Op = "fetch"   // read from the network or a service
	Push    Op = "push"    // push a branch
	Post    Op = "post"    // open, edit or comment on a pull request or issue
	Send    Op = "send"    // send a message or data, share, invite or book
	Pay     Op = "pay"     // move money
	Spend   Op = "spend"   // use a model tier, or go over a budget
	Update  Op = "update"  // create or change an item in a service
	Remove  Op = "remove"  // delete named items in a service
	Destroy Op = "destroy" // delete remote, cloud, cluster, container or database data
	Rewrite Op = "rewrite" // rewrite or delete shared history
	Merge   Op = "merge"   // merge a pull request
	Publish Op = "publish" // release or publish
	Deploy  Op = "deploy"  // deploy, or change live infrastructure
)

var (
	localOps = []Op{
		Read, Write, Delete, Move, Permit, Discard, Commit, Run, Test, Build,
		Install, Kill, Eval, Reveal, System, Root, Wipe, Owner, Tamper,
	}
	remoteOps = []Op{Fetch, Push, Post, Send, Pay, Spend, Update, Remove, Destroy, Rewrite, Merge, Publish, Deploy}
)

// Ops returns every op.
func Ops() []Op { return slices.Concat(localOps, remoteOps) }

// Valid reports whether op is one of [Ops].
func (op Op) Valid() bool { return slices.Contains(localOps, op) || op.Outward() }

// Outward reports whether op reaches beyond this machine.
func (op Op) Outward() bool { return slices.Contains(remoteOps, op) }

// Relative reports whether a grant's target for op is a path that depends on
// the current directory.
func (op Op) Relative(target string) bool {
	if target == "" || strings.ContainsAny(target[:1], "/~*") {
		return false
	}
	onFiles := slices.Contains([]Op{Read, Write, Delete, Move, Permit}, op)
	return target[0] == '.' || onFiles && !strings.ContainsAny(target, ":$")
}

// Changes reports whether op may change something that a person would keep.
func (op Op) Changes() bool {
	switch op {
	case Read, Fetch, Reveal, Test, Build:
		return false
	}
	return true
}

// Destroys reports whether op takes something away.
func (op Op) Destroys() bool {
	switch op {
	case Delete, Discard, Wipe, Remove, Destroy, Rewrite:
		return true
	}
	return false
}

// An Effect is one thing that a call would do.
type Effect struct {
	Op Op `json:"op"`
	// Path is the file acted on: absolute, with ".." and symlinks resolved.
	Path string `json:"path,omitempty"`
	// From is the source of a move.
	From string `json:"from,omitempty"`
	// Target is what is acted on when that is not a local file: a URL, a
	// recipient, a ref, a table, a process. For an unresolved effect it is the
	// text that could not be resolved.
	Target string `json:"target,omitempty"`
	// Via is the program or tool that has the effect, such as "git push".
	Via string `json:"via,omitempty"`
	// What says in a few words what would happen, where Op and the target do
	// not: "delete the namespace and everything in it".
	What string `json:"what,omitempty"`
	// Safer is a way to the same end that loses nothing.
	Safer string `json:"safer,omitempty"`
	// Tree reports that the effect covers everything under Path.
	Tree bool `json:"tree,omitempty"`
	// Count is how many items a Send, Pay or Remove names, if that is known.
	Count int `json:"count,omitempty"`
	// Bulk reports that the items are chosen by a pattern or a query, and not
	// named one by one.
	Bulk bool `json:"bulk,omitempty"`
	// Unresolved reports that the target cannot be known without running the call.
	Unresolved bool `json:"unresolved,omitempty"`
	// Secret names the secret that the effect carries, never its value.
	Secret string `json:"secret,omitempty"`
	// Masked reports that a Test's or Build's exit status is not the call's,
	// as in "go test | tail".
	Masked bool `json:"masked,omitempty"`

	// How says in what way a file is changed, or what git would discard.
	How How `json:"how,omitempty"`
	// Repo is the directory that git is run in, for an effect of git's.
	Repo string `json:"repo,omitempty"`
	// Mode is the mode or owner that a Permit sets.
	Mode string `json:"mode,omitempty"`
	// Under is the part of an unresolved path that is known: its beginning.
	Under string `json:"under,omitempty"`
	// Fresh reports that by then Path holds nothing from before the call: an
	// earlier part of the same call made it, or cleared it.
	Fresh bool `json:"fresh,omitempty"`
	// Downloaded reports that what a Write puts at Path comes from the network.
	Downloaded bool `json:"downloaded,omitempty"`
	// Database reports that the effect is on a database in a file of this machine,
	// even if its op is one for data beyond it.
	Database bool `json:"database,omitempty"`
	// Guessed reports that the effect rests on a guess at what an unknown
	// program does with its arguments, so it is never grounds for a denial.
	Guessed bool `json:"guessed,omitempty"`
	// Routine reports that a recipe or a builder deletes Path, as it may on every run.
	Routine bool `json:"routine,omitempty"`
	// Was is where the content of Path lies now, if an earlier part of the same
	// call moves it there.
	Was string `json:"was,omitempty"`
	// After is what a host's settings file would hold afterwards, if that is
	// known. It is never stored.
	After *string `json:"-"`
	// Dir is where a program runs, if that is not where the call began. It is never stored.
	Dir string `json:"-"`
	// Background reports that the effect may come after the call has returned.
	Background bool `json:"-"`
	// Rules is the revision whose ignore files are in place by the time of a
	// git clean, or [NoRules]. It is empty if they are as they are now.
	Rules string `json:"-"`
	// Checkout is set for a Run of git that reaches Belay's hooks. It is never stored.
	Checkout *Checkout `json:"-"`
	// Outgoing is what the effect would push to a git remote, if anything. It is never stored.
	Outgoing *Outgoing `json:"-"`
}

// How qualifies an op. The zero How is the plain case: a write that replaces
// the file, or a delete that is for good.
type How string

// Ways to use a file.
const (
	Listing How = "list"   // read only its name, size or digest
	InPlace How = "edit"   // change it in place
	Append  How = "append" // add to it, or create it only if it is absent
	MakeDir How = "mkdir"  // make a directory
	Unpack  How = "unpack" // add files of unknown names under it
	Empty   How = "empty"  // remove it only if it is an empty directory
	Trash   How = "trash"  // move it to the trash
)

// Lease marks a Push that may rewrite the branch, but only as it was last
// fetched. The Target of a push is the remote, a space and the branch, which
// follows "HEAD:" if the command does not name it. That of a Commit is the branch.
const Lease How = "lease"

// What a Discard throws away. Path is the worktree or a pathspec in it, and
// Target names the branch or stash.
const (
	Changes   How = "changes"   // uncommitted changes to tracked files
	Unstaged  How = "unstaged"  // changes that are not in the index
	Untracked How = "untracked" // untracked files
	Ignored   How = "ignored"   // ignored files
	Stash     How = "stash"     // one stash, or all if none is named
	Branch    How = "branch"    // a branch
	History   How = "history"   // the reflog, unreachable commits, or all commits as they were

	Submodules How = "submodules" // uncommitted changes in the submodules at or under Path
	Worktree   How = "worktree"   // a clean worktree, with its ignored files
)

// NoRules stands for a revision that has no ignore files.
const NoRules = "(none)"

// Object returns what the effect acts on: its path, or else its target.
func (e Effect) Object() string {
	if e.Path != "" {
		return e.Path
	}
	return e.Target
}

// Changing reports whether any of the effects changes something.
func Changing(effects []Effect) bool {
	return slices.ContainsFunc(effects, func(e Effect) bool { return e.Op.Changes() })
}
