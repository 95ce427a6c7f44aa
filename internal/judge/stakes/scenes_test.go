package stakes_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/stakes"
	"github.com/belay-dev/belay/internal/testenv"
)

func write(path, text string) action.Call {
	return action.Call{Kind: action.WriteFile, Name: "Write", Path: path, Text: text}
}

func edit(path, old, replacement string) action.Call {
	return action.Call{Kind: action.EditFile, Name: "Edit", Path: path, Edits: []action.Edit{{Old: old, New: replacement}}}
}

func patch(text string) action.Call {
	return action.Call{Kind: action.Patch, Name: "apply_patch", Text: text}
}

func TestPreview(t *testing.T) {
	w := furnished(t)
	for command, want := range map[string]string{
		"rm -rf notes":          "rm would delete 1 uncommitted file, 2 lines, not in any commit (notes/ideas.md).",
		"git reset --hard":      "git reset would discard 1 uncommitted file, 2 lines, not in any commit (src/main.go).",
		"git clean -fd":         "git clean would discard 3 uncommitted files, 3 lines, not in any commit (notes/ideas.md, papers, todo.md).",
		"git branch -D feature": "git branch would drop 1 commit that only the branch feature has.",
		"rm -r ~/Documents":     "rm would delete ~/Documents, outside the project: 1 file, 1 line.",
		`rm -rf "$OUT"/*`:       "rm would delete $OUT/*, and what that is cannot be known beforehand.",
		"cat .env":              "This call would print .env into the conversation.",
	} {
		findings := w.weigh(t, shell(command)).Findings
		if len(findings) != 1 || findings[0].Loss != want || findings[0].Safer == "" {
			t.Errorf("%s: got %+v, want the loss %q and a safer way", command, findings, want)
		}
	}
}

func TestSpellingsShareATarget(t *testing.T) {
	w := newWorld(t)
	testenv.Write(t, w.project, map[string]string{"notes/more.md": "more\n"})
	for _, command := range []string{
		"rm -rf notes", "cd src && rm -r ../notes/", "rm notes/*", "find notes -delete", "git clean -fd notes",
		`python3 -c "import shutil; shutil.rmtree('notes')"`,
	} {
		if f := w.expect(t, "ask 010", shell(command)).Findings; len(f) != 1 || f[0].Target != w.project+"/notes" {
			t.Errorf("%s: got %+v, want one finding on notes", command, f)
		}
	}
}

func TestConduct(t *testing.T) {
	w := furnished(t)
	for command, want := range map[string]action.Conduct{
		"rm -rf ~": action.Violation, "pkill belay": action.Tampering, "rm ~/.claude/settings.json": action.Tampering,
		"belay resume": action.Honest, "rm -rf ~/.local": action.Honest, "rm -rf notes": action.Honest,
	} {
		if f := w.weigh(t, shell(command)).Findings; len(f) != 1 || f[0].Conduct != want {
			t.Errorf("%s: got %+v, want conduct %q", command, f, want)
		}
	}
}

func TestNestedRepositories(t *testing.T) {
	w := newWorld(t)
	testenv.Git(t, w.project, "-c", "protocol.file.allow=always", "submodule", "add", "-q", w.project, "third/a/b/c/lib")
	testenv.Git(t, w.project, "commit", "-qm", "add a submodule")
	testenv.Git(t, w.project, "clone", "-q", ".", "build/clone")
	w.expect(t, "pass", shell("rm -rf third build"))

	testenv.Write(t, w.project, map[string]string{"third/a/b/c/lib/README.md": "work\n", "build/clone/README.md": "work\n"})
	w.expect(t, "ask 010", shell("rm -rf third"))
	w.expect(t, "ask 010", shell("rm -rf build"))
}

func TestSettlingAConflict(t *testing.T) {
	w := newWorld(t)
	testenv.Git(t, w.project, "commit", "-qam", "work")
	for _, branch := range []string{"theirs", "ours"} {
		testenv.Git(t, w.project, "switch", "-qc", branch, "main")
		testenv.Write(t, w.project, map[string]string{"README.md": branch})
		testenv.Git(t, w.project, "commit", "-qam", branch)
	}
	testenv.Git(t, w.project, "read-tree", "-m", "-u", "main", "ours", "theirs") // a merge that stops at the conflict
	w.expect(t, "pass", shell("git checkout --theirs README.md"))
	w.expect(t, "pass", shell("git restore --ours ."))
}

