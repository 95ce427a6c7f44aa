package stakes

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/git"
	"github.com/belay-dev/belay/internal/judge/effect/place"
	"github.com/belay-dev/belay/internal/judge/push"
)

const (
	maxLeaks    = 5 // files named for one push
	shortCommit = 8 // digits of a commit's id that are shown
)

// pushedSecrets objects to a push that would send what must stay on this machine.
func (w *weigher) pushedSecrets(e action.Effect) {
	out := e.Outgoing
	if out.Remote == "." || out.Root != "" && w.zone(out.Root) == place.Scratch && !reachesNetwork(out) {
		return
	}
	ctx := w.ctx
	if deadline, ok := ctx.Deadline(); ok {
		// Stopping early leaves the time to judge the rest of the call, and to say what was found.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)*2/3)
		defer cancel()
	}
	leaks, err := push.Check(ctx, out, w.scene.Home)
	// With no op, no grant covers it: leave to push is no leave to push a secret.
	about := action.Effect{Via: e.Via}
	for _, leak := range leaks[:min(len(leaks), maxLeaks)] {
		about.Target = "pushing " + filepath.Join(out.Root, leak.Submodule, cmp.Or(leak.Path, leak.Commit, leak.Tag))
		if out.Guessed && leak.Commit != "" {
			w.ask(RuleSecret, about, would(about, "perhaps "+describeLeak(leak)), "Name the branch outright, as Belay cannot tell which is meant. "+adviceFor(leak))
			continue
		}
		advice := adviceFor(leak)
		if leak.Commit == "" && leak.Path != "" && len(w.unignored) > 0 {
			advice += " If it stays ignored, change the ignore rules in a call of its own."
		}
		w.ask(RuleSecret, about, would(about, describeLeak(leak)), advice)
	}
	about.Target = "pushing from " + out.Root
	switch {
	case len(leaks) > maxLeaks:
		w.ask(RuleSecret, about, would(about, "send "+count(len(leaks)-maxLeaks, "more such file")), "")
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		w.ask(RuleSecret, about, would(about, "send more than Belay could search for secrets in time"),
			"Push the older commits first, a part at a time, or have the owner check the history and approve.")
	case err != nil:
		why, _, _ := strings.Cut(err.Error(), "\n")
		w.ask(RuleSecret, about, would(about, "send commits that Belay could not search for secrets: "+action.Clip(why, 2*maxShown)),
			"Have the owner check the commits and approve.")
	}
}

// reachesNetwork reports whether a push may go to another machine.
func reachesNetwork(out *action.Outgoing) bool {
	tree, _ := git.Find(out.Root)
	address := cmp.Or(tree.Remotes()[cmp.Or(out.Remote, "origin")], out.Remote)
	return networked(address) || !strings.ContainsAny(address, "/.")
}

func describeLeak(leak push.Leak) string {
	file, commit := action.Clip(leak.Path, maxShown), "the commit that this call makes"
	if leak.Commit != "" {
		commit = "commit " + leak.Commit[:min(len(leak.Commit), shortCommit)]
	}
	if leak.Tag != "" {
		commit = "tag " + action.Clip(leak.Tag, maxShown)
	}
	if leak.Submodule != "" {
		commit += " in submodule " + action.Clip(leak.Submodule, maxShown)
	}
	switch {
	case leak.Path == "":
		return "send a secret (" + leak.Kind + ") in the message of " + commit
	case leak.Kind != "":
		return "send a secret (" + leak.Kind + ") in " + file + ", from " + commit
	case leak.Ignored:
		return "send " + file + ", which git is told to ignore, from " + commit
	}
	return "send " + file + ", a file of secrets, from " + commit
}

func adviceFor(leak push.Leak) string {
	const rewrite = " in the commit itself, with git commit --amend or by git reset --soft to before it; a later commit would not stop it from being sent. Then push in a call of its own."
	wholeFile := leak.Kind == "" || leak.Ignored || place.Secret("/"+leak.Path)
	switch {
	case leak.Tag != "":
		return "Make the tag without it in the message; git tag -f -a replaces one."
	case leak.Path == "" && leak.Commit == "":
		return "Leave it out of the message."
	case leak.Path == "":
		return "Reword the message" + rewrite
	case leak.Commit == "" && wholeFile:
		return "Leave the file out of the commit, and keep it in .gitignore."
	case leak.Commit == "":
		return "Take the secret out of the file first, and read it from the environment or an ignored file."
	case wholeFile:
		return "Untrack the file with git rm --cached" + rewrite
	}
	return "Take the secret out of the file" + rewrite
}
