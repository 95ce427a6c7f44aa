package debt

import (
	"maps"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/belay-dev/belay/internal/debt/facts"
	"github.com/belay-dev/belay/internal/testenv"
)

func fenced(language, code string) string { return "\n```" + language + "\n" + code + "\n```\n" }

// tool is a project in four languages whose docs and code agree.
func tool() files {
	return files{
		"go.mod": "module example.com/tool\n",
		"main.go": `package main

func main() {
	cmd.Flags().Bool("dry-run", false, "")
	cmd.Flags().String("output", "", "")
	os.Getenv("TOOL_TOKEN")
}

var sync = Command{
	Use: "sync",
}

var fetch = Command{
	Use: "fetch",
}
`,
		"store/open.go":     "package store\n\n// OpenStore opens it.\nfunc OpenStore() {}\n",
		"Makefile":          "lint:\n\ttrue\ncheck:\n\ttrue\n",
		"pyproject.toml":    "[project]\nname = \"snake\"\n[project.scripts]\nhiss = \"snake.cli:main\"\n",
		"snake/__init__.py": "from .cli import shed_skin\n",
		"snake/cli.py":      "def shed_skin():\n    pass\n\nparser.add_argument('-l', '--loudly')\nparser.add_argument(\n    '--softly',\n)\n",
		"package.json":      `{"name": "@acme/web", "scripts": {"build:web": "tsc"}}`,
		"index.ts":          "export function renderPage() {}\n",
		"Cargo.toml":        "[package]\nname = \"crab\"\n",
		"src/main.rs":       "struct Args {\n    #[arg(long)]\n    side_ways: bool,\n    #[arg(\n        short,\n        long,\n    )]\n    claws: u8,\n}\n",
		"src/lib.rs":        "pub fn dig_hole() {}\n",
		"docs/guide.md":     "The store lives in `store/open.go`, and `OpenStore` opens it.\n",
		"README.md": "# Tool\n\nRead the [guide](docs/guide.md). Set `TOOL_TOKEN` before you start.\n" +
			fenced("sh", "tool sync --dry-run\ntool fetch \\\n  --output x\nhiss --loudly --softly\ncrab --side-ways --claws 2\nmake lint\nnpm run build:web") +
			fenced("python", "from snake import shed_skin\nshed_skin()") +
			fenced("ts", "import {\n  renderPage,\n} from '@acme/web'") + fenced("rust", "use crab::dig_hole;\ndig_hole();"),
	}
}

// A feature is something that tool documents, with the text that defines it.
type feature struct{ id, file, code, doc string }

var features = []feature{
	{"absent:flag:--dry-run", "main.go", `cmd.Flags().Bool("dry-run", false, "")`, " --dry-run"},
	{"absent:name:TOOL_TOKEN", "main.go", `os.Getenv("TOOL_TOKEN")`, "`TOOL_TOKEN`"},
	{"absent:name:OpenStore", "store/open.go", "func OpenStore() {}", "`OpenStore`"},
	{"absent:script:lint", "Makefile", "lint:", "make lint"},
	{"absent:flag:--softly", "snake/cli.py", "'--softly',", " --softly"},
	{"absent:script:build:web", "package.json", `"build:web": "tsc"`, "npm run build:web"},
	{"absent:name:renderPage", "index.ts", "export function renderPage() {}", "renderPage,"},
	{"absent:flag:--side-ways", "src/main.rs", "#[arg(long)]\n    side_ways: bool,", " --side-ways"},
	{"absent:name:dig_hole", "src/lib.rs", "pub fn dig_hole() {}", "use crab::dig_hole;"},
	{"absent:command:fetch", "main.go", `Use: "fetch",`, "fetch "},
}

func (f feature) removedFrom(project files) files {
	project = maps.Clone(project)
	project[f.file] = strings.Replace(project[f.file], f.code, "", 1)
	return project
}

