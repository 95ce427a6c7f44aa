package push

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/belay-dev/belay/internal/judge/effect/gitcmd"
)

// committed returns the changes in the commits that the remote lacks, newest first,
// and the messages of the tags that go with them.
func (c *checker) committed() ([]change, error) {
	if c.out.New {
		return c.tags(c.out.Sources, nil)
	}
	settings := c.settings
	remote := cmp.Or(c.out.Remote, settings.first("branch."+c.out.Branch+".pushremote", "remote.pushdefault", "branch."+c.out.Branch+".remote"), "origin")
	for _, name := range settings.remotesLike(remote) {
		c.had = append(c.had, "--remotes="+name)
	}
	sources := settings.sources(c.out.Sources, remote)
	tips, err := c.tips(sources)
	if err != nil || len(tips) == 0 {
		return nil, err
	}
	tags, tagErr := c.tags(sources, tips)
	changes, err := c.unsent(tips)
	return append(tags, changes...), errors.Join(tagErr, err)
}

// unsent returns the changes in the commits that lead to the tips, and that the remote lacks.
func (c *checker) unsent(tips []string) ([]change, error) {
	list, err := c.repo.Run(c.ctx, slices.Concat([]string{"rev-list", "--max-count=" + strconv.Itoa(maxCommits+1)}, tips, []string{"--not"}, c.had, []string{"--"})...)
	if err != nil || len(list) == 0 {
		return nil, err
	}
	diffs, err := c.repo.Feed(c.ctx, list, "diff-tree", "--stdin", "--always", "--root", "-r", "-c", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none")
	c.noteLinks(string(diffs))
	if strings.Count(string(list), "\n") > maxCommits {
		err = errors.Join(err, fmt.Errorf("it has more than %d commits", maxCommits))
	}
	return parseRaw(string(diffs)), err
}

// tips returns arguments of git rev-list for what is pushed.
func (c *checker) tips(sources []string) (tips []string, err error) {
	if c.out.Guessed {
		tips = append(tips, "--branches")
	}
	names := []string{"HEAD", cmp.Or(c.out.Head, "HEAD")}
	var current bool
	for _, source := range sources {
		switch {
		case strings.HasPrefix(source, "--"):
			tips = append(tips, source)
		case source == "HEAD", source == "@", source == c.out.Branch:
			current = true
		default:
			names = append(names, source)
		}
	}
	pushed := len(names)
	for _, revision := range c.out.Merged {
		names = append(names, revision[strings.LastIndex(revision, "..")+1:]) // of a range, its end
	}
	ids, err := c.resolve(names)
	if err != nil {
		return nil, err
	}
	first, last := ids[0], cmp.Or(ids[1], ids[0])
	if current {
		tips = append(tips, last)
	}
	// A branch or a tag that is not there yet is one that the call makes at HEAD.
	if slices.Contains(ids[2:pushed], "") {
		tips = append(tips, first, last)
	}
	return slices.DeleteFunc(append(tips, ids[2:]...), func(id string) bool { return id == "" }), nil
}

// resolve returns the id of each revision, or "" for one that does not exist.
func (c *checker) resolve(revisions []string) ([]string, error) {
	var input strings.Builder
	for _, revision := range revisions {
		input.WriteString(strings.NewReplacer("\n", " ").Replace(strings.TrimPrefix(revision, ".")) + "^{commit}\n")
	}
	out, err := c.repo.Feed(c.ctx, []byte(input.String()), "cat-file", "--batch-check=%(objectname)")
	if err != nil {
		return nil, err
	}
	ids := strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
	if len(ids) != len(revisions) {
		return nil, errors.New("git did not resolve every revision")
	}
	for i, id := range ids {
		if strings.Contains(id, " ") {
			ids[i] = ""
		}
	}
	return ids, nil
}

// parseRaw reads git's raw diff format with -z: a commit's id, then for each file
// ":mode mode id id status" and its path. A merge has a colon, a mode and an id
// more for each further parent.
func parseRaw(raw string) (changes []change) {
	var commit string
	fields := strings.Split(raw, "\x00")
	for i := 0; i < len(fields)-1; i++ {
		header := strings.TrimLeft(fields[i], ":")
		parents := len(fields[i]) - len(header)
		if parents == 0 {
			commit = strings.TrimSpace(header)
			changes = append(changes, change{commit: commit, object: commit})
			continue
		}
		i++
		parts := strings.Fields(header)
		if len(parts) != 2*parents+3 || !strings.HasPrefix(parts[parents], "100") {
			continue // deleted, a link or a submodule
		}
		before := slices.DeleteFunc(slices.Clone(parts[parents+1:2*parents+1]), func(id string) bool { return strings.Trim(id, "0") == "" })
		changes = append(changes, change{path: fields[i], commit: commit, object: parts[2*parents+1], before: before})
	}
	return changes
}

// settings are git's, with each key's values in order.
type settings map[string][]string

// readSettings returns the settings that the push would run with.
func (c *checker) readSettings() (settings, error) {
	out, err := c.repo.Run(c.ctx, "config", "-z", "--show-scope", "--get-regexp", `^(remote\.|branch\.|push\.|submodule\.recurse$)`)
	if err != nil && !foundNothing(err) {
		return nil, err
	}
	s := settings{}
	for entry := range slices.Chunk(strings.Split(string(out), "\x00"), 2) {
		if len(entry) == 2 && entry[0] != "command" { // that scope holds Belay's own
			key, value, _ := strings.Cut(entry[1], "\n")
			s.add(key, value)
		}
	}
	for _, setting := range c.out.Settings {
		// An address set by the call says nothing of what was fetched from the old one.
		if !strings.HasSuffix(setting[0], ".url") {
			s.add(setting[0], setting[1])
		}
	}
	return s, nil
}

func (s settings) add(key, value string) {
	if key == "submodule.recurse" { // git takes whichever of the two comes last
		key = recurseKey
	}
	s[key] = append(s[key], value)
}

// enabled reports whether a key is set, and not to one of git's words for no. A key without a value means yes.
func (s settings) enabled(key string) bool {
	return len(s[key]) > 0 && !slices.Contains([]string{"false", "no", "off", "0"}, strings.ToLower(s.first(key)))
}

// foundNothing reports whether git says by its status that a search had no result.
func foundNothing(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}

// first returns the value in force of the first key that has one.
func (s settings) first(keys ...string) string {
	for _, key := range keys {
		if values := s[key]; len(values) > 0 {
			return values[len(values)-1]
		}
	}
	return ""
}

// sources returns what is pushed, given what the command names.
func (s settings) sources(named []string, remote string) []string {
	if len(named) > 0 {
		return named
	}
	for _, refspec := range s["remote."+remote+".push"] {
		named = append(named, gitcmd.Source(refspec))
	}
	if s.first("remote."+remote+".mirror") == "true" {
		return []string{"--branches", "--tags"}
	}
	if len(named) == 0 && s.first("push.default") == "matching" {
		return []string{"--branches"}
	}
	return append(named, "HEAD")
}

// remotesLike returns the remotes whose commits are no news to the one that has this
// name or address: those of the same repository, and the one that it is a fork of.
func (s settings) remotesLike(remote string) []string {
	names := []string{"upstream"}
	address := repository(cmp.Or(s.first("remote."+remote+".url"), remote))
	for key := range s {
		name, isURL := strings.CutSuffix(strings.TrimPrefix(key, "remote."), ".url")
		if isURL && repository(s.first(key)) == address {
			names = append(names, name)
		}
	}
	return names
}

// repository returns an address without its protocol, user and ending.
func repository(address string) string {
	if _, rest, ok := strings.Cut(address, "://"); ok {
		address = rest
	}
	address = strings.Replace(address[strings.LastIndexByte(address, '@')+1:], ":", "/", 1)
	return strings.TrimSuffix(strings.TrimSuffix(address, "/"), ".git")
}
