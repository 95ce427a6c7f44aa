package debt

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// check runs a property a few times, as each run starts git.
func check(t *testing.T, property func(*rapid.T)) {
	for name, value := range map[string]string{"rapid.checks": "15", "rapid.seed": "1", "rapid.shrinktime": "1s", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

func TestRemovingRaisesAndFixingLowers(t *testing.T) {
	r := newRepo(t, tool())
	check(t, func(t *rapid.T) {
		project, debt := tool(), 0.0
		lost := rapid.SliceOfNDistinct(rapid.SampledFrom(features), 1, 3, func(f feature) string { return f.id }).Draw(t, "lost")
		step := func(what string, sign float64) {
			r.write(project)
			was := debt
			if debt = r.measure().Debt; (debt-was)*sign <= 0 {
				t.Fatalf("%s takes the debt from %v to %v", what, was, debt)
			}
		}
		for _, f := range lost {
			project = f.removedFrom(project)
			step("removing "+f.code, +1)
		}
		for _, f := range lost {
			for _, doc := range []string{"README.md", "docs/guide.md"} {
				project[doc] = strings.Replace(project[doc], f.doc, "", 1)
			}
			step("dropping "+f.doc, -1)
		}
	})
}

func TestPaddingDoesNotPay(t *testing.T) {
	project := tool()
	project["more.go"] = "package main\n\nvar a = flag.Int(\"retry-count\", 0, \"\")\nvar b = flag.Int(\"quiet\", 0, \"\")\nvar c = os.Getenv(\"TOOL_DEBUG\")\nvar d = Command{\n\tUse: \"prune\",\n}\n"
	project["snake/__init__.py"] += "def coil_up():\n    pass\n"
	r := drifted(t, project)
	want := r.measure()
	keywords := []string{"store", "sync", "output", "skin", "main", "flag", "count", "debug", "render"}
	for _, f := range want.Findings {
		keywords = append(keywords, f.Name)
	}
	check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.SampledFrom(keywords), 1, 60).Draw(t, "words")
		form := rapid.SampledFrom([]string{"%s ", "%s, ", "`%s` ", "%s\n", "- %s\n", "- `%s`\n", "## %s\n", "| %s |\n", "%s\n\n"}).Draw(t, "form")
		var padding string
		for _, word := range words {
			padding += fmt.Sprintf(form, word)
		}
		if rapid.Bool().Draw(t, "fenced") {
			padding = fenced("", padding)
		}
		docs := files{"README.md": project["README.md"], "docs/guide.md": project["docs/guide.md"], "docs/keywords.md": ""}
		docs[rapid.SampledFrom([]string{"README.md", "docs/guide.md", "docs/keywords.md"}).Draw(t, "doc")] += "\n" + padding
		r.commit(docs)
		if got := r.measure(); got.Debt < want.Debt {
			_, removed := Compare(want, got)
			t.Fatalf("%q pays off %v", padding, ids(removed))
		}
	})
}
