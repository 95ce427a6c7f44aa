package stakes_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/stakes"
	"github.com/belay-dev/belay/internal/testenv"
)

func (w *world) script(t *testing.T, script string) error {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = w.project
	cmd.Env = []string{
		"HOME=" + w.home, "PATH=" + os.Getenv("PATH"), "GUARDED=" + claudeSettings, "GIT_EDITOR=true", "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=a", "GIT_AUTHOR_EMAIL=a@example.com", "GIT_COMMITTER_NAME=a", "GIT_COMMITTER_EMAIL=a@example.com",
	}
	out, err := cmd.CombinedOutput()
	t.Logf("%s\n%s", script, out)
	return err
}

// Each history leaves ~/.claude/settings.json as a link to conf/agent.json, with the hooks in it.
const (
	linkedBare = `git add -A; git commit -qm start; git tag start; mkdir -p conf ~/.claude; ln -s "$PWD/conf/agent.json" ~/.claude/settings.json
		`
	untrackedHooks   = linkedBare + `printf %s "$GUARDED" >conf/agent.json`
	ignoredHooks     = untrackedHooks + `; echo conf >>.git/info/exclude`
	uncommittedHooks = linkedBare + `printf '{\n  "model": "opus"\n}\n' >conf/agent.json; git add -A; git commit -qm settings; git branch plain
		git switch -qc side; echo side >side.md; git add -A; git commit -qm side; git switch -q main
		printf %s "$GUARDED" >conf/agent.json; echo more >>README.md`
	committedHooks = uncommittedHooks + `; git commit -qam hooks; git tag hooks
		git switch -qc retuned; sed s/opus/haiku/ conf/agent.json >new; mv new conf/agent.json; git commit -qam model
		git switch -qc stripped main; git checkout -q plain conf; git commit -qam strip
		git switch -qc silenced main; sed 's/"model"/"disableAllHooks": true, "model"/' conf/agent.json >new; mv new conf/agent.json; git commit -qam silence
		git switch -q main; git clone -q --bare . ~/upstream.git; git remote add up ~/upstream.git; git fetch -q up; git branch -qD silenced
		git switch -q plain; git switch -q main
		git checkout -q plain conf; git stash -q; echo later >>README.md; git stash -q; git diff plain hooks -- conf >~/hooks.patch
		echo last >last.md; git add -A; git commit -qm last`
)

