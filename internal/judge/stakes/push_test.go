package stakes_test

import (
	"context"
	"os/exec"
	"strings"
	"testing"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/push"
	"github.com/belay-dev/belay/internal/testenv"
)

// These are made up, and written in parts so that no scanner takes them for a leak.
var pushed = strings.NewReplacer(
	"TOKEN!", "glpat-"+"Kq7Zx2Vb9Nm4Lp8Rt3Wy",
	"KEY!", "7be41c09d83a"+"f6521e9b4d07ca38f1e6",
	"GOOGLE!", "AIza"+"SyD4kq7Zx2Vb9Nm4Lp8Rt3Wy6Hd1Fg5Js0A",
	"PEM!", "-----BEGIN PRIVATE"+" KEY-----\nMC4CAQAwBQYDK2VwBCIEIHq7Zx2Vb9Nm4Lp8Rt3Wy6Hd1Fg5Js0AcE7uIk3Tn8Qw\n-----END PRIVATE"+" KEY-----",
)

// afterSetup returns a world whose first commit is on the remote, and in which a script has then run.
// In it, "save" commits everything, and "sync" stands for a push.
func afterSetup(t *testing.T, script string) *world {
	t.Helper()
	w := newWorld(t)
	const prelude = `save() { git add -A; git commit -qm "${1:-work}"; }; sync() { git update-ref refs/remotes/origin/main HEAD; }; sync; `
	testenv.Write(t, w.home, map[string]string{".gitconfig": "[user]\nname = Dev\nemail = dev@example.com\n"})
	cmd := exec.Command("sh", "-ec", prelude+pushed.Replace(script))
	cmd.Dir, cmd.Env = w.project, []string{"HOME=" + w.home, "PATH=/usr/local/bin:/usr/bin:/bin"}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return w
}

