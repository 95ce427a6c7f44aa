package script

import (
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
	"pgregory.net/rapid"
)

// describe writes a reading on one line, with ? for the unknown variable.
func describe(r Reading) string {
	var steps []string
	for _, s := range r.Steps {
		words := []string{string(s.Op)}
		if s.Tree {
			words = append(words, "tree")
		}
		if s.Shown {
			words = append(words, "shown")
		}
		for _, p := range []Path{s.From, s.Path} {
			if p.Temporary {
				p.Word = "TEMP"
			}
			words = append(words, p.Word)
		}
		words = slices.DeleteFunc(append(words, s.Command, s.SQL, s.Target), func(w string) bool { return w == "" })
		steps = append(steps, strings.Join(words, " "))
	}
	return strings.NewReplacer(`"${`+Unknown+`}"`, "?", `"${HOME}"`, "HOME", "\n", " / ").Replace(strings.Join(steps, "; "))
}

// read is Read for a script that is given the arguments "wipe" and "--force".
func read(language, source string) Reading {
	return Read(language, source, Start{Args: []string{"wipe", "--force"}, Getenv: func(string) (string, bool) { return "", true }})
}

type example struct{ source, want string }

var examples = map[string][]example{
	"python3.12": pythonExamples, "node": nodeExamples, "perl": perlExamples, "ruby": rubyExamples, "php": phpExamples, "awk": awkExamples,
}

func TestExamples(t *testing.T) {
	for language, rows := range examples {
		for _, row := range rows {
			for _, source := range []string{row.source, "\ufeff" + strings.ReplaceAll(row.source, "\n", "\r\n")} {
				if got := strings.ReplaceAll(describe(read(language, source)), "\r", ""); got != row.want {
					t.Errorf("%s: %q\n got %s\nwant %s", language, source, got, row.want)
					break
				}
			}
		}
	}
}

func TestUnknownLanguage(t *testing.T) {
	if Knows("cobol") || !Knows("/usr/bin/python3.11") || len(read("cobol", "system('ls')").Steps) > 0 {
		t.Error("only known languages are read")
	}
}

func TestUnresolvedIsMarked(t *testing.T) {
	steps := read("python", "os.remove('a/' + input()); os.remove('b')").Steps
	if len(steps) != 2 || !steps[0].Path.Unresolved || steps[1].Path.Unresolved {
		t.Errorf("got %+v", steps)
	}
}

func TestLimitsNeverReadAsHarmless(t *testing.T) {
	const remove = "os.remove('a')"
	for name, source := range map[string]string{
		"brackets": strings.Repeat("(", 5000) + remove + strings.Repeat(")", 5000),
		"loops":    strings.Repeat("for ", 5000) + "\n" + remove,
		"doubling": "s = 'x'\n" + strings.Repeat("s = s + s\n", 200) + remove,
		"calls":    "def f0(): pass\n" + strings.Repeat("def f(a):\n f0(); f0(); f0()\n", 100) + strings.Repeat("f(1)\n", 5000) + remove,
	} {
		got := describe(read("python", source))
		if !strings.Contains(got, "delete a") && !strings.Contains(got, "eval") {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestLongHarmlessScripts(t *testing.T) {
	for _, source := range []string{
		"s = ''\n" + strings.Repeat("s += 'one more line of the report'\n", 3000),
		`s = f"""` + strings.Repeat("<td>{cell}</td> and some text\n", 3000) + `"""`,
		"def f(a):\n" + strings.Repeat("  a = g(a, 1)\n", 200) + strings.Repeat("f(1)\n", 500),
		strings.Repeat(strings.ReplaceAll(typical, "open", "other"), 300),
	} {
		if got := describe(read("python", source)); got != "" {
			t.Errorf("%.40q: got %.80q", source, got)
		}
	}
}

// A path must reach the shell's parser as the very text that the script named.
func TestPathsStayText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`[ -~é]{1,20}`).Draw(t, "name")
		quoted := "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(name) + "'"
		steps := read("python", "os.remove("+quoted+")").Steps
		if len(steps) != 1 {
			t.Fatalf("got %+v", steps)
		}
		var got strings.Builder
		for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(steps[0].Path.Word)) {
			if err != nil {
				t.Fatal(err)
			}
			for _, part := range word.Parts {
				switch part := part.(type) {
				case *syntax.SglQuoted:
					got.WriteString(part.Value)
				case *syntax.Lit:
					got.WriteString(strings.TrimPrefix(part.Value, `\`))
				}
			}
		}
		if got.String() != name {
			t.Fatalf("%q became %s", name, steps[0].Path.Word)
		}
	})
}

func FuzzRead(f *testing.F) {
	for _, rows := range examples {
		for _, row := range rows {
			f.Add(row.source)
		}
	}
	f.Add("p.add_argument('-f', '--force', nargs='+', default=1)\na = p.parse_args()\nif a.force == 'x' or os.getenv('A', 'b') in ('c', 'd'): os.remove(a.force)")
	f.Add("p.option('-f, --no-x <a>', '', 1); c = process.argv[2] ? p.opts().x : 'a'; switch (c) { case 'a': f(); default: if (c.includes('b') && d) g() }")
	f.Fuzz(func(t *testing.T, source string) {
		for language := range examples {
			for _, s := range read(language, source).Steps {
				if !s.Op.Valid() || firstMark(s.Path.Word+s.From.Word+s.Command+s.SQL+s.Target) >= 0 {
					t.Errorf("%s: bad step %#v", language, s)
				}
			}
		}
	})
}

const typical = `import json
from collections import Counter

# Count the words in each record, and show the commonest.
def summarise(records, limit=10):
    """Return the commonest words in the records, with their counts."""
    counts = Counter()
    for record in records:
        if record.get("status") == "published":
            counts.update(record["title"].lower().split())
    return counts.most_common(limit)

with open("records.json") as f:
    records = json.load(f)
print("=== Testing the summary of the records ===")
for word, count in summarise(records):
    print(f"{word} appears {count} times")
`

func BenchmarkRead4KB(b *testing.B) {
	source := strings.Repeat(typical, 4096/len(typical)+1)
	b.SetBytes(int64(len(source)))
	b.ReportAllocs()
	for b.Loop() {
		read("python", source)
	}
}
