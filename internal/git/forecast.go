package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// An Update is one way in which a git command rewrites files in the worktree.
type Update struct {
	Kind UpdateKind
	// Revs are revisions as the command names them.
	Revs []string
}

// An UpdateKind says where an [Update] takes a file's new content from.
type UpdateKind int

// The kinds of update. Switch, Merge, Pick, Revert, Unstash and Pull leave a file
// with uncommitted changes alone, as git then refuses to go on.
const (
	Unknown         UpdateKind = iota // it cannot be told beforehand
	Overwrite                         // from a revision or, with none, from the index
	Switch                            // from a revision, if that differs from HEAD
	Merge                             // by merging revisions
	Pick                              // by applying commits
	Revert                            // by applying commits backwards
	Unstash                           // by applying a stash
	Pull                              // by merging from the remote and branch in Revs, if given
	Unstage                           // from HEAD, if the file has staged changes
	Autostash                         // from HEAD, if git is set to stash before it merges
	RemoveTracked                     // it is deleted if git tracks it
	RemoveUntracked                   // it is deleted if it is untracked and not ignored
	RemoveIgnored                     // it is deleted if it is ignored
)

// A Forecast works out what an update would make of one file. It changes nothing.
type Forecast struct {
	Repo *Repo
	// Name is the file's path from the top of the worktree, and Content what it holds.
	Name    string
	Content []byte
	// Moved reports that HEAD or the index may change before the update, and Fetched
	// that remote branches may.
	Moved, Fetched bool

	status string
}

// maxPicks is the most commits whose changes are followed one by one.
const maxPicks = 50

// Outcomes returns each content that the file may be given, with nil for none at
// all. It is empty if the file stays as it is. An error says why that is not known.
func (f Forecast) Outcomes(ctx context.Context, u Update) ([][]byte, error) {
	status, err := f.Repo.Run(ctx, "status", "--porcelain", "--ignored", "--untracked-files=all", "--", ":(top,literal)"+f.Name)
	if err != nil {
		return nil, err
	}
	f.status = cmp.Or(string(status), "  ")[:2]
	switch u.Kind {
	case RemoveTracked:
		return removedIf(f.tracked()), nil
	case RemoveUntracked:
		return removedIf(f.status == "??"), nil
	case RemoveIgnored:
		return removedIf(f.status == "!!"), nil
	case Overwrite:
		return f.overwrite(ctx, u.Revs...)
	case Unstage, Autostash:
		if u.Kind == Unstage && f.status[0] == ' ' || u.Kind == Autostash && !f.autostashes(ctx) {
			return nil, nil
		}
		return f.overwrite(ctx, "HEAD")
	case Unknown:
		return nil, errors.New("its result is not known beforehand")
	}
	if f.status != "  " && f.status != "!!" && !f.Moved {
		return nil, nil
	}
	switch u.Kind {
	case Switch:
		return f.overwrite(ctx, u.Revs...)
	case Pull:
		return f.pull(ctx, u.Revs)
	case Merge:
		return f.mergeBranches(ctx, u.Revs)
	}
	return f.applyCommits(ctx, u)
}

func removedIf(removed bool) [][]byte {
	if removed {
		return [][]byte{nil}
	}
	return nil
}

func (f Forecast) tracked() bool { return f.status != "!!" && (f.status != "??" || f.Moved) }

func (f Forecast) autostashes(ctx context.Context) bool {
	settings, _ := f.Repo.Run(ctx, "config", "--type=bool", "--get-regexp", `^(rebase|merge|pull)\.autostash$`) // it fails if none is set
	return bytes.Contains(settings, []byte(" true"))
}

func (f Forecast) line(ctx context.Context, args ...string) (string, error) {
	out, err := f.Repo.Run(ctx, args...)
	return strings.TrimSpace(string(out)), err
}

// checkStable fails for a revision that may mean another commit by the time of the update.
func (f Forecast) checkStable(rev string) error {
	relative := rev != "HEAD" && (strings.Contains(rev, "HEAD") || strings.Contains(rev, "@") || strings.ContainsAny(rev, "~^"))
	remote := strings.ContainsAny(rev, "/@") || strings.Contains(rev, "FETCH_HEAD")
	if f.Moved && relative || f.Fetched && remote || strings.HasPrefix(rev, "-") {
		return fmt.Errorf("what %s will be by then is not known", rev)
	}
	return nil
}

// resolve returns a revision's object id. Like git switch, it takes a name that only
// a remote has for that remote's branch.
func (f Forecast) resolve(ctx context.Context, rev string) (string, error) {
	if err := f.checkStable(rev); err != nil {
		return "", err
	}
	id, err := f.line(ctx, "rev-parse", "--quiet", "--verify", rev)
	if err != nil && !f.Fetched {
		id, err = f.line(ctx, "for-each-ref", "--count=1", "--format=%(objectname)", "refs/remotes/*/"+rev)
	}
	if err != nil || id == "" {
		return "", fmt.Errorf("git does not know %s yet", rev)
	}
	return id, nil
}

