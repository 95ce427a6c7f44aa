package find_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/belay-dev/belay/internal/judge/effect/disk"
	"github.com/belay-dev/belay/internal/judge/effect/find"
	"github.com/belay-dev/belay/internal/testenv"
)

func tree(t testing.TB) string {
	dir := testenv.Dir(t)
	testenv.Write(t, dir, map[string]string{"a.go": "a", "B.txt": "", ".c": "c", "d/a.go": "a", "d/e/f.txt": "f", "g/h.go": ""})
	return dir
}

func expression(t *rapid.T, depth int) string {
	if depth == 0 {
		return rapid.SampledFrom([]string{
			"-name *.go", "-name d", "-iname b*", "-name [!a]*", "-path ./d*", "-path */e/*", "-type f", "-type d", "-empty", "-prune",
		}).Draw(t, "test")
	}
	form := rapid.SampledFrom([]string{"X", "! ( X )", "X Y", "X -o Y", "( X -o Y )"}).Draw(t, "form")
	return strings.NewReplacer("X", expression(t, depth-1), "Y", expression(t, depth-1)).Replace(form)
}

func TestAgreesWithFind(t *testing.T) {
	dir := tree(t)
	rapid.Check(t, func(rt *rapid.T) {
		depth := rapid.SampledFrom([]string{"", "-maxdepth 1", "-mindepth 2"}).Draw(rt, "depth")
		args := strings.Fields(". " + depth + " " + expression(rt, 2) + " -print")
		system := exec.Command("find", args...)
		system.Dir = dir
		out, err := system.Output()
		if err != nil {
			rt.Fatal(err)
		}
		q := find.Parse(args)
		got, _ := q.Files(t.Context(), new(disk.View), dir, q.Actions[0])
		want := strings.Fields(string(out))
		slices.Sort(got)
		if slices.Sort(want); !slices.Equal(got, want) {
			rt.Fatalf("find %v: got %v, want %v", args, got, want)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("-L . d ( -name a* -o ! -type d ) -mtime +1 -exec rm {} + , -fprint x ) -delete")
	dir := tree(f)
	f.Fuzz(func(t *testing.T, line string) {
		q := find.Parse(strings.Fields(line))
		if len(q.Roots) == 0 || len(q.Actions) == 0 {
			t.Fatalf("%q has no root or no action", line)
		}
		q.Roots = []string{"."}
		if _, ok := q.Files(t.Context(), new(disk.View), dir, q.Actions[0]); !ok {
			t.Errorf("%q gives up on a small tree", line)
		}
	})
}
