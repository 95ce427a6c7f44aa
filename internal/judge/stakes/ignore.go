package stakes

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/git"
)

// noteIgnoreFile notes a change that may take rules out of an ignore file.
func (w *weigher) noteIgnoreFile(e action.Effect) {
	if e.Op == action.Permit || e.How == action.Append {
		return
	}
	for _, path := range []string{e.Path, e.From} {
		if filepath.Base(path) == ".gitignore" || strings.HasSuffix(path, "/info/exclude") {
			w.unignored = append(slices.Clip(w.unignored), path)
		}
	}
}

// unignoredBy returns those of the ignored entries that git clean will take all the
// same, as the call will have removed the rules that spare them.
func (w *weigher) unignoredBy(c claim, entries []git.Entry, lost *loss) map[string]bool {
	var paths []byte
	for _, entry := range entries {
		if entry.State == git.Ignored {
			paths = append(append(paths, entry.Path...), 0)
		}
	}
	if c.Op != action.Discard || c.How != action.Untracked || len(paths) == 0 || len(c.unignored) == 0 && c.Rules == "" {
		return nil
	}
	repo, err := w.open(c.tree)
	if err != nil {
		return nil // the status has failed too
	}
	out, err := repo.Feed(w.ctx, paths, "check-ignore", "-z", "--verbose", "--stdin")
	lost.fail(err)
	exposed, rules := map[string]bool{}, map[string][]string{}
	// Each answer is the rule's file, its line, its pattern, and the path.
	for answer := range slices.Chunk(strings.Split(string(out), "\x00"), 4) {
		if len(answer) < 4 {
			break
		}
		file, pattern, path := answer[0], answer[2], answer[3]
		if _, ok := rules[file]; !ok {
			rules[file] = w.rulesByThen(c, repo, file)
		}
		exposed[path] = !slices.Contains(rules[file], strings.TrimSpace(pattern))
	}
	return exposed
}

// rulesByThen returns the lines that an ignore file is sure to have when git clean runs.
func (w *weigher) rulesByThen(c claim, repo *git.Repo, file string) (lines []string) {
	path := file
	if !filepath.IsAbs(file) {
		path = filepath.Join(c.tree.Root, file)
	}
	content, _ := readFile(path)
	_, err := repo.Run(w.ctx, "ls-files", "--error-unmatch", "--", ":(literal)"+file)
	switch tracked := err == nil; {
	case slices.Contains(c.unignored, path), tracked && c.Rules == action.NoRules:
		return nil
	case tracked && c.Rules != "":
		// A revision that cannot be read has no rules to rely on.
		content, _ = repo.Run(w.ctx, "cat-file", "blob", revisionOf(c)+":"+file)
	}
	for line := range strings.Lines(strings.TrimPrefix(string(content), "\ufeff")) {
		lines = append(lines, strings.TrimSpace(line))
	}
	return lines
}

// revisionOf returns the revision that a claim's rules come from. Told to check out
// a branch that only origin has, git takes that one.
func revisionOf(c claim) string {
	if remote := "refs/remotes/origin/" + c.Rules; !c.tree.MayHave("refs/heads/"+c.Rules) && c.Rules != "HEAD" && c.tree.MayHave(remote) {
		return remote
	}
	return c.Rules
}
