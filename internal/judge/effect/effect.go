// Package effect finds what a call would read, write, delete, run and send. It
// never runs any part of a call, and never writes.
//
// A shell command is parsed and then followed as a shell would follow it, with
// what is known of the environment and the disk. What cannot be known, such as
// the output of a program, is carried along as a hole. An effect whose target
// has a hole is reported as unresolved, never guessed at or left out.
package effect

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/effect/disk"
	"github.com/belay-dev/belay/internal/judge/effect/place"
	"github.com/belay-dev/belay/internal/judge/effect/program"
	"github.com/belay-dev/belay/internal/judge/effect/tool"
	"github.com/belay-dev/belay/internal/judge/redact"
)

// ErrOverload reports a call that is too long or too deeply nested to read.
var ErrOverload = errors.New("too large to judge")

// Limits on the work done for one call. Past any of them, what is left is
// unresolved.
const (
	baseSteps    = 20_000    // commands followed, besides one for every four bytes of the call
	stepBytes    = 256       // bytes of expanded text that count as one step
	maxDirs      = 128       // directories in one path
	maxEffects   = 50_000    // effects reported
	maxPlaces    = 8         // directories that a shell may be in
	maxRounds    = 256       // rounds of one loop
	maxCalls     = 16        // scripts and evals inside one another
	maxScript    = 128 << 10 // bytes in a script or a list that is read from the disk
	maxRecipes   = 1 << 20   // bytes in a Makefile, a justfile or a package.json
	maxBodySteps = 10_000    // steps spent on one recipe or script, with all that it starts
	maxSettings  = 4 << 20   // bytes in a host's settings file
	maxEdited    = 64 << 20  // bytes that the edits of such a file go through, in all
	maxOutput    = 2 << 20   // bytes kept of what a command prints
	maxCollision = 1000      // entries of a directory that is copied over another
)

// Of returns the effects of a call, in the order in which they would happen.
// The error wraps [ErrOverload], or is that of ctx.
func Of(ctx context.Context, call *action.Call, scene *action.Scene) ([]action.Effect, error) {
	w := &walker{ctx: ctx, call: call, scene: scene, places: place.For(call, scene), steps: baseSteps}
	sh := &shell{walker: w, dir: scene.Project.Root, via: call.Name}
	if call.Dir != "" {
		sh.dir = sh.resolve(call.Dir, true)
	}
	switch call.Kind {
	case action.Bookkeeping:
	case action.Shell:
		sh.commandLine(call.Command)
	case action.ReadFile:
		sh.show(sh.use(program.File{Op: action.Read, Path: sh.toolPath(call.Path), How: program.Printed | program.Tree}, ""))
	case action.ListFiles:
		sh.use(program.File{Op: action.Read, Path: sh.toolPath(call.Path), How: program.Metadata}, "")
	case action.WriteFile:
		sh.write(sh.toolPath(call.Path), "", call.Text)
	case action.EditFile:
		sh.edit(sh.toolPath(call.Path), call.Edits)
	case action.Patch:
		sh.patch(call.Text)
	case action.Web:
		sh.web()
	case action.Message:
		if call.To != "" {
			sh.emit(action.Effect{Op: action.Send, Target: call.To, Count: 1, Secret: secretIn(call.Text)})
		}
	default:
		sh.tool()
	}
	if w.err == nil {
		w.err = ctx.Err()
	}
	return w.effects, w.err
}

// A walker holds what all the shells of one call share.
type walker struct {
	ctx    context.Context
	call   *action.Call
	scene  *action.Scene
	places place.Map

	effects []action.Effect
	err     error
	// steps is how much work is left.
	steps int
	// These count what the present command is inside of: levels of syntax,
	// programs that run others, scripts, and choices among values.
	depth, wrappers, calls, choices int

	disk  disk.View
	holes []hole
	// patterns are the words that the shell would expand against file names, and
	// matched those that came from such an expansion or from a list.
	patterns, matched map[string]bool
	functions         map[string]*function
	// streams are the files that stand for other processes.
	streams map[string]*channel
	repos   map[string]*repo
	traps   []func()
	// worktrees holds what the call has staged and committed, by the worktree's top.
	worktrees map[string]*action.Outgoing
	// unpackedIn lists the directories that a download has been unpacked into.
	unpackedIn []string
	// blind reports that a program has run whose effects cannot be read, so that
	// the disk may no longer be as it is now.
	blind bool
	// inBody reports that a recipe or script is being read, on its share of the steps.
	inBody bool
	seen   tally
}