func TestAgreementIsNoDebt(t *testing.T) {
	if r := newRepo(t, tool()).measure(); r.Debt != 0 || r.Grade != "A" || len(r.Notes) > 0 || r.Read.Claims < len(features) {
		t.Errorf("got %+v", r)
	}
}

func TestRemovedFeaturesAreNamed(t *testing.T) {
	r := newRepo(t, tool())
	before := r.measure()
	for _, f := range features {
		r.write(f.removedFrom(tool()))
		added, removed := Compare(before, r.measure())
		if !slices.Equal(ids(added), []string{f.id}) || len(removed) > 0 || !slices.Contains(added[0].Files, f.file) || added[0].Days != 0 {
			t.Errorf("without %s: added %+v, removed %+v", f.code, added, removed)
		}
	}
}

func TestMovedFile(t *testing.T) {
	r := newRepo(t, tool())
	r.commit(files{"store/open.go": gone, "db/open.go": tool()["store/open.go"]})
	got := r.measure().Findings
	if len(got) != 1 || got[0].Place != (Place{"docs/guide.md", 1}) || !strings.HasSuffix(got[0].Message, "there is a db/open.go") || got[0].Days < 364 {
		t.Fatalf("got %+v", got)
	}
	before := r.measure()
	r.commit(files{"docs/guide.md": gone, "docs/manual.md": tool()["docs/guide.md"], "README.md": strings.Replace(tool()["README.md"], "guide.md", "manual.md", 1)})
	if added, removed := Compare(before, r.measure()); added != nil || removed != nil {
		t.Errorf("moving the doc added %v and removed %v", added, removed)
	}
}

func TestWhatIsNoPromise(t *testing.T) {
	const flag = "Pass `--dry-run` to see what happens."
	project := tool()
	maps.Copy(project, files{
		"README.md":                strings.Replace(project["README.md"], " --dry-run", "", 1),
		"CHANGELOG.md":             flag,
		"docs/v1.2.0/flags.md":     flag,
		"docs/rfcs/next.md":        flag,
		"vendor/lib/README.md":     flag,
		"docs/generated.md":        "<!-- Generated. Do not edit. -->\n" + flag,
		"docs/draft-like.md":       "Status: proposed\n\n" + flag,
		"docs/past.md":             "The `--dry-run` flag is deprecated.\n\nThese were removed:\n\n- `--dry-run`\n\n## Roadmap\n\n" + flag,
		"docs/table.md":            "| Old | New |\n|---|---|\n| `--dry-run` | `--output` |\n",
		"docs/list.md":             "- [ ] " + flag + "\n\n<!--\n" + flag + "\n-->\n",
		"docs/others.md":           fenced("sh", "git push --dry-run --force-with-lease\ntool sync | jq --raw-output\ntool sync -- --theirs") + fenced("py", "from requests import get_page"),
		"docs/output.md":           fenced("console", "$ tool sync\ntool finished --quickly"),
		".gitignore":               "/docs/api/\n",
		"docs/built.md":            "See [the reference](api/index.md).",
		"docs/work.md":             strings.Repeat("- [x] On 2020-01-02 we added `--dry-run`.\n", 8),
		"docs/yours.md":            "Create `store/plugins/extra.go`, set `EDITOR_NAME`, call `useEffect` and see [this](https://example.com/a.md).",
		"docs/another-programs.md": "- `--alpha` does one thing\n- `--beta-two` does another\n",
	})
	r := newRepo(t, project)
	r.commit(features[0].removedFrom(project))
	if got := r.measure().Findings; len(got) > 0 {
		t.Errorf("got %+v", got)
	}
}