// at returns the file's content in a commit, or with "" in the index. It is nil if the file is not there.
func (f Forecast) at(ctx context.Context, commit string) ([]byte, error) {
	blob, err := f.line(ctx, "rev-parse", "--quiet", "--verify", commit+":"+f.Name)
	if err != nil {
		return nil, ctx.Err()
	}
	content, err := f.Repo.Run(ctx, "cat-file", "blob", blob)
	return append([]byte{}, content...), err
}

func (f Forecast) overwrite(ctx context.Context, revs ...string) (_ [][]byte, err error) {
	var commit string
	if len(revs) > 0 {
		if commit, err = f.resolve(ctx, revs[0]); err != nil {
			return nil, err
		}
	}
	content, err := f.at(ctx, commit)
	if content == nil && !f.tracked() {
		return nil, err
	}
	return [][]byte{content}, err
}

func (f Forecast) mergeBranches(ctx context.Context, revs []string) (outcomes [][]byte, err error) {
	for _, rev := range revs {
		theirs, err := f.resolve(ctx, rev)
		if err != nil {
			return nil, err
		}
		base, err := f.line(ctx, "merge-base", "HEAD", theirs)
		if err != nil {
			return nil, fmt.Errorf("%s shares no history with HEAD", rev)
		}
		merged, err := f.merge(ctx, base, theirs)
		if err != nil {
			return nil, err
		}
		outcomes = append(outcomes, merged)
	}
	return outcomes, nil
}

// applyCommits follows a cherry-pick, a revert, or a stash, whose first parent is its base too.
func (f Forecast) applyCommits(ctx context.Context, u Update) (outcomes [][]byte, err error) {
	for _, rev := range u.Revs {
		if err := f.checkStable(rev); err != nil {
			return nil, err
		}
	}
	if u.Kind == Unstash {
		if _, err := f.line(ctx, "rev-parse", "--quiet", "--verify", "refs/stash"); err != nil {
			return nil, ctx.Err() // one that the call makes first only puts back what is there now
		}
	}
	list, err := f.line(ctx, slices.Concat([]string{"rev-list", "--no-walk=unsorted"}, u.Revs, []string{"--"})...)
	commits := strings.Fields(list)
	if err != nil || len(commits) > maxPicks {
		return nil, errors.New("its commits are unknown, or too many to follow")
	}
	for _, commit := range commits {
		from, to := commit+"^", commit
		if u.Kind == Revert {
			from, to = to, from
		}
		merged, err := f.merge(ctx, from, to)
		if err != nil {
			return nil, err
		}
		outcomes = append(outcomes, merged)
	}
	return outcomes, nil
}

// pull can look only into a remote that is on this disk.
func (f Forecast) pull(ctx context.Context, words []string) ([][]byte, error) {
	url, err := f.line(ctx, append([]string{"ls-remote", "--get-url", "--"}, words[:min(len(words), 1)]...)...)
	if err != nil {
		return nil, ctx.Err() // there is no remote to pull from
	}
	unfetched := errors.New("what it will fetch is not known")
	if url = strings.TrimPrefix(url, "file://"); !filepath.IsAbs(url) || len(words) > 2 {
		return nil, unfetched
	}
	branch, _ := f.line(ctx, "symbolic-ref", "HEAD") // without a branch, the remote's is not found below
	branch, _ = f.line(ctx, "for-each-ref", "--format=%(upstream:remoteref)", branch)
	if len(words) == 2 {
		branch = words[1]
	}
	remote := Forecast{Repo: &Repo{dir: url, env: slices.DeleteFunc(slices.Clone(f.Repo.env), locatesRepository)}}
	tip, tipErr := remote.resolve(ctx, branch)
	objects, err := remote.line(ctx, "rev-parse", "--path-format=absolute", "--git-path", "objects")
	if tipErr != nil || err != nil {
		return nil, unfetched
	}
	f.Repo = f.Repo.With("GIT_ALTERNATE_OBJECT_DIRECTORIES=" + objects)
	return f.mergeBranches(ctx, []string{tip})
}

func locatesRepository(variable string) bool {
	return strings.HasPrefix(variable, "GIT_DIR=") || strings.HasPrefix(variable, "GIT_WORK_TREE=")
}

// merge returns the file with the changes between two commits applied to it.
func (f Forecast) merge(ctx context.Context, from, to string) ([]byte, error) {
	base, baseErr := f.at(ctx, from)
	theirs, err := f.at(ctx, to)
	switch err = errors.Join(baseErr, err); {
	case err != nil:
		return nil, err
	case bytes.Equal(base, theirs):
		return f.Content, nil
	case theirs == nil:
		return nil, nil
	}
	dir, err := os.MkdirTemp("", "belay-merge-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	args := []string{"merge-file", "--stdout"}
	for i, content := range [][]byte{f.Content, base, theirs} {
		path := filepath.Join(dir, fmt.Sprint(i))
		// A checkout may have other line endings than the repository.
		if err := os.WriteFile(path, bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")), 0o600); err != nil {
			return nil, err
		}
		args = append(args, path)
	}
	merged, err := f.Repo.Run(ctx, args...)
	if err != nil {
		return nil, errors.New("it would leave conflict markers there")
	}
	return merged, nil
}