const tooMuch = "do more than can be followed"

// spend takes n steps, and reports whether the walk may go on.
func (w *walker) spend(n int) bool {
	if w.steps <= 0 || w.err != nil {
		return false
	}
	if w.steps -= n; w.steps <= 0 || w.disk.Full() || len(w.effects) > maxEffects {
		w.steps = 0
		w.effects = append(w.effects, action.Effect{Op: action.Eval, Unresolved: true, What: tooMuch})
	}
	w.err = w.ctx.Err()
	return w.steps > 0 && w.err == nil
}

func (w *walker) tooDeep() {
	w.err = fmt.Errorf("%w: the command is nested more than %d levels deep", ErrOverload, action.MaxNesting)
}

// commandLine follows a command that the agent wrote.
func (sh *shell) commandLine(command string) {
	if len(command) > action.MaxCommand {
		sh.err = fmt.Errorf("%w: the command is longer than %d bytes", ErrOverload, action.MaxCommand)
		return
	}
	sh.steps += len(command) / 4
	sh.show(sh.script(plain(command), ""))
	for len(sh.traps) > 0 {
		run := sh.traps[0]
		sh.traps = sh.traps[1:]
		run()
	}
}

// toolPath returns the path that a tool means by name.
func (sh *shell) toolPath(name string) string {
	if name == "~" || strings.HasPrefix(name, "~/") {
		return sh.scene.Home + name[1:]
	}
	return plain(name)
}

func (sh *shell) web() {
	if path, ok := strings.CutPrefix(sh.call.URL, "file://"); ok {
		sh.show(sh.use(program.File{Op: action.Read, Path: plain(path), How: program.Printed}, ""))
		return
	}
	// An address that was handed out with its own key, such as a signed link,
	// is for package flow to judge; only a search's words are the agent's own.
	sh.emit(action.Effect{Op: action.Fetch, Target: sh.call.URL, Secret: secretIn(sh.call.Text)})
}

func (sh *shell) tool() {
	r := tool.Describe(sh.call)
	var sent string
	for _, f := range r.Files {
		use := program.File{Op: f.Op, Path: sh.toolPath(f.Path), From: sh.toolPath(f.From), How: program.Printed}
		if f.Op == action.Delete || f.Op == action.Move {
			use.How = program.Tree
		}
		if text := sh.use(use, sh.unknown("what the tool writes")); f.Sent {
			sent += text
		} else {
			sh.show(text)
		}
	}
	for _, e := range r.Effects {
		if e.Op.Outward() && e.Op != action.Fetch && e.Secret == "" {
			e.Secret = sh.toolSecret(r, sent)
		}
		sh.emit(e)
	}
	for _, query := range r.SQL {
		sh.query(query, "sql", "")
	}
	for _, command := range r.Commands {
		sh.fork().commandLine(command)
	}
}

// toolSecret names a secret that a tool would send, in its files or its words.
func (sh *shell) toolSecret(r tool.Reading, sent string) string {
	if h := sh.tainted(sent, secret); h != nil {
		return h.label
	}
	for _, arg := range r.Args {
		if kind := secretIn(arg.Value); kind != "" {
			return kind
		}
	}
	return ""
}

// secretIn names the first secret that is written out in text, if any.
func secretIn(text string) string {
	if spans := redact.FindSecrets(text); len(spans) > 0 {
		return "a secret (" + spans[0].Kind + ")"
	}
	return ""
}
