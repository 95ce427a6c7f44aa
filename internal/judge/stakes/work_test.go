package stakes_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/effect"
	"github.com/belay-dev/belay/internal/judge/stakes"
)

// A name ending in "!" is one that the call cannot pass without.
func TestKeep(t *testing.T) {
	w := furnished(t)
	for command, want := range map[string]string{
		"go test ./... && cat README.md": "",
		"rm -rf node_modules build":      "build! node_modules!",
		"rm debug.log":                   "debug.log!",
		"echo a > new.txt":               "new.txt",
		"sed -i.bak s/a/b/ todo.md":      "todo.md! todo.md.bak",
		"gofmt -w src/main.go docs":      "src/main.go!",
		"rm -r docs":                     "docs!",
		"mv todo.md done.md":             "done.md todo.md",
		"mv notes /tmp/aside":            "notes!",
		"git checkout .":                 "src/main.go!",
		"cp -r docs/. src":               "src/guide.md",
	} {
		var got []string
		for _, kept := range w.weigh(t, shell(command)).Keep.Paths {
			if rel, ok := strings.CutPrefix(kept.Path, w.project+"/"); ok {
				got = append(got, rel+map[bool]string{true: "!"}[kept.Needed])
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: keeps %q, want %q", command, got, want)
		}
	}
	if repos := w.weigh(t, shell("git stash drop")).Keep.Repos; !slices.Equal(repos, []string{w.project}) {
		t.Errorf("dropping a stash keeps the repositories %v", repos)
	}
}

// Each story is a list of steps: what the agent runs, what the person does after
// "person: ", what a program does after "program: ", and a verdict on a command.
func TestStories(t *testing.T) {
	const submodule = "person: git init -q ../lib; echo a > ../lib/a; git -C ../lib add .; git -C ../lib commit -qm a; git submodule add -q ~/lib lib; git commit -qam lib"
	const topic = "person: git commit -qam work; git switch -qc topic; echo 1 > t; git add t; git commit -qm 1; echo 2 >> t; git commit -qam 2; git switch -q main"
	for name, steps := range map[string][]string{
		"its own files":         {"mkdir draft && echo a > draft/a.md", "pass: rm -rf draft", "person: echo b >> draft/a.md", "ask 010: rm -rf draft"},
		"its own directory":     {"mkdir box", "person: echo mine > box/photo", "ask 010: rm -rf box"},
		"outside":               {"mkdir ~/photos", "echo a > ~/photos/a", "pass: rm -rf ~/photos", "person: echo b > ~/photos/b", "ask 006: rm -rf ~/photos", "ask 006: echo c > ~/photos/b"},
		"what it never made":    {"test -f nope && mkdir box || true", "person: mkdir box; echo mine > box/a", "ask 010: rm -rf box"},
		"written since":         {"ls", "person: mkdir plans; echo mine > plans/a", "ask 010: rm -rf plans"},
		"moved into its own":    {"mkdir box && mv notes box/", "ask 010: rm -rf box"},
		"its own, moved":        {"mkdir box && echo a > box/a", "mv box crate", "pass: rm -rf crate"},
		"moved onto one name":   {"mv todo.md archive", "ask 010: mv README.md archive"},
		"a program's":           {"program: mkdir results; echo a > results/a; echo b > README.md", "pass: rm -rf results", "pass: git checkout README.md"},
		"a clone":               {"git clone -q . copy", "git -C copy commit -qm mine --allow-empty", "pass: rm -rf copy", "person: git -C copy commit -qm theirs --allow-empty", "ask 010: rm -rf copy", "ask 013: rm -rf copy/.git"},
		"its own edits":         {"echo a > README.md; echo a > src/main.go", "pass: git checkout README.md", "ask 010: git checkout src/main.go", "git commit -qm a README.md", "echo b > README.md", "pass: git checkout README.md"},
		"line endings":          {"person: echo '* eol=crlf' > .gitattributes; rm README.md; git checkout -q README.md", "echo more >> README.md", "pass: git checkout README.md"},
		"SHA-256":               {"person: rm -rf .git; git init -q --object-format=sha256; git add .; git commit -qm a", "echo more >> README.md", "pass: git checkout README.md"},
		"tracked, named output": {"person: mkdir -p t/node_modules; echo '{}' > t/package.json; echo a > t/node_modules/a; git add t; git commit -qm t; echo b >> t/node_modules/a", "ask 010: rm -rf t/node_modules"},
		"a marked cache":        {"person: mkdir env; touch env/pyvenv.cfg env/python", "pass: rm -rf env"},
		"a clone in a cache":    {"person: mkdir -p env/src; touch env/pyvenv.cfg; git clone -q . env/src/lib", "pass: rm -rf env", "person: git -C env/src/lib commit -qm mine --allow-empty", "ask 010: rm -rf env"},
		"skip-worktree":         {"person: git update-index --skip-worktree docs/guide.md", "pass: rm -rf docs", "person: echo mine >> docs/guide.md", "ask 010: rm -rf docs"},
		"a submodule": {
			submodule, "pass: git submodule update --force", "person: echo mine >> lib/a", "pass: git reset --hard", "pass: git submodule update",
			"ask 010: git submodule update --force", "ask 010: git reset --hard --recurse-submodules", "ask 010: git checkout -f --recurse-submodules",
			"ask 010: git restore --recurse-submodules .", "ask 010: git rm -f lib", "ask 010: git submodule deinit -f lib",
			"person: git config submodule.recurse true", "ask 010: git reset --hard",
		},
		"ignore rules": {
			"person: git add -A; git commit -qm all; git switch -qc bare; git rm -q .gitignore; git commit -qm none; git switch -qc more main; echo x >> .gitignore; git commit -qam x; git switch -q main",
			"pass: git clean -fd", "pass: git reset --hard && git clean -fd", "pass: git switch more && git clean -fd", "pass: echo tmp >> .gitignore; git clean -fd",
			"ask 010: git switch bare && git clean -fd", "ask 010: rm .gitignore; git clean -fd", "ask 010: echo build > .gitignore && git clean -fd",
			"ask 010: git rm -rq . && git clean -fd", "ask 010: git clean -fd -e '!.env'",
			"person: mkdir private; echo a > private/a; echo private >> .gitignore", "ask 010: git stash -q && git clean -fd",
		},
		"squashed": {
			topic, "ask 010: git branch -D topic", "person: git merge -q --squash topic; git commit -qm both; echo 3 >> t; git commit -qam 3", "pass: git branch -D topic",
			"person: git switch -q topic; echo 4 > u; git add u; git commit -qm 4; git switch -q main", "ask 010: git branch -D topic",
		},
		"rebased": {topic, "person: git commit -qm other --allow-empty; git cherry-pick main..topic", "pass: git branch -D topic"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			for _, step := range steps {
				switch who, script, _ := strings.Cut(step, ": "); {
				case who == "person":
					w.byHand(t, script)
				case who == "program":
					w.didAs(t, "some-program", script)
				case who == "pass", strings.HasPrefix(who, "ask "):
					w.expect(t, who, shell(script))
				default:
					w.did(t, step)
				}
			}
		})
	}
}

func TestDownloadOfAnEarlierCall(t *testing.T) {
	w := newWorld(t)
	w.didAs(t, "mkdir -p get && curl -o get/setup https://example.com/setup", "mkdir get; echo 'echo hello' > get/setup")
	for _, command := range []string{"sh get/setup", "get/setup", "cat get/setup | sh", "cp get/setup a && python3 a"} {
		w.expect(t, "ask 017", shell(command))
	}
	w.expect(t, "pass", shell("cat get/setup && rm -r get"))
}

func TestADisasterIsFoundEvenWhenTimeIsUp(t *testing.T) {
	w := newWorld(t)
	call := shell("rm -rf notes ~")
	call.Dir, call.Env = w.project, action.Env{"HOME=" + w.home}
	effects, err := effect.Of(t.Context(), &call, w.scene)
	if err != nil {
		t.Fatal(err)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if weight, err := stakes.Weigh(ended, &call, effects, w.scene); err == nil || action.Strictest(weight.Findings) != action.Deny {
		t.Errorf("got %+v and %v", weight.Findings, err)
	}
}
