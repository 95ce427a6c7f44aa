package program

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/shell"
	"pgregory.net/rapid"

	"github.com/belay-dev/belay/internal/action"
)

// split makes words of a command, in which every variable is unresolved.
func split(t testing.TB, command string) []string {
	t.Helper()
	args, err := shell.Fields(command, func(name string) string {
		if name == "IFS" {
			return ""
		}
		return "¿"
	})
	if err != nil {
		t.Fatalf("%s: %v", command, err)
	}
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], "¿", Unknown)
	}
	return args
}

// summary writes a reading the way the examples do.
func summary(r Reading, targets bool) string {
	var parts []string
	for _, e := range r.Effects {
		if targets {
			parts = append(parts, fmt.Sprintf("%s<%s>", e.Op, e.Target))
		} else {
			parts = append(parts, when(e.How == Minor, "minor-")+string(e.Op))
		}
	}
	for _, f := range r.Files {
		parts = append(parts, part(string(f.Op), append([]string{f.Path, labelled("from", f.From)}, named(howNames, uint32(f.How))...)...))
	}
	for _, in := range r.Inner {
		kind := "script"
		if in.Args != nil {
			kind = "exec"
		}
		parts = append(parts, part(kind, strings.Join(in.Args, ","), in.Script, labelled("dir", in.Dir),
			labelled("env", strings.Join(in.Env, ",")), labelled(placeKeys[in.Place], in.Host), when(in.Root, "root"),
			when(in.Fed, "fed"+in.Placeholder), labelled("items", strings.Join(in.Items, ","))))
	}
	for _, c := range r.Code {
		parts = append(parts, part(c.Language, strings.ReplaceAll(c.Source, "\n", " "), labelled("file", c.File), labelled("module", c.Module), when(c.Stdin, "stdin")))
	}
	parts = append(parts, named(flowNames, uint32(r.Flow&^Secret))...)
	if len(parts) == 0 {
		return "nothing"
	}
	return strings.ReplaceAll(strings.Join(parts, " "), Unknown, "?")
}

func part(name string, words ...string) string {
	return name + "(" + strings.Join(slices.DeleteFunc(words, func(w string) bool { return w == "" }), " ") + ")"
}

func labelled(label, value string) string { return when(value != "", label+"="+value) }

func when(ok bool, word string) string {
	if ok {
		return word
	}
	return ""
}

func named(names []string, set uint32) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return set&bit(names, name) == 0 })
}

type example struct{ where, command, want string }

// examples reads the lines "COMMAND => SUMMARY". A line without a command gives
// the summary of the bare commands below it.
func examples(t testing.TB) (all []example) {
	t.Helper()
	tables, err := filepath.Glob("tables/*.table")
	if err != nil {
		t.Fatal(err)
	}
	for _, table := range tables {
		name := strings.TrimSuffix(table, ".table") + ".examples"
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		heading := ""
		for i, line := range strings.Split(string(text), "\n") {
			command, want, own := strings.Cut(line, "=> ")
			switch {
			case line == "" || line[0] == '#':
			case command == "":
				heading = want
			default:
				all = append(all, example{fmt.Sprintf("%s:%d", name, i+1), command, want + when(!own, heading)})
			}
		}
	}
	return all
}

func TestExamples(t *testing.T) {
	for _, ex := range examples(t) {
		args := split(t, ex.command)
		r, ok := Describe(args)
		if !ok {
			r, ok = Destroys(args)
		}
		got := "unknown"
		if ok {
			got = summary(r, strings.Contains(ex.want, "<"))
		}
		if got != ex.want {
			t.Errorf("%s: %s\n\tgot %s, want %s", ex.where, ex.command, got, ex.want)
		}
	}
}

func TestEveryTableCompiles(t *testing.T) {
	for name, body := range index().sources {
		if _, err := index().compile(body); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestNoProgramHasTwoTables(t *testing.T) {
	seen := map[string]bool{}
	for _, entry := range must(files.ReadDir("tables")) {
		for line := range strings.Lines(string(must(files.ReadFile("tables/" + entry.Name())))) {
			names, ok := strings.CutPrefix(line, "program ")
			for name := range strings.FieldsSeq(when(ok, names)) {
				if seen[name] {
					t.Errorf("%s: %s has a table already", entry.Name(), name)
				}
				seen[name] = true
			}
		}
	}
}

func TestAnEffectNamesItsCommandAndASaferWay(t *testing.T) {
	r, _ := Describe(split(t, "/usr/bin/kubectl -n a delete namespace $NAME"))
	want := []action.Effect{{
		Op: action.Destroy, Target: Unknown, Unresolved: true, Via: "kubectl delete",
		What: "delete the namespace and everything in it", Safer: "run it with --dry-run=server first",
	}}
	if !slices.Equal(r.Effects, want) {
		t.Errorf("got %+v, want %+v", r.Effects, want)
	}
}

func TestABadTableNamesItsFault(t *testing.T) {
	for body, want := range map[string]string{
		"=> vanish":          "no step vanish",
		"=> read($9)":        "no selector $9",
		"=> read($1:nearby)": "no filter nearby",
		"=> read($1 loudly)": "no argument loudly",
		"=> inline($1)":      "needs a language",
		"%none => run":       "no such set",
		"like %none":         "no table %none",
		"syntax odd":         "no syntax odd",
		"value -a":           "no keyword value",
	} {
		if _, err := index().compile(body); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", body, err, want)
		}
	}
}

func TestMatchAgreesWithPathMatch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern, s := rapid.StringMatching(`[ab*?]{0,6}`).Draw(t, "pattern"), rapid.StringMatching(`[ab]{0,8}`).Draw(t, "s")
		if want := must(path.Match(pattern, s)); match(pattern, s) != want {
			t.Fatalf("match(%q, %q) is not %v", pattern, s, want)
		}
	})
}

func FuzzDescribe(f *testing.F) {
	for _, ex := range examples(f) {
		f.Add(strings.Join(split(f, ex.command), "\t"))
	}
	f.Fuzz(func(t *testing.T, text string) {
		args := strings.Split(text, "\t")
		r, ok := Describe(args)
		if !ok {
			r, _ = Destroys(args)
		}
		for _, e := range r.Effects {
			if !e.Op.Valid() {
				t.Errorf("op %q", e.Op)
			}
		}
		if !slices.Equal(args, strings.Split(text, "\t")) {
			t.Error("the caller's words were changed")
		}
	})
}

func BenchmarkDescribe(b *testing.B) {
	for _, command := range []string{
		"rm -rf build", "grep -rn TODO src", "go test ./...", "npm run build", "gh pr view 4 --json title",
		"kubectl -n shop delete pod web", "curl -fsSL https://example.com", "acmectl list",
		"cp" + strings.Repeat(" -v file", 10_000),
	} {
		args := split(b, command)
		b.Run(args[0], func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				Describe(args)
			}
		})
	}
}
