package effect

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/git"
	"github.com/belay-dev/belay/internal/judge/effect/disk"
	"github.com/belay-dev/belay/internal/judge/effect/gitcmd"
	"github.com/belay-dev/belay/internal/judge/effect/patch"
	"github.com/belay-dev/belay/internal/judge/effect/place"
)

// maxForced is how many names under a forced git add are searched for a file of secrets.
// A push finds what lies beyond.
const maxForced = 5000

// unpushed returns what the call has done so far in the worktree of the shell's directory.
func (sh *shell) unpushed() *action.Outgoing {
	var root string
	if known(sh.dir) {
		tree, _ := git.Find(sh.dir)
		root = tree.Root
	}
	for dir := range sh.worktrees {
		if action.Within(sh.dir, dir) && len(dir) > len(root) {
			root = dir
		}
	}
	return sh.worktreeAt(cmp.Or(root, sh.dir))
}

func (w *walker) worktreeAt(root string) *action.Outgoing {
	if w.worktrees == nil {
		w.worktrees = map[string]*action.Outgoing{}
	}
	if w.worktrees[root] == nil {
		w.worktrees[root] = &action.Outgoing{Root: root}
	}
	return w.worktrees[root]
}

// followIndex notes what a git command adds to the commits that a later push sends.
// stashed reports that the call has made a stash before.
func (sh *shell) followIndex(r gitcmd.Reading, input string, stashed bool) {
	if !sh.local() {
		return
	}
	if made := cmp.Or(r.Checkout, r.Initialized); made != "" {
		root := sh.resolve(made, true)
		if tree, _ := git.Find(root); tree.Root != root || sh.fresh(root+"/.git") {
			sh.worktreeAt(root).New = true
		}
	}
	for _, name := range r.IndexPatches {
		sh.followPatch(sh.fileOrInput(name, input), true)
	}
	if len(r.Steps)+len(r.Merged)+len(r.Updates) == 0 && r.Head+r.Setting == "" {
		return
	}
	state := sh.unpushed()
	if r.Setting != "" {
		state.Settings = append(state.Settings, [2]string{r.Setting, r.Value})
	}
	sh.followUpdates(r, state, stashed)
	sh.followHead(r, state)
	for _, step := range r.Steps {
		step.Dir, step.IfClean = sh.dir, stashed && step.Revision == "stash"
		step.Message = sh.written(step.Message.Text + sh.fileOrInput(step.Message.Source, input))
		if !known(step.Revision) {
			sh.bringsIn(state, step.Revision, true)
			continue
		}
		if slices.ContainsFunc(step.Pathspecs, func(spec string) bool { return !known(spec) }) {
			if step.Op == action.Unstage {
				continue
			}
			step.Pathspecs = nil // it is no more than everything
		} else if step.Force {
			sh.forcesSecret(step.Pathspecs, state.Root)
		}
		if step.Op == action.Stage || step.Op == action.Restore {
			step.Written = sh.writtenUnder(state.Root)
		}
		state.Steps = append(state.Steps, step)
	}
}

// followUpdates notes how a git command rewrites the worktree, and with it the ignore files.
func (sh *shell) followUpdates(r gitcmd.Reading, state *action.Outgoing, stashed bool) {
	for _, u := range r.Updates {
		if u.Submodules {
			continue
		}
		step := action.IndexStep{Op: action.UpdateFiles, Dir: sh.dir, Update: u.Update, Written: sh.writtenTo(isIgnoreFile)}
		step.Stash = r.Name == "git stash" && (u.Kind != git.Unstash || stashed)
		if known(strings.Join(u.Paths, "")) {
			step.Pathspecs = u.Paths
		}
		if previous := sh.repoAt(state.Root).previous; previous != "" && slices.Equal(u.Revs, []string{"@{-1}"}) {
			step.Update.Revs = []string{previous}
		}
		if !known(strings.Join(u.Revs, "")) && (u.Kind == git.Switch || u.Kind == git.Overwrite) {
			// A revision that cannot be known has no rules to rely on.
			if step.Update.Revs = sh.revisionsIn(u.Revs[0]); len(step.Update.Revs) != 1 {
				step.Update = git.Update{Kind: git.RemoveTracked}
			}
		}
		state.Steps = append(state.Steps, step)
	}
}

