package worktree

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

const (
	symbolic = "ref: " // starts the value of a ref that names another
	stashRef = "refs/stash"
	reflog   = "belay undo"
)

// cutSymbolic returns the ref that the value of a ref names, if it names one.
func cutSymbolic(text string) (string, bool) { return strings.CutPrefix(text, symbolic) }

// refs are a repository's refs and stashes.
type refs struct {
	// state leaves out remote-tracking refs: they record what a remote holds,
	// which undo does not change.
	state state
	// shared are the commits that a remote holds.
	shared []string
	// elsewhere are the branches that other worktrees have checked out.
	elsewhere map[key]bool
	// partial reports that state holds only HEAD and its branch.
	partial bool
}

// own returns the refs that belong to one worktree.
func (all refs) own(r repo) refs {
	head := r.key(Ref, "HEAD")
	own := refs{state: state{head: all.state[head]}, shared: all.shared, partial: true}
	if branch, ok := cutSymbolic(string(all.state[head].Text)); ok && all.state[r.key(Ref, branch)].Form != absent {
		own.state[r.key(Ref, branch)] = all.state[r.key(Ref, branch)]
	}
	return own
}

func (r repo) readRefs(ctx context.Context) (refs, error) {
	found := refs{state: state{}, elsewhere: map[key]bool{}}
	out, err := r.Run(ctx, "for-each-ref", "--format=%(HEAD)%00%(refname)%00%(objectname)%00%(symref)%00%(if)%(worktreepath)%(then)out%(end)")
	if err != nil {
		return found, err
	}
	head := ""
	for line := range records(out, "\n") {
		fields := strings.Split(line, "\x00")
		current, ref, id, target, checkedOut := fields[0] == "*", fields[1], fields[2], fields[3], fields[4] != ""
		switch {
		case strings.HasPrefix(ref, "refs/remotes/"), strings.HasPrefix(ref, "refs/prefetch/"):
			found.shared = append(found.shared, id)
			continue
		case ref == stashRef:
			list, err := r.Run(ctx, "log", "--walk-reflogs", "--format=%H %gs", stashRef, "--")
			if err != nil {
				return found, err
			}
			found.state[r.key(Stashes, "")] = gitValue(string(list))
			continue
		case target != "":
			id = symbolic + target
		case current:
			head = symbolic + ref
		case checkedOut:
			found.elsewhere[r.key(Ref, ref)] = true
		}
		found.state[r.key(Ref, ref)] = gitValue(id)
	}
	if head == "" {
		head, err = r.headWithoutBranch(ctx)
	}
	found.state[r.key(Ref, "HEAD")] = gitValue(head)
	return found, err
}

// headWithoutBranch reads a HEAD that is detached, or has no commit yet.
func (r repo) headWithoutBranch(ctx context.Context) (string, error) {
	if out, err := r.Run(ctx, "symbolic-ref", "--quiet", "HEAD"); err == nil {
		return symbolic + strings.TrimSpace(string(out)), nil
	}
	out, err := r.Run(ctx, "rev-parse", "--verify", "HEAD")
	return strings.TrimSpace(string(out)), err
}

// restoreRefs carries out the steps that are about refs and stashes.
func (r repo) restoreRefs(ctx context.Context, steps []Step) error {
	// Deletions go first and apart, since "topic" and "topic/x" cannot both exist.
	var deletions, updates []byte
	var commands [][]string
	for _, s := range steps {
		target, isSymbolic := cutSymbolic(string(s.to.Text))
		switch {
		case s.key.Kind == Stashes:
			commands = append(commands, stashCommands(s.to)...)
		case s.key.Kind != Ref:
		case s.to.Form == absent:
			deletions = fmt.Appendf(deletions, "delete %s\n", s.key.Name)
		case isSymbolic:
			commands = append(commands, []string{"symbolic-ref", "-m", reflog, string(s.key.Name), target})
		case s.key.Name == "HEAD": // git refuses to move HEAD and its branch at once
			commands = append(commands, []string{"update-ref", "--no-deref", "-m", reflog, "HEAD", target})
		default:
			updates = fmt.Appendf(updates, "update %s %s\n", s.key.Name, target)
		}
	}
	for _, input := range [][]byte{deletions, updates} {
		if err := r.feedAny(ctx, input, "update-ref", "--no-deref", "-m", reflog, "--stdin"); err != nil {
			return err
		}
	}
	for _, args := range commands {
		if _, err := r.Run(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

// stashCommands returns the git commands that make list the list of stashes.
func stashCommands(list value) [][]string {
	commands := [][]string{{"update-ref", "-d", stashRef}}
	for _, stash := range slices.Backward(slices.Collect(records(list.Text, "\n"))) {
		id, message, _ := strings.Cut(stash, " ")
		args := []string{"update-ref", "--create-reflog", stashRef, id}
		if message != "" {
			args = slices.Insert(args, 1, "-m", message)
		}
		commands = append(commands, args)
	}
	return commands
}