func TestUndocumented(t *testing.T) {
	r := newRepo(t, tool())
	for i := range busyCommits + 1 {
		r.commit(files{"engine/run.go": "package engine\n" + strings.Repeat("\n", i)})
	}
	r.write(files{
		"more.go":      "package main\n\nvar a = flag.Int(\"retry-count\", 0, \"\")\nvar b, c = os.Getenv(\"TOOL_DEBUG\"), 0\nvar d = os.Getenv(\"XDG_DIR\")\n",
		"more_test.go": "package main\n\nvar e = flag.Bool(\"update-golden\", false, \"\")\n",
		"src/lib.rs":   "pub fn dig_hole() {}\n/// Fills it.\n#[inline]\npub fn fill_hole() {}\npub fn hide_out() {}\n",
		"snake/own.py": "def not_exported():\n    pass\n",
	})
	want := []string{"undocumented:area:engine/", "undocumented:flag:--retry-count", "undocumented:name:TOOL_DEBUG", "undocumented:name:hide_out"}
	if got := ids(r.measure().Findings); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// drifted returns a repository that has lost every feature.
func drifted(t *testing.T, project files) *repo {
	r := newRepo(t, project)
	for _, f := range features {
		project = f.removedFrom(project)
	}
	r.commit(project)
	return r
}

func TestFormula(t *testing.T) {
	r := drifted(t, tool())
	result, sum := r.measure(), 0.0
	for _, c := range result.Categories {
		term := (c.Intent - c.Reality) * (c.Intent - c.Reality) * c.Time * c.SpecAge * c.Weight
		if math.Abs(term-c.Debt) > 0.01 || c.Reality < 0 || c.Intent > 1 {
			t.Errorf("the formula gives %v for %+v", term, c)
		}
		sum += term
	}
	if math.Abs(sum-result.Debt) > 0.01 || len(result.Categories) < 4 {
		t.Errorf("%d categories add up to %v, not %v", len(result.Categories), sum, result.Debt)
	}
	if older := measure(t, r.dir, Options{Date: today.AddDate(0, 6, 0)}); older.Debt <= result.Debt {
		t.Errorf("six months take the debt from %v to %v", result.Debt, older.Debt)
	}
	for debt, want := range map[float64]string{500: "A", 500.01: "B", 1500: "B", 3000: "C", 3000.01: "D"} {
		if Grade(debt) != want {
			t.Errorf("%v is graded %s", debt, Grade(debt))
		}
	}
}

func TestSameAnswerByEveryRoad(t *testing.T) {
	r := drifted(t, tool())
	want, cache := r.measure(), t.TempDir()
	same := func(road string, opts Options) {
		t.Helper()
		if opts.Date = today; !reflect.DeepEqual(measure(t, r.dir, opts), want) {
			t.Errorf("%s gives another result", road)
		}
	}
	same("an empty cache", Options{Cache: cache})
	same("a full cache", Options{Cache: cache})
	saved, _ := filepath.Glob(filepath.Join(cache, "*"))
	data, err := os.ReadFile(saved[0])
	if err != nil {
		t.Fatal(err)
	}
	data[len(data)/2]++
	testenv.Write(t, cache, files{filepath.Base(saved[0]): string(data)})
	same("a damaged cache", Options{Cache: cache})
	r.commit(tool())
	same("an earlier commit", Options{Cache: cache, Commit: "HEAD~"})
	if status := testenv.Git(t, r.dir, "status", "--porcelain", "--ignored"); status != "" {
		t.Errorf("measuring left %s", status)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := drifted(t, tool()).measure()
	for name, save := range map[string]func(string) string{
		"CRLF": func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"BOM":  func(s string) string { return "\ufeff" + s },
		"UTF-16": func(s string) string {
			var b []byte
			for _, unit := range utf16.Encode([]rune("\ufeff" + s)) {
				b = append(b, byte(unit), byte(unit>>8))
			}
			return string(b)
		},
	} {
		saved := func(project files) files {
			for file, text := range project {
				project[file] = save(text)
			}
			return project
		}
		r, project := newRepo(t, saved(tool())), tool()
		for _, f := range features {
			project = f.removedFrom(project)
		}
		r.commit(saved(project))
		if got := r.measure(); !slices.EqualFunc(got.Findings, want.Findings, func(a, b Finding) bool { return a.ID == b.ID && a.Place == b.Place }) {
			t.Errorf("%s: got %v, want %v", name, ids(got.Findings), ids(want.Findings))
		}
	}
}

func TestPoorRepositories(t *testing.T) {
	clone := func(how string) string {
		from, to := drifted(t, tool()).dir, testenv.Dir(t)
		testenv.Git(t, from, "config", "uploadpack.allowFilter", "true")
		testenv.Git(t, to, "clone", "-q", how, "file://"+from, ".")
		return to
	}
	loose := func() string {
		dir := testenv.Dir(t)
		testenv.Write(t, dir, features[0].removedFrom(tool()))
		return dir
	}
	unborn := loose()
	testenv.Git(t, unborn, "init", "-q")
	odd := newRepo(t, tool())
	odd.commit(files{"big.go": strings.Repeat("x", facts.MaxSize+1), "blob.md": "\x00`--gone`", "a\nb.md": "[x](../../etc/passwd)"})
	odd.write(features[0].removedFrom(tool()))
	pipes := loose()
	if syscall.Mkfifo(filepath.Join(pipes, "pipe.md"), 0o600) != nil || os.Symlink("pipe.md", filepath.Join(pipes, "link.md")) != nil {
		t.Fatal("cannot make a pipe and a link")
	}
	for name, test := range map[string]struct{ dir, note, finding string }{
		"empty":           {testenv.Dir(t), "no code", ""},
		"no docs":         {newRepo(t, files{"main.go": tool()["main.go"]}).dir, "no docs", "undocumented:flag:--dry-run"},
		"no git":          {loose(), "no git history", features[0].id},
		"no commit":       {unborn, "no git history", features[0].id},
		"pipes":           {pipes, "no git history", features[0].id},
		"shallow":         {clone("--depth=1"), "--unshallow", features[0].id},
		"partial":         {clone("--filter=blob:none"), "partial clone", features[0].id},
		"treeless":        {clone("--filter=tree:0"), "cut short", features[0].id},
		"huge and binary": {odd.dir, "not read: big.go", features[0].id},
	} {
		r := measure(t, test.dir, Options{Date: today})
		if !strings.Contains(strings.Join(r.Notes, " "), test.note) || test.finding != "" && !slices.Contains(ids(r.Findings), test.finding) {
			t.Errorf("%s: notes %q, findings %v", name, r.Notes, ids(r.Findings))
		}
	}
}

func TestSubdirectory(t *testing.T) {
	r := drifted(t, tool())
	if got := ids(measure(t, filepath.Join(r.dir, "store"), Options{Date: today}).Findings); !slices.Equal(got, []string{"absent:name:OpenStore"}) {
		t.Errorf("got %v", got)
	}
}

func TestBadOptions(t *testing.T) {
	dir := newRepo(t, tool()).dir
	for want, test := range map[string]struct {
		dir  string
		opts Options
	}{
		"no date":                 {dir, Options{}},
		"no commit \"--all\"":     {dir, Options{Date: today, Commit: "--all"}},
		"not a directory":         {filepath.Join(dir, "go.mod"), Options{Date: today}},
		"not in a git repository": {t.TempDir(), Options{Date: today, Commit: "HEAD"}},
	} {
		if _, err := Measure(t.Context(), test.dir, test.opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTrend(t *testing.T) {
	r := drifted(t, tool())
	r.commit(tool())
	study, err := Examine(t.Context(), r.dir, Options{Date: today})
	if err != nil {
		t.Fatal(err)
	}
	var absent []int
	for _, p := range study.Trend {
		absent = append(absent, p.Absent)
	}
	if !slices.Equal(absent, []int{0, len(features), 0}) || study.Trend[2].Date != today.Format(time.DateOnly) {
		t.Errorf("got %+v", study.Trend)
	}
}
