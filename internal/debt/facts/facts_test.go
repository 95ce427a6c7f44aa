package facts

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

var samples = []struct{ file, text, want string }{
	{"a.md", "Use `--dry-run`, `APP_PORT=1`, `pkg.Open()` and `src/a.go`.", "flag --dry-run, setting APP_PORT, symbol pkg/Open, path src/a.go"},
	{"a.md", "[a](b.md#top) ![c](d.png) [e](mailto:x) `[f](g.md)`\n\n[h]: i.md", "link b.md, link d.png, link i.md"},
	{"a.md", "[a](https://example.com/me/app/blob/main/b.go) [c](https://example.com/me/app/blob/v1/d.go)", "link app/b.go"},
	{"a.md", "- [x] ship it\n- [ ] add `--later`", "task ship it, task add `--later`"},
	{"a.md", "~~~sh\nA_B=1 sudo app run --x1 'a --b' && make all # --c\n~~~", "setting A_B, command app/run, flag app/--x1, script make/all"},
	{"a.md", "| `max_size` | The limit |\n\n```yaml\ntheir_key: 1\n```", "setting max_size, setting their_key"},
	{"a.md", "## 1.2.0\n\n`--old`\n\n## Usage\n\n`--new`", "flag --new"},
	{"a.md", "```\n--tls: use TLS\n```", "flag --tls"},
	{"a.md", "```\n--port=80: listen\n-v, --verbose\nAPP_HOME  where it lives\n```", "flag --port, flag --verbose, setting APP_HOME"},
	{"a.md", "`uv run app --x1`, `app a1 b1 c1 --db.url`, the `prune` command", "flag app/--x1, command uv/run, command uv/app, flag uv/--x1, command app/a1, command app/b1, command prune"},
	{"a.md", "`cargo app --x1`", "command cargo/app, flag cargo/--x1, flag cargo-app/--x1"},
	{"a.md", "## `A_B`\n\n**Removed**\n\n## C_D\n\n## `--release-notes`", "setting C_D, flag --release-notes"},
	{"a.md", "# Release 0.1.0\n\n## Fixes\n\n`--old`\n\n# Use\n\n`--new`", "flag --new"},
	{"a.go", "f.BoolVarP(&o.All, \"all\", \"a\", false, \"\")", "flag --all"},
	{"a.rs", "#[derive(Parser)]\nenum C {\n    Go(A),\n}\n#[derive(Parser)]\nstruct A;\nenum D {\n    No,\n}", "command go"},
	{"a.py", "p.add_argument(\n    '-u',\n    '--user',\n)\nrun([\n    '-v',\n    '--theirs',\n])", "flag --user"},
	{"a.py", "@cli.command()\n@click.pass_obj\ndef run_all(a):\n    pass\n@cli.command('ls')\ndef _list():", "symbol run_all, command run-all, command ls"},
	{"a.go", "c := app.Command(\"sync\", \"Sync it\")\nc.Flag(\"fast\", \"\")\nx.Command(\"git\", \"log\")\n&cli.BoolFlag{\nName: \"slow\",", "command sync, flag --fast, flag --slow"},
	{"a.ts", "command = 'db:drop'\n  describe = 'x'\ny.option('force', {})", "command db:drop, flag --force"},
	{"a.md", "```js\nmaxAge: 1,\n```\n`app db:drop`", "setting maxAge, command app/db:drop"},
	{"a.rs", "Command::new(\"build\")\n  .about(\"x\")\n  .arg(arg!(-o --open));\nCommand::new(\"git\").arg(x)", "command build, flag --open"},
	{"a.js", "quiet: {\n\talias: 'q',\n},\nother: {\n},", "flag --quiet"},
	{"a.rst", "Run it::\n\n   app --fast\n\n.. autoclass:: app.Client\n\nSee `OtherLib`_.", "flag app/--fast, symbol Client"},
	{"a.go", "package a\n\nfunc Open() {}\nfunc open() {}\nvar v = fs.BoolVar(&v, \"verbose\", false, \"\")", "symbol Open, flag --verbose"},
	{"a.go", "type C struct {\n\tCORSOrigin string `help:\"x\"`\n\tRun R `cmd:\"\" help:\"y\"`", "symbol C, flag --cors-origin, command run"},
	{"a.py", "@click.option('-n', '--name')\ndef greet():\n    os.environ['A_B']", "flag --name, symbol greet, setting A_B"},
	{"a.ts", "export class App {}\nprogram.command('serve').x(process.env.A_B)", "symbol App, setting A_B, command serve"},
	{"a.rs", "#[derive(Subcommand)]\nenum C {\n    DoIt {\n        #[arg(long = \"to\")]\n        target: u8,\n    },\n}\nenum D {\n    No,\n}", "command do-it, flag --to"},
	{"go.mod", "module example.com/app/v2", "module app"},
	{"pyproject.toml", "[tool.mypy]\nmodule = [\n[project.scripts]\napp = \"a.b:c\"", "program app"},
	{"package.json", `{"name": "@a/b", "bin": "x.js"}`, "module @a/b, program b"},
}

func TestItems(t *testing.T) {
	for _, sample := range samples {
		var got []string
		f := Read(FormatOf(sample.file), []byte(sample.text))
		for item := range f.Items {
			got = append(got, fmt.Sprint(item.Kind, " ", strings.TrimPrefix(item.Owner+"/"+item.Name, "/")))
		}
		if got := strings.Join(slices.Compact(got), ", "); got != sample.want {
			t.Errorf("%s %q:\n got %s\nwant %s", sample.file, sample.text, got, sample.want)
		}
	}
}

func TestDeclared(t *testing.T) {
	for line, want := range map[string]string{
		"func (s *Store) Open() {": "Open", "pub(crate) async fn run()": "run", "export default class App {": "App", "self.count = 0": "count",
		"MaxSize int": "MaxSize", "render(page) {": "render", "render(page)": "", "logging.basicConfig()": "", "Imported,": "", "return value": "",
	} {
		if got := declared(line); got != want {
			t.Errorf("%q declares %q, want %q", line, got, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, sample := range samples {
		f.Add(uint8(FormatOf(sample.file)), []byte(sample.text))
	}
	f.Fuzz(func(t *testing.T, format uint8, data []byte) {
		read := Read(Format(format)%(Manual+1), data)
		if decoded, ok := Decode(read.Encode()); !ok || decoded != read {
			t.Errorf("the facts do not survive encoding")
		}
		for item := range read.Items {
			if item.Line < 1 || item.Line > read.Lines+1 {
				t.Errorf("%+v is outside the file", item)
			}
		}
		if damaged, ok := Decode(string(data)); ok {
			for range damaged.Items {
				continue // must not panic
			}
		}
	})
}