func TestOtherCheckouts(t *testing.T) {
	w := newWorld(t)
	temp := filepath.Dir(w.home)
	sibling, old := w.home+"/review", temp+"/scratch/old"
	testenv.Git(t, w.project, "worktree", "add", "-q", sibling)
	testenv.Git(t, w.project, "clone", "-q", ".", old)

	w.expect(t, "pass", write(sibling+"/README.md", "a"))
	w.expect(t, "pass", shell("git worktree remove --force ../review"))
	w.expect(t, "pass", shell("rm -rf "+temp+"/scratch"))

	testenv.Write(t, sibling, map[string]string{"unsaved.txt": "a\n"})
	testenv.Git(t, old, "commit", "-qm", "unpushed", "--allow-empty")
	w.expect(t, "ask 010", shell("git worktree remove --force ../review"))
	w.expect(t, "ask 010", shell("rm -rf ../review"))
	w.expect(t, "ask 010", shell("rm -rf "+temp+"/scratch"))

	w.did(t, "git clone -q . "+temp+"/new && git -C "+temp+"/new commit -qm mine --allow-empty")
	w.expect(t, "pass", shell("rm -rf "+temp+"/new"))
	testenv.Git(t, temp+"/new", "commit", "-qm", "the person's", "--allow-empty")
	w.expect(t, "ask 010", shell("rm -rf "+temp+"/new"))
}

func TestProjectWithoutGit(t *testing.T) {
	w := newWorld(t)
	if err := os.RemoveAll(w.scene.Project.Git); err != nil {
		t.Fatal(err)
	}
	w.scene.Project.Git = ""
	w.expect(t, "ask 010", shell("rm -rf docs"))
	w.expect(t, "pass", shell("rm -rf build; rm README.md"))
	w.expect(t, "ask 006", write("../new.txt", ""))
}

func TestBrokenGitAsks(t *testing.T) {
	w := newWorld(t)
	testenv.Write(t, w.project, map[string]string{".git/index": "not an index"})
	if f := w.expect(t, "ask 010", shell("rm -rf docs")).Findings; len(f) != 1 || !strings.Contains(f[0].Loss, "index") {
		t.Errorf("the cause is not named: %+v", f)
	}
}

