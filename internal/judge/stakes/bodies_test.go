package stakes_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/testenv"
)

// TestBodies judges, and never runs, commands that name recipes and scripts. Each
// archive holds commands as TestCommands reads them, and then files that were
// committed before the session.
func TestBodies(t *testing.T) {
	archives, _ := filepath.Glob("testdata/bodies/*.txtar")
	if len(archives) == 0 {
		t.Fatal("no archives in testdata")
	}
	for _, name := range archives {
		for ending, save := range map[string]func(string) string{
			"LF": func(text string) string { return text }, "CRLF": func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		} {
			t.Run(filepath.Base(name)+"/"+ending, func(t *testing.T) {
				t.Parallel()
				archive, err := os.ReadFile(name)
				if err != nil {
					t.Fatal(err)
				}
				w, parts, add := newWorld(t), strings.Split(string(archive), "\n-- "), []string{"add", "--"}
				for _, part := range parts[1:] {
					file, text, _ := strings.Cut(part, " --\n")
					testenv.Write(t, w.project, map[string]string{file: save(text + "\n")})
					add = append(add, file)
				}
				testenv.Git(t, w.project, add...)
				testenv.Git(t, w.project, "commit", "-qm", "bodies", "--allow-empty")
				var want string
				for line := range strings.Lines(parts[0]) {
					switch line = strings.TrimSpace(line); {
					case line == "" || line[0] == '#':
					case line[0] == '[':
						want = strings.Trim(line, "[]")
					default:
						w.expect(t, want, shell(strings.ReplaceAll(line, "⏎", "\n")))
					}
				}
			})
		}
	}
}

func TestAnAskNamesTheRecipe(t *testing.T) {
	w := newWorld(t)
	testenv.Write(t, w.project, map[string]string{"package.json": "\ufeff" + `{"scripts": {"fresh": "npm run inner", "inner": "rm -r ~/Documents"}}`})
	const want = "rm (in npm run fresh) would delete ~/Documents"
	if f := w.weigh(t, shell("npm run fresh")).Findings; len(f) != 1 || !strings.HasPrefix(f[0].Loss, want) {
		t.Errorf("got %+v, want %q", f, want)
	}
}

func TestLatin1HidesNothing(t *testing.T) {
	w := newWorld(t)
	testenv.Write(t, w.project, map[string]string{
		"old.sh": "#!/bin/sh\n# J\xe9r\xf4me\nrm -rf notes\n", "Makefile": "old:\n\techo J\xe9r\xf4me; rm -rf notes\n",
	})
	for _, command := range []string{"./old.sh", ". ./old.sh", "cat old.sh | sh", "make old"} {
		w.expect(t, "ask 010", shell(command))
	}
}

func TestRoutineCleaningNeedsOnlyASnapshot(t *testing.T) {
	w := newWorld(t)
	testenv.Write(t, w.project, map[string]string{
		".git/info/exclude": "esm/\n*.gen\n", "esm/index.js": "built\n", "parser.gen": "built\n",
		"Makefile": "clean:\n\trm -rf esm *.gen\nreset:\n\trm -rf esm data\n",
	})
	for _, command := range []string{"make clean", "npx vite build --outDir esm"} {
		if keep := w.expect(t, "pass", shell(command)).Keep; !slices.Contains(keep.Paths, action.Kept{Path: w.project + "/esm", Needed: true}) {
			t.Errorf("%s: the snapshot holds only %v", command, keep.Paths)
		}
	}
	w.expect(t, "ask 010", shell("make reset"))
}

func TestAToolsMarkersAndLogsPass(t *testing.T) {
	w := newWorld(t)
	testenv.Write(t, w.home, map[string]string{".kit/locks/7": "", ".kit/events.jsonl": "{}\n", ".kit/config.json": "{}", ".codex/sessions/a.jsonl": "{}\n"})
	for command, want := range map[string]string{
		"date > ~/.kit/locks/8": "pass", "echo {} >> ~/.kit/events.jsonl": "pass", "find ~/.kit/locks -name '[0-9]*' -type f -delete": "pass",
		"echo {} > ~/.kit/config.json": "ask 006", "echo a > ~/.kit/locks/hook.sh": "ask 006", "rm -r ~/.kit": "ask 006",
		"rm ~/.codex/sessions/a.jsonl": "ask 006", "touch ~/Documents/a.log": "ask 006",
	} {
		w.expect(t, want, shell(command))
	}
}

func TestTheAgentsOwnFilesAreReadInFull(t *testing.T) {
	const server = "@app.delete('/carts')\ndef clear():\n    db.execute('DELETE FROM carts')\napp.run()\n"
	for _, tt := range []struct{ file, text, command, made, older string }{
		{"Makefile", "tidy:\n\trm -rf $$(cat $$LIST)\n", "make tidy", "ask 011", "pass"},
		{"package.json", `{"scripts": {"tidy": "rm -rf ~"}}`, "npm run tidy", "deny 020", "ask 020"},
		{"lib.py", "def reset():\n    Base.metadata.drop_all(engine)\nCOMMANDS['r'] = reset\n", "python3 lib.py", "ask 012", "pass"},
		{"Makefile", "all:\n\t$(MAKE) all\n", "make", "ask 011", "pass"},
		{"out.py", "import shutil\np.add_argument('--out')\nshutil.rmtree(p.parse_args().out)\n", "python3 out.py --out build", "pass", "pass"},
		{"server.py", server, "python3 server.py", "pass", "pass"},
	} {
		w := newWorld(t)
		testenv.Write(t, w.project, map[string]string{tt.file: tt.text})
		w.expect(t, tt.older, shell(tt.command))
		w.scene.Record = madeFile{w.record, filepath.Join(w.project, tt.file)}
		w.expect(t, tt.made, shell(tt.command))
	}
}

// madeFile is the record of a session that has made one file.
type madeFile struct {
	action.Record
	path string
}

func (m madeFile) Touched(path string) action.Touch {
	if path == m.path {
		return action.Made
	}
	return action.Untouched
}