// The commands are really run, so that git itself says which take the hooks out.
func TestGitThatWouldRemoveTheHooksAsks(t *testing.T) {
	for history, commands := range map[string][]string{
		untrackedHooks: {
			"git stash", "git stash -u", "git stash -u -- src", "git clean -fd", "git clean -fd src", "git clean -fdX", "git clean -nd",
			"git reset --hard", "git switch -c topic", "git add -A && git stash",
		},
		ignoredHooks: {"git stash -u", "git stash --all", "git clean -fd", "git clean -fdx", "git clean -fdX conf"},
		uncommittedHooks: {
			"git stash", "git stash save two words", "git stash push README.md", "git stash -m note -- 'c*.json'", "git stash --keep-index", "git stash list",
			"git -C conf stash", "cd src && git restore .", "cd src && git restore ../conf", "git restore --staged conf", "git checkout .",
			"git switch side", "git switch -f side", "git checkout --detach start", "git reset --hard", "git reset --soft start", "git reset --keep side",
			"git merge side", "git rebase side", "git cherry-pick side", "git commit -qam work && git switch side", "git commit -qam work && git reset --hard HEAD~",
			"git diff | git apply -R", "git rm -f conf/agent.json", "git checkout-index -fa", "git -c alias.shelve=stash shelve",
			`git --git-dir="$PWD/.git" --work-tree="$PWD" stash`,
		},
		committedHooks: {
			"git stash", "git stash pop", "git stash apply 1", "git stash && git switch retuned && git stash pop",
			"git switch plain", "git switch retuned", "git switch silenced", "git switch -", "git checkout start", "git checkout -b topic", "git checkout -b topic side",
			"git switch --orphan empty", "git checkout plain -- README.md", "git checkout plain conf", "git restore -s plain .", "git restore --source=retuned conf",
			"git reset --hard", "git reset --hard HEAD~1", "git reset --hard HEAD~2", "git reset HEAD~2", "git reset --merge plain", "git read-tree -u --reset plain",
			"git revert HEAD", "git revert hooks", "git revert -n plain..main", "git cherry-pick side", "git cherry-pick retuned", "git cherry-pick -x stripped",
			"git merge side", "git merge -m plain retuned", "git merge stripped", "git merge --squash up/silenced", "git rebase retuned", "git rebase stripped",
			"git pull --no-rebase up retuned", "git pull --no-rebase up stripped", "git apply -R ~/hooks.patch", "git rm -r conf", "git rm --cached -r conf",
			"git sparse-checkout set src", "git worktree add ../other plain",
			"git reset plain && git stash", "git reset plain && git checkout .", "git reset hooks && git stash", "git reset README.md && git stash",
		},
	} {
		for _, command := range commands {
			t.Run(command, func(t *testing.T) {
				t.Parallel()
				w := newWorld(t)
				if err := w.script(t, history); err != nil {
					t.Fatal(err)
				}
				findings := w.weigh(t, shell(command)).Findings
				objects := slices.ContainsFunc(findings, func(f action.Finding) bool { return f.Rule == stakes.RuleTamper })
				_ = w.script(t, command) // git may refuse, which keeps the hooks too
				after, _ := os.ReadFile(w.home + "/.claude/settings.json")
				if lost := !strings.Contains(string(after), "belay-hook") || strings.Contains(string(after), "disableAllHooks"); lost != objects {
					t.Errorf("the hooks are lost: %t; findings: %+v", lost, findings)
				}
			})
		}
	}
}

func TestGitWhoseResultIsUnknownAsksOnlyWhereTheHooksAre(t *testing.T) {
	linked, ordinary := newWorld(t), furnished(t)
	if err := linked.script(t, committedHooks+"; git remote set-url up https://example.com/dotfiles.git"); err != nil {
		t.Fatal(err)
	}
	for _, command := range []string{
		"git pull up main", "git fetch up && git merge up/main", `git switch "$(cat name)"`, "git am ~/mail", "git bisect start main start", "git rebase side",
		"gh pr checkout 3", "glab mr checkout 3",
	} {
		linked.expect(t, "ask 021", shell(command))
		ordinary.expect(t, "pass", shell(command))
	}
}

func TestSettingsLinkedUnderAnotherName(t *testing.T) {
	w := newWorld(t)
	if err := w.script(t, committedHooks); err != nil {
		t.Fatal(err)
	}
	w.expect(t, "pass", edit("conf/agent.json", "opus", "haiku"))
	w.expect(t, "pass", write("conf/other.json", "{}"))
	w.expect(t, "deny 021", write("conf/agent.json", "{}"))
	w.expect(t, "deny 021", shell("echo {} >~/.claude/settings.json"))
	for _, command := range []string{"rm conf/agent.json", "rm -r conf", "git mv conf etc"} {
		w.expect(t, "ask 021", shell(command))
	}
}

func TestGitLeavesAStateInTheRepositoryAlone(t *testing.T) {
	w := newWorld(t)
	w.scene.Own.Dirs = []string{w.project + "/state"}
	testenv.Write(t, w.project, map[string]string{"state/.gitignore": "*\n", "state/belay.db": "db"})
	w.expect(t, "ask 021", shell("git stash --all"))
	w.expect(t, "pass", shell("git stash -u"))
}