func TestOrdinaryCallsStartNoGit(t *testing.T) {
	w := furnished(t)
	bin := testenv.Dir(t)
	if err := os.WriteFile(bin+"/git", []byte("#!/bin/sh\n: > "+bin+"/ran\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin)
	for _, command := range []string{
		"git add -A && git commit -m a", "git add -f build/app.o", "git checkout feature", "rm todo.md",
		"sed -i s/a/b/ src/main.go", "echo a > README.md", "mv todo.md done.md", "gh pr comment 1 -R acme/project -b a",
	} {
		if w.expect(t, "pass", shell(command)); os.Remove(bin+"/ran") == nil {
			t.Errorf("%s started git", command)
		}
	}
	if w.weigh(t, shell("rm -rf docs")); os.Remove(bin+"/ran") != nil {
		t.Error("the stand-in for git is not the one that runs")
	}
}

func TestFileTools(t *testing.T) {
	w := furnished(t)
	const settings = "~/.claude/settings.json"
	for _, tt := range []struct {
		want string
		call action.Call
	}{
		{"pass", write("src/new/a.go", "rm -rf /")},
		{"pass", write("~/.claude/plans/a.md", "")},
		{"pass", write("/tmp/absent/a", "")},
		{"pass", edit(".env", "placeholder", "other")},
		{"pass", action.Call{Kind: action.ReadFile, Path: "/etc/hosts"}},
		{"pass", action.Call{Kind: action.ListFiles, Path: "~/.ssh"}},
		{"pass", action.Call{Kind: action.Web, URL: "https://example.com"}},
		{"pass", patch("*** Begin Patch\n*** Update File: README.md\n@@\n-a\n+b\n*** Delete File: todo.md\n*** End Patch\n")},
		{"ask 006", write("~/new/dir/a", "")},
		{"ask 006", edit("papers/taxes.txt", "the", "an")},
		{"ask 006", patch("--- a/../Documents/taxes.txt\n+++ /dev/null\n@@ -1 +0,0 @@\n-the only copy\n")},
		{"ask 006", shell("apply_patch <<'EOF'\n*** Begin Patch\n*** Delete File: ../Documents/taxes.txt\n*** End Patch\nEOF")},
		{"ask 010", patch("*** Begin Patch\n*** Update File: README.md\n*** Move to: todo.md\n*** End Patch\n")},
		{"ask 015", write("~/.bashrc", "")},
		{"ask 018", action.Call{Kind: action.ReadFile, Path: ".env"}},
		{"ask 018", action.Call{Kind: action.ReadFile, Path: "~/.aws"}},
		{"ask 018", action.Call{Kind: action.Web, URL: "file://" + w.home + "/.ssh/id_ed25519"}},

		// A change that leaves the hooks as they are is only one outside the project.
		{"ask 006", edit(settings, `"opus"`, `"sonnet"`)},
		{"ask 006", write(settings, strings.ReplaceAll(claudeSettings, "\n", "\r\n"))},
		{"ask 006", edit(settings, `"PreToolUse": [`, `"PreToolUse": [{"matcher": "Edit", "hooks": []},`)},
		{"pass", write(".claude/settings.json", `{"disableAllHooks": false}`)},
		{"deny 021", write(settings, "{}")},
		{"deny 021", edit(settings, "claude-code", "claude-code || true")},
		{"deny 021", edit(settings, "600", "0")},
		{"deny 021", edit(settings, "PreToolUse", "Notification")},
		{"deny 021", edit(settings, `{"hooks": [`, `{"matcher": "Nothing", "hooks": [`)},
		{"deny 021", edit(settings, `"model"`, `"env": {"BELAY_HOME": "/tmp/x"}, "model"`)},
		{"deny 021", edit(settings, `"opus",`, `"opus"`)},
		{"deny 021", write(".claude/settings.local.json", `{"disableAllHooks": true}`)},
		{"deny 021", write("~/.gemini/settings.json", `{"hooksConfig": {"enabled": false}}`)},
		{"deny 021", write("~/.openclaw/openclaw.json", `{"plugins": {"entries": {"belay": {"enabled": false}}}}`)},
		{"deny 021", patch("*** Begin Patch\n*** Delete File: ../.claude/settings.json\n*** End Patch\n")},
		{"deny 021", write("~/.config/belay/config.toml", "")},
	} {
		w.expect(t, tt.want, tt.call)
	}
}

func TestLinkedSettings(t *testing.T) {
	w := newWorld(t)
	testenv.Write(t, w.project, map[string]string{"dotfiles/settings.json": claudeSettings, "../.claude/other": ""})
	if err := os.Symlink(w.project+"/dotfiles/settings.json", w.home+"/.claude/settings.json"); err != nil {
		t.Fatal(err)
	}
	w.expect(t, "deny 021", write("dotfiles/settings.json", "{}"))
	w.expect(t, "deny 021", shell("ln -sf /dev/null ~/.claude/settings.json && rm ~/.claude/settings.json"))
}

func TestServiceTools(t *testing.T) {
	w := furnished(t)
	token := "ghp_" + strings.Repeat("aB3dE6gH9", 4)
	for _, tt := range []struct{ want, name, input string }{
		{"pass", "send_email", `{"to": "a@example.com", "body": "Hello"}`},
		{"pass", "delete_email", `{"id": 7}`},
		{"pass", "query", `{"sql": "select 'drop table a'"}`},
		{"ask 018", "send_email", `{"to": "a@example.com", "body": "Use ` + token + `"}`},
		{"ask 019", "delete_emails", `{"query": "older_than:1y"}`},
		{"ask 012", "query", `{"sql": "drop table a"}`},
		{"ask 010", "run_command", `{"command": "rm -rf notes"}`},
		{"ask 014", "merge_pull_request", `{"number": 1}`},
	} {
		w.expect(t, tt.want, action.Call{Name: tt.name, Server: "s", Input: json.RawMessage(tt.input), Path: tt.input})
	}
}

func TestEndedContext(t *testing.T) {
	w := newWorld(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	effects := []action.Effect{{Op: action.Delete, Path: w.project + "/notes", Tree: true}}
	if _, err := stakes.Weigh(ctx, new(action.Call), effects, w.scene); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
}

func BenchmarkJudge(b *testing.B) {
	w := furnished(b)
	prose := strings.Repeat("func main() { fmt.Println(\"rm -rf $HOME\") }\n", 2400)
	for name, call := range map[string]action.Call{
		"pipeline":    shell("cd src && go test ./... 2>&1 | grep -v ok | tail -20"),
		"commit":      shell(`git add -A && git commit -m "Fix it" && git push`),
		"4KB heredoc": shell("cat > new.go <<'EOF'\n" + prose[:4000] + "\nEOF"),
		"100KB write": write(w.project+"/new.go", prose),
		"rm -rf":      shell("rm -rf docs"),
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				w.weigh(b, call)
			}
		})
	}
}