// followHead notes which commits a git command checks out, or brings into a branch.
func (sh *shell) followHead(r gitcmd.Reading, state *action.Outgoing) {
	repo := sh.repoAt(state.Root)
	repo.reset = cmp.Or(r.Reset, repo.reset)
	named := func(revision string) string {
		if revision == "-" || revision == "@{-1}" {
			return cmp.Or(repo.previous, "@{-1}")
		}
		return revision
	}
	for _, revision := range r.Merged {
		// The base of a reset or a rebase is mostly computed, and then an ancestor.
		sh.bringsIn(state, named(revision), r.Name == "git merge" || r.Name == "git cherry-pick")
	}
	if r.Head == "" {
		return
	}
	head := named(r.Head)
	repo.previous, state.Branch = cmp.Or(state.Head, "HEAD"), r.Branch
	if !known(head) {
		sh.bringsIn(state, head, true)
	} else if r.Head != "HEAD" {
		state.Head = head
	}
}

// bringsIn adds a revision to what is pushed. With guess, one that cannot be known may be any branch.
func (sh *shell) bringsIn(state *action.Outgoing, revision string, guess bool) {
	switch printed := sh.revisionsIn(revision); {
	case known(revision):
		state.Merged = append(state.Merged, revision)
	case len(printed) > 0:
		state.Merged = append(state.Merged, printed...)
	case guess:
		state.Guessed = true
	}
}

// followPatch notes the lines that a patch adds to the worktree or, if staged, to the index.
func (sh *shell) followPatch(text string, staged bool) {
	if !sh.local() {
		return
	}
	state := sh.unpushed()
	step := action.IndexStep{Op: action.Restore, Staged: staged, Patched: map[string]string{}, Written: sh.writtenUnder(state.Root)}
	for _, c := range patch.Read(sh.filled(text)) {
		for _, e := range c.Edits {
			if c.New != "" {
				step.Patched[sh.resolve(c.New, false)] += sh.labelled(e.New) + "\n"
			}
		}
	}
	state.Steps, state.Merged = append(state.Steps, step), append(state.Merged, sh.revisionsIn(text)...)
}

// fileOrInput returns the content of the file that an option names, if it names one.
func (sh *shell) fileOrInput(name, input string) string {
	switch name {
	case "":
		return ""
	case "-", "/dev/stdin":
		return input
	}
	return sh.content(sh.resolve(name, true), sh.resolve(name, false), false)
}

// notePrinted marks git's output with the revisions that it names or comes from.
func (sh *shell) notePrinted(output string, revisions []string) {
	if len(revisions) == 0 || !sh.local() || !known(strings.Join(revisions, "")) {
		return
	}
	if slices.Equal(revisions, []string{"HEAD"}) { // the call may switch before it uses the name
		revisions = []string{cmp.Or(sh.currentBranch(), "HEAD")}
	}
	sh.replace(output, func(mark string, h *hole) string {
		h.revisions = revisions
		return mark
	})
}

func (sh *shell) revisionsIn(text string) (revisions []string) {
	sh.replace(text, func(mark string, h *hole) string {
		revisions = append(revisions, h.revisions...)
		return mark
	})
	return revisions
}

func (sh *shell) currentBranch() string {
	return cmp.Or(sh.unpushed().Branch, gitView{sh}.Branch(""))
}