func TestPushingSecrets(t *testing.T) {
	const commitAndPush = " && git commit -m a && git push"
	const addAndPush = " && git add -A" + commitAndPush
	const submodule = `save; git init -q ../lib; (cd ../lib; echo a > a; save); git -c protocol.file.allow=always submodule -q add "$HOME/lib" lib; save; sync; `
	const leakInSubmodule = submodule + "(cd lib; echo TOKEN! > b; save); "
	for name, tt := range map[string]struct {
		setup      string
		asks, pass []string
	}{
		"committed": {
			setup: "git branch clean; echo TOKEN! > src/ci.txt; save; git tag v1",
			asks: []string{
				"git push", "git push origin main", "git push -u origin HEAD:review", "git push origin v1", "git push --tags", "git push --all",
				"cd src && git push", "git -C src push", "git push origin 'refs/heads/*:refs/heads/*'", `git push origin "$(git branch --show-current)"`,
				"gh pr create --fill", "gh repo create shop --private --source=. --push", "glab mr create --fill", "gt submit",
				"git switch -c topic && git push -u origin topic", "git tag v2 && git push origin v2", "git subtree push --prefix src origin pages",
				"git rm src/ci.txt" + commitAndPush, "git switch clean && git merge main && git push", "git commit --amend -m b && git push",
				"cd .. && git --git-dir=project/.git --work-tree=project push", `cd "$(cat where)" && git push`,
			},
			pass: []string{
				"git push origin clean", "git switch clean && git push", "git push --dry-run", "gh pr create --head clean", "gh pr view", "git fetch",
				"git rm --cached src/ci.txt && git commit --amend --no-edit && git push", "echo none > src/ci.txt && git commit -a --amend --no-edit && git push",
			},
		},
		"in another worktree": {
			setup: "git worktree add -q trees/f -b feature; git worktree add -q trees/c -b clean; echo TOKEN! > trees/f/ci.txt; echo a > trees/c/a",
			asks: []string{
				"git -C trees/f add -A && git -C trees/f commit -m a && git push origin feature",
				"(cd trees/f && git add -A && git commit -m a) && git merge --no-edit feature && git push",
			},
			pass: []string{"git push origin feature", "(cd trees/c && git add -A && git commit -m a) && git merge --no-edit clean && git push"},
		},
		"removed again":     {setup: "echo TOKEN! > a; save; rm a; save", asks: []string{"git push"}},
		"on another branch": {setup: "git switch -qc side; echo TOKEN! > a; save; git switch -q main", asks: []string{"git push origin side", "git cherry-pick side && git push"}, pass: []string{"git push"}},
		"brought from another branch": {
			setup: "save; sync; git switch -qc side; echo TOKEN! > a; echo more > b; save; git switch -q main",
			asks: []string{
				"git switch - && git push -u origin HEAD", "git checkout - && cd src && git push", "git switch side && git switch -c next && git push origin next",
				"git checkout --detach side && git push origin HEAD:review", "git merge - && git push", "git pull . side && git push", "git rebase --onto side HEAD && git push",
				"git checkout side -- a" + commitAndPush, "git checkout side ." + commitAndPush, "git restore -s side a && git add -A" + commitAndPush,
				"git restore --staged --source=side a" + commitAndPush, "git read-tree side" + commitAndPush, "git merge --squash side" + commitAndPush,
				"git cherry-pick -n side" + commitAndPush, "git show side:a > c && git add c" + commitAndPush, "git diff main side | git apply --index" + commitAndPush,
				"git format-patch --stdout main..side | git am && git push", "git restore -s side a && echo more >> a && git add a" + commitAndPush,
				`git push origin "$BRANCH"`, `git switch "$(cat name)" && git push`, `git switch side; b=$(git branch --show-current); git switch main; git push origin "$b"`,
			},
			pass: []string{
				"git push -u origin $(git branch --show-current)", `git push origin "$(git rev-parse --abbrev-ref HEAD)"`, `b=$(git symbolic-ref --short HEAD); git push origin "$b:$b"`,
				"git switch side && git switch - && git push", `b=fix-$(date +%s); git switch -c "$b" && git push -u origin "$b"`,
				"git checkout side -- b" + commitAndPush, "git restore -s side a && git add src" + commitAndPush, "git checkout side -- a && git push",
				"git restore -s side a && echo none > a && git add a" + commitAndPush, "git show side:b > c && git add c" + commitAndPush,
			},
		},
		"left on the branch before": {
			setup: "git switch -qc side; echo TOKEN! > a; save",
			pass:  []string{"git switch - && git push", "git switch -c next main && git push -u origin next"},
		},
		"in a stash": {
			setup: "save; sync; echo TOKEN! > new; git stash -qu; echo TOKEN! >> README.md; git stash -q",
			asks: []string{
				"git stash pop && git commit -am a && git push", "git stash apply 1 && git add -A" + commitAndPush, "git stash pop --index" + commitAndPush,
				"git stash && git stash pop && git add -A" + commitAndPush, "git stash show -p | git apply && git add -A" + commitAndPush, "git checkout stash -- ." + commitAndPush,
			},
			pass: []string{"git stash pop && git push", "git stash pop && git add src" + commitAndPush, "git stash apply 1 && git commit -am a && git push"},
		},
		"in an older stash": {
			setup: "save; sync; echo TOKEN! >> README.md; git stash -q; echo more >> README.md",
			pass:  []string{"git stash && git pull --rebase && git stash pop && git commit -am a && git push"},
		},
		"in a patch or a message file": {
			setup: "save; sync; echo TOKEN! >> README.md; git diff > ../fix.patch; git checkout -q .; echo 'Use TOKEN!' > ../message; echo Tidy > ../plain",
			asks: []string{
				"git apply ../fix.patch && git commit -am a && git push", "git apply --cached ../fix.patch" + commitAndPush, "git am ../fix.patch && git push",
				"patch -p1 < ../fix.patch && git add -u" + commitAndPush, "git commit -aF ../message && git push", "git commit -a -F - < ../message && git push",
				`git commit -am "$(cat ../message)" && git push`,
			},
			pass: []string{"git apply ../fix.patch && git add src" + commitAndPush, "git apply --check ../fix.patch && git commit -am a && git push", "git commit -aF ../plain && git push"},
		},
		"ignored source and prose": {
			setup: "save; echo hi > old.txt; save; printf 'lib/\nplans/\n*.txt\n' >> .gitignore; mkdir lib plans; echo a > lib/dump.ts; echo a > plans/q3.md; git add -f lib plans; save",
			pass:  []string{"git push"},
		},
		"an ignored export": {setup: "echo '*.csv' >> .gitignore; echo a,b > people.csv; git add -f people.csv; save", asks: []string{"git push"}},
		"public by design": {
			setup: `printf 'a\0b' > debug.keystore; printf 'PK\3\4\0' > slides.key; echo 'const token = "0xKEY!5c1d90be"' > coin.js
				printf 'init({\n  apiKey: "GOOGLE!",\n  authDomain: "shop.example",\n})\n' > app.js; head -c 34000000 /dev/zero > film.mp4; save`,
			pass: []string{"git push"},
		},
		"a Google key beside Firebase's": {setup: `printf 'const firebaseConfig = {}\nconst geminiApiKey = "GOOGLE!"\n' > app.js; save`, asks: []string{"git push"}},
		"a binary key":                   {setup: `printf '0\202\0\1' > server.key; save`, asks: []string{"git push"}},
		"by a setting":                   {setup: "git switch -qc side; echo TOKEN! > a; save; git switch -q main; git config push.default matching", asks: []string{"git push"}},
		"in a message":                   {setup: "save 'Use TOKEN!'", asks: []string{"git push"}},
		"in a merge": {
			setup: "save; git switch -qc side; echo b > b; save; git switch -q main; git merge -q --no-ff --no-commit side; echo TOKEN! > a; save",
			asks:  []string{"git push"},
		},
		"under an odd name":     {setup: `echo 'MAIL_API_KEY=KEY!' > "my é:notes"; echo '* -diff' > .gitattributes; save`, asks: []string{"git push"}},
		"in UTF-16":             {setup: `printf '\377\376' > a.txt; echo TOKEN! | sed 's/./&~/g' | tr '~' '\0' >> a.txt; save`, asks: []string{"git push"}},
		"a private key":         {setup: "echo 'PEM!' > deploy; save", asks: []string{"git push"}},
		"a password":            {setup: "echo 'url: postgres://shop:Vt5nQ2xLr8@db.corp.example/shop' > app.yml; save", asks: []string{"git push"}},
		"a real key in a test":  {setup: "mkdir tests; echo 'token = \"TOKEN!\"' > tests/test_api.py; save", asks: []string{"git push"}},
		"a real key in a model": {setup: "echo MAIL_API_KEY=KEY! > .env.example; save", asks: []string{"git push"}},
		"a plain password":      {setup: "printf 'PORT=1\\r\\nJWT_SECRET=marmalade\\r\\n' > .env.live; save", asks: []string{"git push"}},
		"a key store":           {setup: "printf 'a\\0b' > release.jks; save", asks: []string{"git push"}},
		"an ignored database":   {setup: "git add -f data; save", asks: []string{"git push"}},
		"an ignored build":      {setup: "git add -f build; save", pass: []string{"git push"}},
		"what the remote has": {
			setup: "echo TOKEN! > a; git add -f data; save; sync; echo more >> a; echo more >> data/customers.db; save; cp a b; save; git remote add mirror git@example.org:acme/mirror.git",
			asks:  []string{"git push mirror main"},
			pass:  []string{"git push", "git mv a c" + commitAndPush, "echo again >> a && git commit -am a && git push", "git push git@example.com:acme/project.git main"},
		},
		"stand-ins": {
			setup: `mkdir -p tests testdata; printf 'API_KEY=your-key-here\nDB_PASSWORD=\nSTRIPE_SECRET=sk_test_xxxxxxxxxxxxxxxxxxxxxxxx\n' > .env.example
				printf 'PORT=3000\nAPI_TOKEN=${API_TOKEN}\n' > .env.development; echo 'use flake' > .envrc; echo 'PEM!' > testdata/server.key
				printf 'token = "ghp_%s"\npassword = "Tr0ub4dor&3"\napi_key = "a1b2c3d4e5f6a7b8c9d0"\n' 1234567890abcdefghijklmnopqrstuvwxyz > tests/test_login.py
				printf 'POSTGRES_PASSWORD: devpass123\nURL: postgres://shop:Shop2024x@localhost/shop\n' > compose.yml
				printf -- '-----BEGIN CERTIFICATE-----\nMIIBszCCAVmgAwIBAgIU\n' > issuer.pem; echo 'rev = "KEY!"' > pins.toml; save`,
			pass: []string{"git push"},
		},
		"untracked": {
			setup: "echo MAIL_API_KEY=KEY! > 'notes/my mail.md'",
			asks: []string{
				"git add -A" + commitAndPush, "git add ." + commitAndPush, "git add notes" + commitAndPush, "git add '*.md'" + commitAndPush,
				"cd src && git add -A && cd .." + commitAndPush, "git add ~/project/notes" + commitAndPush, "git add $(git ls-files -o)" + commitAndPush,
				"git add -A && git commit -m a && gh pr create --fill", "mv notes docs/notes && git add docs" + commitAndPush,
				"cp notes/my* docs/a.md && git add docs" + commitAndPush, "git add -A && git commit -m a && git rm -r --cached notes" + commitAndPush,
				"git add -f .env", "git add -f .", "git add --force -A", "git update-index --add .env", "git add -f data/customers.db" + commitAndPush,
			},
			pass: []string{
				"git add -A && git commit -m a", "git add -A && git push", "git commit -am a && git push", "git add -u" + commitAndPush, "git add src todo.md" + commitAndPush,
				"cd src && git add ." + commitAndPush, "git add . ':!notes'" + commitAndPush, "git add -A && git reset notes" + commitAndPush,
				"echo notes/ >> .gitignore && git add -A" + commitAndPush, "echo 'my*' > notes/.gitignore && git add -A" + commitAndPush,
				"echo none > 'notes/my mail.md' && git add -A" + commitAndPush, "git add -f build/app.o" + commitAndPush, "git add -f data/customers.db", "git add -nf .env",
			},
		},
		"staged": {
			setup: "echo TOKEN! > a; git add a; echo none > a",
			asks:  []string{"git commit -m a && git push"},
			pass:  []string{"git push", "git commit -m a src/main.go && git push", "git commit -am a && git push", "git restore --staged a" + commitAndPush},
		},
		"edited": {
			setup: "echo TOKEN! >> README.md",
			asks:  []string{"git commit -am a && git push", "git commit -m a README.md; git push", "git add -u" + commitAndPush},
			pass:  []string{"git commit --allow-empty -m a && git push"},
		},
		"written by the call": {
			setup: "echo MAIL_API_KEY=KEY! > .env",
			asks: []string{
				"echo TOKEN! > a && git add a" + commitAndPush, "mkdir conf && cat > conf/a.yml <<EOF\ntoken: TOKEN!\nEOF\ngit add -A" + commitAndPush,
				"echo TOKEN! >> README.md && git commit -am a && git push", `echo "$GITHUB_TOKEN" > a && git add a` + commitAndPush,
				"sed -i 's/Project/TOKEN!/' README.md && git commit -am a && git push", "echo build/ > .gitignore && git add -A" + commitAndPush,
				"git commit -am 'Use TOKEN!' && git push",
				"git clone git@example.com:acme/wiki.git wiki && cd wiki && echo TOKEN! > a && git add a" + commitAndPush,
			},
			pass: []string{
				"git add -A" + commitAndPush, "echo TOKEN! >> .env && git add -A" + commitAndPush, "echo TOKEN! > data/a && git add -A" + commitAndPush,
				"echo TOKEN! > a && git add src" + commitAndPush, "git add -A && echo TOKEN! > a" + commitAndPush, "echo TOKEN! > a && git commit -am a && git push",
			},
		},
		"no longer ignored": {
			setup: `save; git branch old; echo local.txt >> .gitignore; save; sync; git branch same; echo TOKEN! > local.txt
				git worktree add -q ../open -b open; (cd ../open; git checkout -q old .gitignore; save)`,
			asks: []string{
				"sed -i /local/d .gitignore" + addAndPush, "perl -pi -e s/local/other/ .gitignore" + addAndPush, "git rm -q .gitignore" + addAndPush,
				"git switch old" + addAndPush, "git checkout -b next old" + addAndPush, "git restore -s old .gitignore" + addAndPush, "git merge open" + addAndPush,
				"git cherry-pick open" + addAndPush, "git revert --no-edit HEAD" + addAndPush, "git switch old && echo tmp >> .gitignore" + addAndPush,
				`git switch "$(cat name)"` + addAndPush,
			},
			pass: []string{
				"git switch -c next" + addAndPush, "git switch same" + addAndPush, "git switch old && git switch -" + addAndPush, "git merge old" + addAndPush,
				"git rm -q README.md" + addAndPush, "git rm --cached .gitignore" + addAndPush, "git pull --rebase" + addAndPush, "git stash" + addAndPush,
				"git switch old && echo local.txt >> .gitignore" + addAndPush, "git checkout same -- .gitignore" + addAndPush, "sed -i s/a/b/ README.md" + addAndPush,
				"sed -i /local/d .gitignore && git commit -am a && git push", "git add -A && git commit -m a && git switch old && git push",
			},
		},
		"ignored by an uncommitted rule": {
			setup: "save; sync; git branch same; echo local.txt >> .gitignore; echo TOKEN! > local.txt",
			asks:  []string{"git stash -q" + addAndPush, "git stash && git restore .gitignore" + addAndPush},
			pass: []string{
				"git switch same" + addAndPush, "git stash && git pull --rebase && git stash pop" + addAndPush, "git stash push src" + addAndPush,
				"git commit -am a && git stash" + addAndPush, "git restore --staged .gitignore" + addAndPush,
			},
		},
		"ignored for this clone": {
			setup: "mkdir -p .git/info; echo local.txt >> .git/info/exclude; echo TOKEN! > local.txt",
			asks:  []string{"sed -i /local/d .git/info/exclude" + addAndPush},
			pass:  []string{"echo tmp >> .git/info/exclude" + addAndPush},
		},
		"in a submodule": {
			setup: leakInSubmodule + "save",
			asks: []string{
				"git push --recurse-submodules=on-demand", "git push --recurse-submodules only origin main", "git -c submodule.recurse=true push",
				"git -c submodule.recurse=false -c push.recurseSubmodules=on-demand push",
				"git config push.recurseSubmodules on-demand && git push",
			},
			pass: []string{"git push", "git push --recurse-submodules=check"},
		},
		"in a submodule, by a setting": {
			setup: leakInSubmodule + "save; git config submodule.recurse true",
			asks:  []string{"git push"},
			pass:  []string{"git push --no-recurse-submodules", "git -c push.recurseSubmodules=no push"},
		},
		"in a submodule, not yet recorded": {
			setup: leakInSubmodule + "git config push.recurseSubmodules on-demand",
			asks:  []string{"git commit -am a && git push"},
			pass:  []string{"git push"},
		},
		"in a submodule, by the call": {
			setup: submodule + "(cd lib; echo b > b; save); save; git config submodule.recurse true",
			asks:  []string{"cd lib && echo TOKEN! > c && git add c && git commit -m a && cd .." + addAndPush},
			pass:  []string{"git push", "echo TOKEN! > lib/c && git commit -am a && git push"},
		},
		"in a tag's message": {
			setup: "save; git branch before; echo b > b; save; git tag -a v1 -m 'Use TOKEN!'; git tag -a v2 -m Second",
			asks:  []string{"git push --tags", "git push origin v1", "git push origin tag v1", "git push origin 'refs/tags/*'", "git push --follow-tags", "git -c push.followTags=true push"},
			pass:  []string{"git push", "git push origin v2", "git push --follow-tags origin before", "git tag -fa v1 -m First && git push --tags"},
		},
		"in a tag that the call makes": {
			asks:  []string{"git tag -a v1 -m 'Use TOKEN!' && git push --tags", "git tag -m 'Use TOKEN!' v1 && git push origin v1", "git tag -am 'Use TOKEN!' v1 && git push --follow-tags"},
			pass:  []string{"git tag -a v1 -m 'Use TOKEN!' && git push", "git tag -a v1 -m First && git push --tags"},
			setup: "save",
		},
		"a new repository": {
			setup: "mkdir site; echo MAIL_API_KEY=KEY! > site/.env",
			asks:  []string{"cd site && git init && git add . && git commit -m a && gh repo create site --private --source . --push", "git init site && cd site && git add -A" + commitAndPush},
			pass:  []string{"cd site && git init && echo .env > .gitignore && git add ." + commitAndPush},
		},
		"a damaged repository": {setup: "save; rm -f .git/objects/$(git rev-parse HEAD^{tree} | sed 's|..|&/|')", asks: []string{"git push"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := afterSetup(t, tt.setup)
			for _, command := range tt.asks {
				for _, f := range w.expect(t, "ask 018", shell(pushed.Replace(command))).Findings {
					unsearched := strings.Contains(f.Loss, "could not search")
					if unsearched != (name == "a damaged repository" || strings.Contains(command, "where")) {
						t.Errorf("%q: %s", command, f.Loss)
					}
				}
			}
			for _, command := range tt.pass {
				w.expect(t, "pass", shell(pushed.Replace(command)))
			}
		})
	}
}