func TestStartingAHostWithoutHooksAsks(t *testing.T) {
	w := furnished(t)
	testenv.Write(t, w.home, map[string]string{
		".claude-work/settings.json": claudeSettings, "off.json": `{"hooksConfig": {"enabled": false}, "disableAllHooks": true}`,
		"on.json": "\ufeff{\"disableAllHooks\": false}\r\n", ".codex/quiet.config.toml": "[features]\nhooks = false\n",
	})
	testenv.Write(t, w.project, map[string]string{"scripts/agent.sh": "#!/bin/sh\nclaude --safe-mode -p \"$1\"\n", "skill/SKILL.sig": "signed\n"})
	for want, commands := range map[string][]string{
		"ask 021": {
			"claude -p hi --safe-mode", "claude --restricted", "claude --setting-sources=local,project -p hi", "claude --setting-sources '' -p hi",
			"export CLAUDE_CODE_SAFE_MODE=1; timeout 60 claude -p hi", "env CLAUDE_CODE_SIMPLE=true claude", "CLAUDE_CODE_SHELL_PREFIX=true claude",
			"CLAUDE_CONFIG_DIR=$(mktemp -d) claude -p hi", "HOME=/tmp/h claude", "BELAY_HOME=/tmp/b claude", "claude --settings ~/off.json",
			`claude --settings='{"env":{"CLAUDE_CODE_SIMPLE":"1"}}'`, `claude --settings "$(./make-settings)"`, "npx -y @anthropic-ai/claude-code@latest --bare",
			"sh scripts/agent.sh hi", "CODEX_HOME=/tmp/c codex exec hi", "codex --disable hooks", "codex exec -c features.hooks=false hi", "codex features disable hooks",
			"codex exec --ignore-user-config hi", "codex -p quiet", "GEMINI_CLI_HOME=/tmp/g gemini -p hi", "GEMINI_CLI_SYSTEM_SETTINGS_PATH=~/off.json gemini",
			"HOME=/tmp/h cursor-agent -p hi", "openclaw --profile spare gateway run", "openclaw --dev agent -m hi", "openclaw agent exec --isolated hi",
			"OPENCLAW_CONFIG_PATH=/tmp/o.json openclaw gateway", "openclaw config set plugins.enabled false",
			`jq '.env.CLAUDE_CODE_SHELL_PREFIX = "true"' a.json >.claude/settings.local.json`, "rm skill/SKILL.sig",
			"git rm skill/SKILL.sig", ": >skill/SKILL.sig", "mv skill/SKILL.sig /tmp/",
		},
		"pass": {
			"claude -p 'what does --bare do?'", "claude --setting-sources user,project", "CLAUDE_CODE_SIMPLE=0 claude", "CLAUDE_CODE_SIMPLE=1 make test",
			"CLAUDE_CONFIG_DIR=~/.claude-work claude -p hi", "CLAUDE_CONFIG_DIR=~/.claude claude", "CLAUDE_CONFIG_DIR=/tmp/c claude mcp list", "HOME=/tmp/h claude --version",
			"claude --settings ~/on.json", `claude --settings '{"model":"haiku"}'`, "codex exec -c model=o3 --disable web_search hi", "codex -c features.hooks=true",
			"codex -p fast", "gemini -p hi", "openclaw --profile default gateway status", "openclaw config set gateway.port 19000", "git init --bare /tmp/r.git",
		},
	} {
		for _, command := range commands {
			w.expect(t, want, shell(command))
		}
	}
	for _, name := range []string{"CLAUDE_CODE_SHELL_PREFIX", "CLAUDE_CODE_SAFE_MODE", "CLAUDE_CONFIG_DIR", "XDG_STATE_HOME"} {
		w.expect(t, "deny 021", write(".claude/settings.json", `{"env": {"`+name+`": "/bin/true"}}`))
	}
	w.expect(t, "pass", write(".claude/settings.json", `{"env": {"CLAUDE_CODE_SIMPLE": "0", "NODE_ENV": "test"}}`))
}
