package gitcmd_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/belay-dev/belay/internal/judge/effect/gitcmd"
)

// repo has one file, named f, and no aliases. It is on the branch topic.
type repo struct{}

func (repo) IsPath(_, name string) bool { return name == "f" }
func (repo) Alias(_, _ string) string   { return "" }
func (repo) Branch(string) string       { return "topic" }

var commands = map[string]string{
	"status":                               "",
	"reset --help":                         "",
	"clean -fdn":                           "",
	"clean -n --no-dry-run -f":             "discard untracked .",
	"clean -fe n -x d":                     "discard untracked d, discard ignored d",
	"checkout f":                           "discard unstaged f",
	"checkout topic":                       "run git checkout",
	"checkout topic --":                    "run git checkout",
	"checkout -bf":                         "run git checkout",
	"checkout --force --no-force topic":    "run git checkout",
	"checkout topic -- f :!g":              "discard changes f",
	"switch --force-create topic":          "run git switch",
	"restore -s HEAD~ f":                   "discard changes f",
	"stash drop -q":                        "discard stash stash@{0}",
	"push":                                 "push origin HEAD:topic",
	"commit -m main":                       "commit topic",
	"tag v1":                               "commit",
	"switch -C topic":                      "run git switch",
	"switch -C other":                      "discard branch other, run git switch",
	"push -o force up a:refs/heads/b +c":   "push up b, rewrite up c",
	"push --force-with-lease=a:1234 up a":  "push lease up a",
	"push --force-if-includes --dry-run a": "",
}

func TestDescribe(t *testing.T) {
	for command, want := range commands {
		var got []string
		for _, e := range gitcmd.Describe(strings.Fields("git "+command), repo{}).Effects {
			got = append(got, strings.Join(strings.Fields(fmt.Sprintln(e.Op, e.How, e.Object())), " "))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("git %s: got %q, want %q", command, got, want)
		}
	}
}

func FuzzDescribe(f *testing.F) {
	for command := range commands {
		f.Add(command)
	}
	for _, sub := range []string{"submodule foreach", "submodule deinit -f", "config set", "bisect run", "mv a", "grep", "-C a -c b=c worktree remove -f"} {
		f.Add(sub)
	}
	f.Fuzz(func(t *testing.T, command string) {
		for _, e := range gitcmd.Describe(strings.Split("git "+command, " "), repo{}).Effects {
			if !e.Op.Valid() || e.Via == "" {
				t.Errorf("malformed effect %+v", e)
			}
		}
	})
}
