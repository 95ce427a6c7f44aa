package git_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/belay-dev/belay/internal/git"
	"github.com/belay-dev/belay/internal/testenv"
)

func open(t *testing.T, dir, home string) *git.Repo {
	t.Helper()
	repo, err := git.Open(t.Context(), dir, home)
	if err != nil {
		t.Fatal(err)
	}
	return repo
}

// Each setting names a program that leaves a mark. Plain git must leave it, or
// the case would prove nothing, and a Repo must not.
func TestNoProgramOfTheRepositoryRuns(t *testing.T) {
	for _, tt := range []struct{ name, key, attribute, command string }{
		{"file monitor", "core.fsmonitor", "", "status"},
		{"clean filter", "filter.x.clean", "filter=x", "status"},
		{"filter with an odd name", "filter.A.b=c.clean", "filter=A.b=c", "status"},
		{"filter process", "filter.x.process", "filter=x", "hash-object README.md"},
		{"smudge filter", "filter.x.smudge", "filter=x", "cat-file --filters HEAD:README.md"},
		{"included filter", "include.path", "filter=x", "status"},
		{"external diff", "diff.external", "", "diff"},
		{"diff driver", "diff.x.command", "diff=x", "diff"},
		{"text conversion", "diff.x.textconv", "diff=x", "log -p"},
		{"hook", "", "", "update-ref refs/heads/new HEAD"},
		{"hook elsewhere", "core.hooksPath", "", "update-ref refs/heads/new HEAD"},
		{"ssh command", "core.sshCommand", "", "ls-remote host.invalid:a"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			home, project := testenv.Project(t)
			mark, program := home+"/mark", project+"/.git/hooks/reference-transaction"
			testenv.Write(t, project, map[string]string{
				".git/hooks/reference-transaction": "#!/bin/sh\n: > " + mark + "\n", ".gitattributes": "* " + tt.attribute + "\n",
				".git/more": "[filter \"x\"]\nclean = " + program + "\n",
			})
			if err := os.Chmod(program, 0o755); err != nil {
				t.Fatal(err)
			}
			// A file whose time has changed, but not its size, has to be read.
			if err := os.Chtimes(project+"/README.md", time.Time{}, time.Now().Add(time.Hour)); err != nil {
				t.Fatal(err)
			}
			if value, special := map[string]string{"include.path": "more", "core.hooksPath": filepath.Dir(program)}[tt.key]; special {
				testenv.Git(t, project, "config", tt.key, value)
			} else if tt.key != "" {
				testenv.Git(t, project, "config", tt.key, program)
			}

			_, _ = open(t, project, home).Run(t.Context(), strings.Fields(tt.command)...) // only the mark matters
			if os.Remove(mark) == nil {
				t.Error("the repository's program ran")
			}
			plain := exec.Command("git", strings.Fields(tt.command)...)
			plain.Dir, plain.Env = project, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home}
			if _ = plain.Run(); os.Remove(mark) != nil {
				t.Error("plain git does not run the program either")
			}
		})
	}
}

func TestNoProgramOfASubmoduleRuns(t *testing.T) {
	home, project := testenv.Project(t)
	testenv.Git(t, project, "clone", "-q", ".", "sub")
	testenv.Git(t, project, "add", "sub")
	testenv.Git(t, project+"/sub", "config", "filter.x.clean", ": > "+home+"/mark")
	testenv.Write(t, project, map[string]string{"sub/.gitattributes": "* filter=x\n", "sub/README.md": "# Changed\n"})
	if _, err := open(t, project, home).Status(t.Context()); err != nil || os.Remove(home+"/mark") == nil {
		t.Errorf("the submodule's filter ran, or status failed: %v", err)
	}
	if testenv.Git(t, project, "status"); os.Remove(home+"/mark") != nil {
		t.Error("plain git does not run the filter either")
	}
}

func TestStatus(t *testing.T) {
	home, project := testenv.Project(t)
	testenv.Write(t, project, map[string]string{"docs/a b\n*.md": ""})
	entries, err := open(t, project, home).Status(t.Context(), "src", "docs", "data", "notes")
	if err != nil {
		t.Fatal(err)
	}
	committed := git.BlobID([]byte("package main\n"))
	want := map[git.Entry]bool{
		{Path: "src/main.go", State: git.Changed, Unstaged: true, Head: committed, Index: committed}: true,
		{Path: "docs/a b\n*.md", State: git.Untracked}:                                               true, {Path: "notes", State: git.Untracked}: true, {Path: "data", State: git.Ignored}: true,
	}
	for _, e := range entries {
		if !want[e] || len(entries) != len(want) {
			t.Fatalf("got %+v, want %+v", entries, want)
		}
	}
	if len(entries) == 0 {
		t.Error("no entries")
	}
}

func TestFind(t *testing.T) {
	home, project := testenv.Project(t)
	testenv.Git(t, project, "worktree", "add", "-q", "-b", "topic", home+"/other")
	testenv.Git(t, project, "symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/stable")
	testenv.Git(t, project, "pack-refs", "--all")
	tree, ok := git.Find(home + "/other/absent/file")
	if !ok || tree.Root != home+"/other" || tree.Common != project+"/.git" || tree.Main() != project {
		t.Fatalf("got %+v, %v", tree, ok)
	}
	if tree.Branch() != "topic" || tree.DefaultBranch("origin") != "stable" || tree.Remotes()["origin"] != "https://example.com/acme/project.git" {
		t.Errorf("got branch %q, default %q, remotes %v", tree.Branch(), tree.DefaultBranch("origin"), tree.Remotes())
	}
	if !tree.MayHave("refs/heads/main") || tree.MayHave("refs/heads/mai") {
		t.Error("MayHave is wrong about packed refs")
	}
	if tree, ok := git.Find(home); ok {
		t.Errorf("found %+v outside any repository", tree)
	}
}

func FuzzConfig(f *testing.F) {
	f.Add("\ufeff[Remote \"origin\"]\r\n\tURL = \"a\"\r\n[alias] x = y\n# a = b\n")
	file := filepath.Join(f.TempDir(), "config")
	f.Fuzz(func(t *testing.T, text string) {
		// The blank line ends a value that a backslash continues.
		if err := os.WriteFile(file, []byte(text+"\n\n[a \"B\"]\nC = d\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := git.Config(file)["a.B.c"]; got != "d" {
			t.Errorf("the setting after %q reads as %q", text, got)
		}
	})
}
