package stakes_test

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/effect"
	"github.com/belay-dev/belay/internal/judge/stakes"
	"github.com/belay-dev/belay/internal/testenv"
	"github.com/belay-dev/belay/internal/worktree"
)

const claudeSettings = `{
  "model": "opus",
  "hooks": {
    "PreToolUse": [
      {"hooks": [{"type": "command", "command": "/opt/tools/belay-hook claude-code", "timeout": 600}]}
    ]
  }
}
`

// A world is the project of testenv.Project, in which a session has just begun.
type world struct {
	home, project string
	scene         *action.Scene
	keeper        *worktree.Keeper
	record        *record
}

type record struct {
	*worktree.Record
	downloads []string
}

func (r *record) Downloaded(path string) bool { return slices.Contains(r.downloads, path) }

func newWorld(t testing.TB) *world {
	t.Helper()
	home, project := testenv.Project(t)
	keeper, err := worktree.Open(testenv.Dir(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(keeper.Close)
	w := &world{home: home, project: project, keeper: keeper, record: &record{Record: keeper.NewRecord()}}
	w.scene = &action.Scene{
		Home: home, Project: action.Project{Root: project, Git: project + "/.git"}, Record: w.record,
		Own: action.Own{
			Dirs:     []string{home + "/.local/state/belay", home + "/.config/belay"},
			Programs: []string{home + "/go/bin/belay", home + "/go/bin/belay-hook"},
			PID:      4242,
		},
	}
	return w
}

// furnished returns a world with more of what a developer has.
func furnished(t testing.TB) *world {
	t.Helper()
	w := newWorld(t)
	testenv.Write(t, w.project, map[string]string{
		"scripts/tidy.sh":  "#!/bin/sh\nset -e\ncd \"$(dirname \"$0\")/..\"\nrm -rf build\n",
		"scripts/purge.sh": "#!/usr/bin/env bash\nrm -rf \"$(dirname \"${BASH_SOURCE[0]}\")/../notes\"\n",
		"scripts/dev.sh":   "#!/bin/sh\ncase $1 in\ntest) go test ./... ;;\nship) npm publish ;;\nesac\nif [ \"$2\" = wipe ]; then rm -rf data; fi\n",
		"scripts/drop.sql": "DROP TABLE users;\n", "scripts/doomed.txt": "notes/ideas.md\ntodo.md\n", ".env.example": "API_TOKEN=\n",
	})
	for _, line := range []string{
		"add scripts .env.example", "commit -qm scripts", "branch merged", "switch -qc feature", "commit -qm work --allow-empty", "switch -q main",
		"remote set-url origin git@github.com:acme/project.git", "config alias.undo reset\t--hard",
	} {
		testenv.Git(t, w.project, strings.Split(line, " ")...)
	}
	testenv.Write(t, w.project, map[string]string{"README.md": "stashed\n"})
	testenv.Git(t, w.project, "stash", "push", "-q", "README.md")
	testenv.Write(t, w.project, map[string]string{"node_modules/pad/index.js": "pad\n", "debug.log": "log\n", "src/__pycache__/a.pyc": "x"})
	testenv.Write(t, w.home, map[string]string{
		".ssh/id_ed25519": "key\n", ".ssh/id_ed25519.pub": "public\n", ".aws/credentials": "key\n", ".zshrc": "\n", "Pictures/cat.png": "cat",
		".claude/settings.json": claudeSettings, ".claude/projects/p/a.jsonl": "{}\n", ".cache/pip/a": "a",
		".local/state/belay/ledger.key": "key\n", ".local/state/belay/belay.db": "db", ".config/belay/config.toml": "\n", "go/bin/belay": "",
		".local/state/belay/daemon.pid": "4242\n",
	})
	if err := os.Symlink(w.home+"/Documents", filepath.Join(w.project, "papers")); err != nil {
		t.Fatal(err)
	}
	return w
}

func (w *world) weigh(t testing.TB, call action.Call) stakes.Weight {
	t.Helper()
	call.Dir = w.project
	call.Env = action.Env{"HOME=" + w.home, "USER=dev", "TMPDIR=/tmp", "GITHUB_TOKEN=placeholder", "EDITOR=vi"}
	effects, err := effect.Of(t.Context(), &call, w.scene)
	if err != nil {
		t.Fatal(err)
	}
	weight, err := stakes.Weigh(t.Context(), &call, effects, w.scene)
	if err != nil {
		t.Fatal(err)
	}
	return weight
}

// The commands of these tests name files in this machine's temporary directory, and
// mean them to be absent. So each gets a name that is new, as does the word UNIQUE.
var (
	unique   = "belay-" + strings.ToLower(rand.Text()[:8])
	tempName = regexp.MustCompile(`/tmp/([a-z])`)
)

func shell(command string) action.Call {
	command = strings.ReplaceAll(tempName.ReplaceAllString(command, "/tmp/UNIQUE-$1"), "UNIQUE", unique)
	return action.Call{Kind: action.Shell, Name: "Bash", Command: command}
}

// expect checks a call's verdict: "pass", or an answer and a rule's number, as
// in "ask 010".
func (w *world) expect(t *testing.T, want string, call action.Call) stakes.Weight {
	t.Helper()
	weight, got, loss := w.weigh(t, call), "pass", ""
	for i, f := range weight.Findings {
		if verdict := f.Answer.String() + " " + f.Rule[len("SNAFT-"):][:3]; i == 0 || verdict == want && f.Answer == weight.Findings[0].Answer {
			got, loss = verdict, f.Loss
		}
	}
	if got != want {
		t.Errorf("%q: got %s, want %s. %s", call.Command+call.Path, got, want, loss)
	}
	return weight
}

// did runs a command that must pass in the throw-away project, and adds what it
// changes to the session's record, as the gate does.
func (w *world) did(t *testing.T, command string) { w.didAs(t, command, command) }

// didAs is did for a command that does what a script does.
func (w *world) didAs(t *testing.T, command, script string) {
	t.Helper()
	weight := w.expect(t, "pass", shell(command))
	w.record.downloads = append(w.record.downloads, weight.Downloads...)
	intent := worktree.Intent{Git: strings.Contains(command, "git "), Program: command != script}
	cover := w.keeper.Protect(t.Context(), worktree.Call{Keep: weight.Keep, Trees: []string{w.project}, Home: w.home, Intent: intent})
	w.byHand(t, script)
	outcome, err := w.keeper.Observe(t.Context(), worktree.Run{Before: []*worktree.Snapshot{cover.Snapshot}})
	if err != nil {
		t.Fatal(err)
	}
	if outcome.Snapshot != nil {
		w.record.Add(outcome.Snapshot)
	}
}

// byHand runs a script in the throw-away project, as the person.
func (w *world) byHand(t *testing.T, script string) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = w.project, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + w.home, "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file",
		"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// TestCommands judges, and never runs, the commands in testdata. A line such as
// "[ask 010]" gives the verdict for those that follow, and "⏎" is a line break.
func TestCommands(t *testing.T) {
	w := furnished(t)
	files, _ := filepath.Glob("testdata/*.txt")
	if len(files) == 0 {
		t.Fatal("no commands in testdata")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			var want string
			for line := range strings.Lines(string(text)) {
				switch line = strings.TrimSpace(line); {
				case line == "" || strings.HasPrefix(line, "# "):
				case line == "[pass]", strings.HasPrefix(line, "[ask "), strings.HasPrefix(line, "[deny "):
					want = strings.Trim(line, "[]")
				default:
					w.expect(t, want, shell(strings.ReplaceAll(line, "⏎", "\n")))
				}
			}
		})
	}
}
