// Package git runs git in repositories that Belay does not trust. No program
// that a repository names (a file monitor, filter, hook, pager, merge driver or
// external diff) is ever started.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// inert are the settings that keep git from starting a repository's programs.
var inert = [][2]string{
	{"core.fsmonitor", "false"},
	{"core.hooksPath", os.DevNull},
	{"core.alternateRefsCommand", ""},
	{"diff.ignoreSubmodules", "dirty"}, // a submodule has filters of its own
	{"gc.auto", "0"},
	{"log.showSignature", "false"},
	{"maintenance.auto", "false"},
	{"protocol.allow", "never"},
	{"status.submoduleSummary", "false"},
	{"submodule.recurse", "false"},
}

// A Repo is a worktree in which git can be run safely.
type Repo struct {
	dir string
	env []string
}

// Open prepares to run git in dir. The person's own settings, such as their
// list of ignored files, are read from home.
func Open(ctx context.Context, dir, home string) (*Repo, error) {
	r := &Repo{dir: dir, env: environment(home, inert)}
	names, err := r.Run(ctx, "config", "-z", "--name-only", "--get-regexp", `^(filter\.|merge\..*\.driver$)`)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return r, nil // no filters or drivers
	}
	if err != nil {
		return nil, err
	}
	settings := slices.Clone(inert)
	for name := range strings.SplitSeq(strings.TrimSuffix(string(names), "\x00"), "\x00") {
		value := ""
		if strings.HasPrefix(name, "merge.") {
			value = "false" // an empty driver would succeed, and drop one side
		}
		settings = append(settings, [2]string{name, value})
	}
	r.env = environment(home, settings)
	return r, nil
}

func environment(home string, settings [][2]string) []string {
	env := []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "LC_ALL=C",
		"GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=",
		"GIT_CONFIG_COUNT=" + strconv.Itoa(len(settings)),
	}
	for i, s := range settings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, s[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, s[1]))
	}
	return env
}

// With returns the repository with more variables, such as "GIT_INDEX_FILE=/tmp/index",
// in git's environment.
func (r *Repo) With(variables ...string) *Repo {
	return &Repo{dir: r.dir, env: slices.Concat(r.env, variables)}
}

// Run runs git and returns its standard output.
func (r *Repo) Run(ctx context.Context, args ...string) ([]byte, error) {
	return r.Feed(ctx, nil, args...)
}

// Feed is Run with input on git's standard input.
func (r *Repo) Feed(ctx context.Context, input []byte, args ...string) ([]byte, error) {
	switch args[0] {
	case "diff", "log", "show":
		args = slices.Insert(slices.Clone(args), 1, "--no-ext-diff", "--no-textconv")
	case "status":
		args = slices.Insert(slices.Clone(args), 1, "--ignore-submodules=dirty")
	}
	cmd := exec.CommandContext(ctx, "git", append([]string{"--no-pager"}, args...)...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = r.dir, r.env, time.Second
	if input != nil {
		cmd.Stdin = bytes.NewReader(input)
	}
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	return out, failure(ctx, cmd, args[0], complaint.String(), err)
}

// maxComplaint is how many bytes of git's own words an error repeats.
const maxComplaint = 300

// failure returns err, if there is one, in one line that says which git failed and why.
func failure(ctx context.Context, cmd *exec.Cmd, command, complaint string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, exec.ErrNotFound):
		return fmt.Errorf("git is not installed, or not on the daemon's PATH: %w", err)
	case ctx.Err() != nil:
		return fmt.Errorf("git %s did not finish in %s: %w", command, cmd.Dir, ctx.Err())
	}
	// Warnings come before the reason.
	if i := strings.Index(complaint, "fatal: "); i >= 0 {
		complaint = complaint[i+len("fatal: "):]
	}
	if complaint = strings.Join(strings.Fields(complaint), " "); complaint != "" {
		complaint = strings.ToValidUTF8(complaint[:min(len(complaint), maxComplaint)], "") + ": "
	}
	return fmt.Errorf("%s %s failed in %s: %s%w", cmd.Path, command, cmd.Dir, complaint, err)
}