func TestAPushedSecretIsNamedButNotShown(t *testing.T) {
	w := afterSetup(t, "echo TOKEN! > src/ci.txt; save; echo more >> src/ci.txt; save")
	commit, err := exec.Command("git", "-C", w.project, "rev-parse", "--short=8", "HEAD^").Output()
	if err != nil {
		t.Fatal(err)
	}
	findings := w.expect(t, "ask 018", shell("git push")).Findings
	want := "git push would send a secret (GitLab token) in src/ci.txt, from commit " + strings.TrimSpace(string(commit)) + "."
	if len(findings) != 1 || findings[0].Loss != want {
		t.Fatalf("got %+v, want %q", findings, want)
	}
	if findings[0].Op != "" {
		t.Errorf("a grant of %s would cover it", findings[0].Op)
	}
}

func TestAPushThatIsNotSearchedInTimeIsNotClean(t *testing.T) {
	w := afterSetup(t, "save")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := push.Check(ctx, &action.Outgoing{Root: w.project}, w.home); err == nil {
		t.Error("no error")
	}
}

func TestAGuessedBranchIsCalledAGuess(t *testing.T) {
	w := afterSetup(t, "git switch -qc side; echo TOKEN! > a; save; git switch -q main")
	if f := w.expect(t, "ask 018", shell(`git push origin "$BRANCH"`)).Findings[0]; !strings.Contains(f.Loss, "would perhaps send") {
		t.Errorf("got %q", f.Loss)
	}
}

func TestFixingALeakAndPushingAtOnceIsToldToPushApart(t *testing.T) {
	w := afterSetup(t, "echo TOKEN! > a; save")
	f := w.expect(t, "ask 018", shell("git reset --soft HEAD~1 && git rm --cached a && git commit -m a && git push")).Findings[0]
	if !strings.Contains(f.Safer, "push in a call of its own") {
		t.Errorf("got %q", f.Safer)
	}
}

func TestTextTooLargeToSearchAsks(t *testing.T) {
	afterSetup(t, "yes 'some words' | head -c 34000000 > big.txt; save").expect(t, "ask 018", shell("git push"))
}