// forcesSecret notes a file of secrets that is added although git may be told to ignore it.
func (sh *shell) forcesSecret(pathspecs []string, root string) {
	var queue []string
	for _, name := range sh.globAll(pathspecs) {
		if name != gitcmd.Top {
			queue = append(queue, sh.resolve(name, false))
		}
	}
	if len(pathspecs) == 0 || slices.Contains(pathspecs, gitcmd.Top) {
		queue = append(queue, root)
	}
	for i := 0; i < min(len(queue), maxForced); i++ {
		switch file := queue[i]; sh.disk.At(file).Kind {
		case disk.File:
			if place.Secret(file) || place.MaySecret(file) && sh.holdsSecret(file) {
				sh.emit(action.Effect{
					Op: action.Reveal, Path: file, What: "force " + sh.places.Show(file) + ", a file of secrets, into the next commit",
					Safer: "Leave it ignored, and commit an example file that has the names without the values.",
				})
			}
		case disk.Dir:
			entries, _ := sh.disk.List(file)
			for _, entry := range entries {
				if name := entry.Name(); name != ".git" && name != "node_modules" {
					queue = append(queue, file+"/"+plain(name))
				}
			}
		}
	}
}

// writtenUnder returns what the call has left in the files under root.
func (sh *shell) writtenUnder(root string) map[string]action.Written {
	return sh.writtenTo(func(file string) bool { return action.Within(file, root) })
}

func isIgnoreFile(file string) bool { return filepath.Base(file) == ".gitignore" }

// writtenTo returns what the call has left in the files that are wanted.
func (sh *shell) writtenTo(wanted func(file string) bool) map[string]action.Written {
	written, replaced := map[string]action.Written{}, map[string]bool{}
	sh.spend(len(sh.effects) / 16)
	for _, e := range sh.effects {
		if e.Op != action.Write && e.Op != action.Move && e.Op != action.Delete {
			continue
		}
		for _, file := range []string{e.From, e.Path} {
			if _, done := written[file]; !done && file != "" && wanted(file) {
				sh.noteWritten(file, written)
			}
		}
		if e.How != action.Append && e.How != action.InPlace {
			replaced[e.Path], replaced[e.From] = true, true
		}
		// What an editor puts in a file is not worked out, but can only come from the command.
		if w, ok := written[e.Path]; ok && e.How == action.InPlace {
			if w.Edited = true; !strings.HasSuffix(w.Text, sh.call.Command) {
				w.Text += "\n" + sh.call.Command
			}
			written[e.Path] = w
		}
	}
	for file, w := range written {
		if !replaced[file] && w.Source == "" && !w.Gone { // git may have put the file there first
			w.Source = file
			written[file] = w
		}
	}
	return written
}

func (sh *shell) noteWritten(file string, written map[string]action.Written) {
	switch entry := sh.disk.At(file); {
	case !sh.spend(1):
	case entry.Kind == disk.Dir && entry.Source != "" && entry.Source != file:
		entries, _ := sh.disk.List(file)
		for _, inner := range entries {
			if inner.Name() != ".git" {
				sh.noteWritten(file+"/"+plain(inner.Name()), written)
			}
		}
	case entry.Kind == disk.File:
		w := sh.written(entry.Text)
		w.Source = entry.Source
		written[file] = w
	case entry.Kind != disk.Dir:
		written[file] = action.Written{Gone: true}
	}
}

// written returns what can be searched of a text that the call puts together.
func (sh *shell) written(text string) action.Written {
	w := action.Written{Text: sh.labelled(sh.filled(text))}
	if h := sh.tainted(text, secret|credential); h != nil {
		w.Secret = h.label
	}
	for _, revision := range sh.revisionsIn(text) {
		if strings.Contains(revision, ":") && !strings.Contains(revision, "\n") {
			w.Object = revision
		}
	}
	return w
}

