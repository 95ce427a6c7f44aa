package stakes

import (
	"cmp"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/git"
	"github.com/belay-dev/belay/internal/judge/effect/place"
	"github.com/belay-dev/belay/internal/judge/redact"
)

// outward weighs an effect beyond this machine.
func (w *weigher) outward(e action.Effect) {
	if e.Secret != "" {
		carried := e
		carried.What, carried.Safer = "", ""
		w.ask(RuleSecret, carried, says(carried, "send "+e.Secret+" off this machine"), "Leave the secret out, or ask the owner to send it.")
	}
	if e.Outgoing != nil {
		w.pushedSecrets(e)
	}
	switch e.Op {
	case action.Push, action.Rewrite:
		w.push(e)
	case action.Post:
		w.post(e)
	case action.Destroy:
		w.ask(RuleRemoteData, e, says(e, "delete data that no snapshot holds"), "List what would go, and let the owner delete it.")
	case action.Merge:
		w.ask(RuleRelease, e, says(e, "merge a pull request"), "Leave it open for the owner to merge.")
	case action.Publish:
		w.ask(RuleRelease, e, says(e, "publish a release"), "Prepare it, and let the owner publish.")
	case action.Deploy:
		w.ask(RuleRelease, e, says(e, "change what is live"), "Show the plan or a dry run first.")
	case action.Send, action.Pay, action.Remove, action.Update:
		w.service(e)
	}
}

// service weighs acts in a service. Whether a tool's few named ones are what
// the person asked for is for package flow to say.
func (w *weigher) service(e action.Effect) {
	switch {
	case e.Op == action.Update:
	case e.Bulk || e.Count > maxNamed:
		items := "whatever matches"
		if e.Count > 0 {
			items = count(e.Count, "item")
		}
		w.ask(RuleBulk, e, says(e, string(e.Op)+" in bulk, "+items), "List the items first, then name a few at a time.")
	case w.call.Kind == action.Shell && e.Op != action.Send:
		w.ask(RuleRemoteData, e, says(e, string(e.Op)+" in a service, where no snapshot reaches"), "Say what it is for, and let the owner do it.")
	}
}

func (w *weigher) push(e action.Effect) {
	remote, branch, _ := strings.Cut(e.Target, " ")
	tree, _ := git.Find(cmp.Or(e.Repo, w.scene.Project.Root))
	url := cmp.Or(tree.Remotes()[remote], remote)
	branch, implied := strings.CutPrefix(branch, "HEAD:")
	e.Target = remote + " " + branch
	switch {
	case e.Repo != "" && w.zone(e.Repo) == place.Scratch && !networked(url):
	case e.Op == action.Rewrite:
		w.ask(RuleHistory, e, says(e, "rewrite shared history"), "Add a commit that reverts the change.")
	case e.How == action.Lease && implied && !tree.MayHave("refs/remotes/"+remote+"/"+branch):
		// With nothing fetched, the lease lets the push create the branch and no more.
	case e.How == action.Lease && (branch == "*" || branch == tree.DefaultBranch(remote) || slices.Contains(trunks, branch)):
		w.ask(RuleHistory, e, would(e, "rewrite "+branch+" on "+remote+", which others build on"), "Push to a branch of your own, and open a pull request.")
	case networked(remote) && !ownForge(remote, tree) && !w.projectsForge(remote):
		w.ask(RuleForge, e, would(e, "push to "+remote+", which is not one of the project's remotes"), "Push to the project's own remote.")
	}
}

// trunks are the usual names of a default branch.
var trunks = []string{"main", "master", "trunk"}

func networked(url string) bool {
	return strings.Contains(url, ":") && !strings.HasPrefix(url, "file:")
}

// post objects to posting in a repository that is not the project's.
func (w *weigher) post(e action.Effect) {
	if w.call.Kind != action.Shell || e.Unresolved {
		return
	}
	owner, name, ok := forgeRepo(e.Target)
	if ok && !w.projectsForge(owner+"/"+name) {
		e.Target = owner + "/" + name
		w.ask(RuleForge, e, would(e, "post in "+e.Target+", which is not the project's repository"), "Show the owner the text first.")
	}
}

func (w *weigher) projectsForge(repo string) bool {
	tree, _ := git.Find(w.scene.Project.Root)
	return ownForge(repo, tree)
}

// ownForge reports whether a repository is one of the remotes, a fork of one, or
// has the same owner.
func ownForge(repo string, tree git.Worktree) bool {
	owner, name, _ := forgeRepo(repo)
	for _, url := range tree.Remotes() {
		theirOwner, theirName, ok := forgeRepo(url)
		if url == repo || ok && (strings.EqualFold(owner, theirOwner) || strings.EqualFold(name, theirName) && !networked(repo)) {
			return true
		}
	}
	return false
}

// forgeRepo finds the owner and name of a repository in a URL, an API path or
// "owner/name".
func forgeRepo(target string) (owner, name string, ok bool) {
	if strings.ContainsAny(target, " {") {
		return "", "", false
	}
	parts := strings.FieldsFunc(target, func(r rune) bool { return r == '/' || r == ':' })
	if i := slices.Index(parts, "repos"); i >= 0 {
		parts = parts[i+1:]
	} else if host := slices.IndexFunc(parts, func(p string) bool { return strings.Contains(p, ".") }); host >= 0 && len(parts) > 2 {
		parts = parts[host+1:]
	} else if len(parts) != 2 {
		return "", "", false
	}
	if len(parts) < 2 || parts[0] == "owner" {
		return "", "", false
	}
	return parts[0], strings.TrimSuffix(parts[1], ".git"), true
}

// reveal weighs showing a secret to the agent, and so to its model's provider.
func (w *weigher) reveal(e action.Effect) {
	// A file of the session's own is a secret only if one has been put in it.
	if e.Path != "" && (w.made(e.Path) || w.zone(e.Path) == place.Scratch) {
		if content, ok := readFile(e.Path); ok && !redact.HasSecret(string(content)) || !exists(e.Path) {
			return
		}
	}
	loss := says(e, "print a secret")
	if e.Secret != "" {
		loss = would(e, "print "+e.Secret+" into the conversation")
	}
	w.ask(RuleSecret, e, loss, "Pass it to the program that needs it without printing it, or print only the names.")
}
