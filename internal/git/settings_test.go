package git

import (
	"context"
	"errors"
	"maps"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/belay-dev/belay/internal/testenv"
)

const sampleConfig = `[alias] first = status ; a remark
	# gone = nothing
	Long = "!f() { \
		git reset --hard # quoted\n; }; f"
	over = home
[include]
	path = .config/more
	path = ~/absent
[includeIf "gitdir:~/project/"]
	path = ~/here
[includeIf "gitdir:elsewhere/"]
	path = ~/never
[includeIf "gitdir/i:PROJECT/.git"]
	path = ~/anycase
[includeIf "onbranch:ma[a-z]?"]
	path = ~/branch
[includeIf "onbranch:release/"]
	path = ~/never
[includeIf "hasconfig:remote.*.url:https://example.com/**"]
	path = ~/remote
`

func TestSettingsAgreeWithGit(t *testing.T) {
	home, project := testenv.Project(t)
	testenv.Write(t, home, map[string]string{
		".gitconfig": sampleConfig, ".config/more": "\ufeff[include]\r\npath = deeper\r\n", ".config/deeper": "[alias]\r\ndeep = clean \\\r\n-fd\r\n",
		"here": "[alias]\nover = here\n", "never": "[alias]\nover = never\n", "anycase": "[ALIAS]\nanycase = a\n",
		"branch": "[alias]\nbranched = b\n", "remote": "[alias]\nremoted = c\n", "project/shared": "[alias]\nshared = d\n",
	})
	testenv.Git(t, project, "config", "include.path", "../shared")
	cmd := exec.Command("git", "config", "-z", "--get-regexp", "^alias")
	cmd.Dir, cmd.Env = project, []string{"HOME=" + home, "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]string{}
	for entry := range strings.SplitSeq(strings.TrimSuffix(string(out), "\x00"), "\x00") {
		key, value, _ := strings.Cut(entry, "\n")
		want[key] = value
	}
	tree, _ := Find(project)
	got := tree.Settings(func(name string) string { return map[string]string{"HOME": home, "GIT_CONFIG_NOSYSTEM": "1"}[name] })
	maps.DeleteFunc(got, func(key, _ string) bool { return !strings.HasPrefix(key, "alias.") })
	if !maps.Equal(got, want) || len(want) != 8 {
		t.Errorf(" got %q\nwant %q", got, want)
	}
}

func TestAFileThatIncludesItselfEnds(t *testing.T) {
	home := testenv.Dir(t)
	testenv.Write(t, home, map[string]string{".gitconfig": "[include]\npath = .gitconfig\npath = .gitconfig\n[alias]\na = b\n"})
	if got := (Worktree{}).Settings(func(name string) string { return map[string]string{"HOME": home}[name] }); got["alias.a"] != "b" {
		t.Errorf("got %q", got)
	}
}

func TestAFailureNamesItsCause(t *testing.T) {
	home, project := testenv.Project(t)
	repo, err := Open(t.Context(), project, home)
	if err != nil {
		t.Fatal(err)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := repo.Run(ended, "status"); !errors.Is(err, context.Canceled) {
		t.Errorf("past the deadline: got %v", err)
	}

	testenv.Write(t, project, map[string]string{".git/config": "[core]\nrepositoryformatversion = 1\n[extensions]\nnewfangled = true\n"})
	program, _ := exec.LookPath("git")
	_, err = repo.Run(t.Context(), "status")
	if err == nil || !strings.HasPrefix(err.Error(), program+" status") || !strings.Contains(err.Error(), "extension found: newfangled") {
		t.Errorf("in a repository that is too new: got %v", err)
	}

	t.Setenv("PATH", os.DevNull)
	if _, err := Open(t.Context(), project, home); err == nil || !strings.HasPrefix(err.Error(), "git is not installed") {
		t.Errorf("without git: got %v", err)
	}
}