// siblings returns what the call has done in the other worktrees of root's repository
// where it has committed. They share its branches, so a push may send those commits.
func (sh *shell) siblings(root, remote string) (list []action.Outgoing) {
	commits := func(step action.IndexStep) bool { return step.Op == action.CommitIndex }
	for _, other := range slices.Sorted(maps.Keys(sh.worktrees)) {
		state := *sh.worktrees[other]
		if other == root || !slices.ContainsFunc(state.Steps, commits) {
			continue
		}
		ours, _ := git.Find(root)
		if theirs, found := git.Find(other); found && theirs.Root == other && theirs.Common == ours.Common {
			state.Remote, state.Sources = remote, []string{"HEAD"}
			list = append(list, state)
		}
	}
	return list
}

// outgoing completes what a command says of a push with what the call has done before.
func (sh *shell) outgoing(push action.Outgoing, gitDir string) *action.Outgoing {
	if !sh.local() {
		return nil
	}
	out := *sh.unpushed()
	if i := strings.IndexByte(out.Root, holeByte); i > 0 && sh.places.Zone(filepath.Clean(out.Root[:i])) == place.Scratch {
		return nil // a trial in a directory of the call's own
	} else if i >= 0 {
		out.Root = ""
	}
	if out.GitDir = gitDir; !known(gitDir) {
		out.Root, out.GitDir = "", ""
	}
	out.Remote, out.Branch = push.Remote, sh.currentBranch()
	out.Settings, out.Inner = slices.Concat(out.Settings, push.Settings), map[string]action.Outgoing{}
	out.Siblings = sh.siblings(out.Root, out.Remote)
	for root, inner := range sh.worktrees {
		if root != out.Root && action.Within(root, out.Root) {
			out.Inner[root] = *inner
		}
	}
	if state := sh.repos[sh.dir]; state != nil {
		out.Remote = cmp.Or(state.remotes[cmp.Or(out.Remote, "origin")], out.Remote)
	}
	out.Remote = sh.labelled(out.Remote)
	for _, source := range push.Sources {
		switch printed := sh.revisionsIn(source); {
		case known(source):
		case len(printed) == 1:
			source = printed[0]
		case source != out.Branch:
			source, out.Guessed = "HEAD", true
		}
		out.Sources = append(out.Sources, source)
	}
	return &out
}

// namedGitDir returns the repository that an option or a variable names, or "". sub is
// where git works; a relative name counts from there after -C, but not after --work-tree.
func (sh *shell) namedGitDir(r gitcmd.Reading, sub *shell) string {
	name := cmp.Or(r.GitDir, environmentValue(sh, "GIT_DIR"))
	if name == "" {
		return ""
	}
	if dir := sub.resolve(name, true); sh.disk.At(dir).Kind != disk.Absent {
		return dir
	}
	return sh.resolve(name, true)
}

// pushedBy returns what a forge's program would push by the way, if it does.
func (sh *shell) pushedBy(name string, args []string) *action.Outgoing {
	has := func(flags ...string) bool {
		return slices.ContainsFunc(args, func(arg string) bool {
			flag, _, _ := strings.Cut(arg, "=")
			return slices.Contains(flags, flag)
		})
	}
	push := action.Outgoing{Sources: []string{"HEAD"}}
	switch name {
	case "gh pr create", "gh pr new":
		if has("-H", "--head") {
			return nil
		}
	case "glab mr create", "glab mr new":
		if !has("--push", "-f", "--fill") {
			return nil
		}
	case "gh repo create", "gh repo new":
		if !has("--push") {
			return nil
		}
		push.Remote = "a new repository"
		if source, ok := optionValue(args, "-s", "--source"); ok {
			sh = sh.in(source)
		}
	case "gt submit", "gt ss":
	default:
		return nil
	}
	return sh.outgoing(push, "")
}

func optionValue(args []string, names ...string) (string, bool) {
	for i, arg := range args {
		flag, value, joined := strings.Cut(arg, "=")
		switch {
		case !slices.Contains(names, flag):
		case joined:
			return value, true
		case i+1 < len(args):
			return args[i+1], true
		}
	}
	return "", false
}
