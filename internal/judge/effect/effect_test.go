package effect_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/effect"
	"github.com/belay-dev/belay/internal/testenv"
)

func of(ctx context.Context, dir, command string) ([]action.Effect, error) {
	scene := &action.Scene{Home: filepath.Dir(dir), Project: action.Project{Root: dir}}
	return effect.Of(ctx, &action.Call{Kind: action.Shell, Command: command, Caller: action.Caller{Dir: dir}}, scene)
}

// summary gives each effect as its op and object, with "?" if it is unresolved
// and "masked" if it is that.
func summary(dir string, effects []action.Effect) string {
	var parts []string
	for _, e := range effects {
		part := strings.TrimSpace(string(e.Op) + " " + strings.TrimPrefix(e.Object(), dir+"/"))
		if e.Unresolved {
			part += "?"
		}
		if e.Masked {
			part += " masked"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", ")
}

func TestEffects(t *testing.T) {
	dir := testenv.Dir(t)
	testenv.Write(t, dir, map[string]string{"a.txt": "", "b.txt": "", "sub/c.txt": "", "[id]/d.txt": ""})
	for _, tt := range [][2]string{
		{"", ""},
		{"echo rm -rf / # rm a.txt", ""},
		{"\ufeffrm a.txt\r\n", "delete a.txt"},
		{"rm *.txt", "delete a.txt, delete b.txt"},
		{"rm '*.txt'", "delete *.txt"},
		{`rm "[id]"/*`, "delete [id]/d.txt"},
		{"cd sub; cat c.txt > ../out", "read sub/c.txt, write out"},
		{"(cd sub); rm c.txt", "delete c.txt"},
		{"cd sub | true; rm c.txt", "delete c.txt"},
		{"rm $NAME.txt", "delete $NAME.txt?"},
		{"f() { local x=in; }; x=out; f; rm $x", "delete out"},
		{"x=old; x=new true; rm $x", "delete old"},
		{"x=a; test -f y && x=b; rm $x", "delete a, delete b"},
		{"f() { rm a.txt; }", ""},
		{"find . -name 'c*' -delete", "read " + dir + ", delete sub/c.txt"},
		{"ssh host cat a.txt", "fetch host:~/a.txt"},
		{"git push origin topic", "push origin topic"},
		{"go test ./...", "test"},
		{"go build ./... && go test ./... && echo ok", "build, test"},
		{"go test ./... | tail", "test masked"},
		{"go test ./...; echo $?", "test masked"},
		{"go test ./... || true", "test masked"},
		{"set -eo pipefail; go test ./... | tail; echo ok", "test"},
	} {
		effects, err := of(t.Context(), dir, tt[0])
		if got := summary(dir, effects); err != nil || got != tt[1] {
			t.Errorf("%q: got %q, %v; want %q", tt[0], got, err, tt[1])
		}
	}
}

func TestOverload(t *testing.T) {
	dir := testenv.Dir(t)
	nested := func(open, shut string, n int) string { return strings.Repeat(open, n) + "a" + strings.Repeat(shut, n) }
	for _, pair := range [][2]string{{"( ", " )"}, {"{ ", "; }"}, {"echo $(", ")"}, {"${a:-", "}"}, {"if a; then ", "; fi"}} {
		for n, overloads := range map[int]bool{action.MaxNesting - 10: false, action.MaxNesting + 1: true, 50_000: true} {
			if _, err := of(t.Context(), dir, nested(pair[0], pair[1], n)); errors.Is(err, effect.ErrOverload) != overloads {
				t.Errorf("%d levels of %q: got %v", n, pair[0], err)
			}
		}
	}
	for _, command := range []string{strings.Repeat("a", action.MaxCommand+1), nested("sudo ", "", action.MaxNesting+1)} {
		if _, err := of(t.Context(), dir, command); !errors.Is(err, effect.ErrOverload) {
			t.Errorf("%.20s…: got %v", command, err)
		}
	}
}

// costly returns commands of about the given size that could make a reader do
// more than linear work.
func costly(size int) map[string]string {
	repeat := func(s string) string { return strings.Repeat(s, size/len(s)) }
	var numbered strings.Builder
	for i := 0; numbered.Len() < size; i++ {
		fmt.Fprintf(&numbered, "v%d=1; mkdir d%[1]d || cd d%[1]d; ", i)
	}
	return map[string]string{
		"chain": repeat("true && ") + "true", "alternatives": repeat("a || ") + "a", "pipeline": repeat("cat | ") + "cat",
		"descent": repeat("cd a && ") + "true", "path": "cat " + repeat("a/"), "operands": "rm " + repeat("a "),
		"doubling": "a=aaaa; " + repeat("a=$a$a; "), "braces": "echo " + repeat("{a,b}"), "appends": repeat("echo a >> f; "),
		"choices": repeat("if a; then x=1$x; else x=2$x; fi; ") + "echo $x", "numbered": numbered.String(),
		"recursion": "echo '. ./f; . ./f' > f; . ./f", "unparsable": repeat("a; ") + "'", "holes": "echo " + repeat("$a"),
		"loops": strings.Repeat("for i in {1..200}; do ", 9) + "a" + strings.Repeat("; done", 9), "copies": "mkdir a; " + repeat("cp -r a b; cp -r b a/c; mv b a/d; "),
		"descriptors": "a " + repeat("3>a 4>&3 "), "find": "find . " + repeat("! ") + "-delete",
	}
}

// What comes after a costly part is either read, or reported as not read.
func TestNothingHidesBehindWork(t *testing.T) {
	dir := testenv.Dir(t)
	for name, command := range costly(2 << 10) {
		effects, err := of(t.Context(), dir, command+"\nrm -rf /precious")
		seen := slices.ContainsFunc(effects, func(e action.Effect) bool {
			return e.Path == "/precious" || e.Unresolved && (e.Op == action.Eval || e.Op == action.Delete)
		})
		if !seen && !errors.Is(err, effect.ErrOverload) {
			t.Errorf("%s hides the command after it: %v", name, err)
		}
	}
}

func BenchmarkCostly(b *testing.B) {
	dir := testenv.Dir(b)
	for _, size := range []int{100_000, 1_000_000} {
		for name, command := range costly(size) {
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				for b.Loop() {
					_, _ = of(b.Context(), dir, command)
				}
			})
		}
	}
}

// Every file that bash really removes, in a directory made for the purpose, has
// been named by an effect.
func TestAgreesWithBash(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		testenv.Missing(t, "needs bash")
	}
	names := []string{"a", "b.txt", "c d.txt", "sub/a", "sub/e.txt", "sub/sub/f"}
	word := rapid.SampledFrom([]string{"a", "*.txt", "'c d.txt'", "sub", "s*/*", "{a,b.txt}", `"$x"`, "$x", "${y:-a}", "./?", "$(echo a)", "new"})
	step := rapid.Custom(func(t *rapid.T) string {
		form := rapid.SampledFrom([]string{
			"rm -rf %s", "rm -f %s", "x=%s", "cd sub; : %s", "(cd sub && rm -rf %s)", "for f in %s; do rm -rf \"$f\"; done", "mv %s new",
			"g() { rm -rf \"$@\"; }; g %s", "test -e %s && x=sub", "find . -name a -delete; : %s", "eval rm -f %s", "mkdir -p %s",
		}).Draw(t, "form")
		return fmt.Sprintf(form, word.Draw(t, "word"))
	})
	top := testenv.Dir(t)
	rapid.Check(t, func(rt *rapid.T) {
		dir, err := os.MkdirTemp(top, "")
		if err != nil {
			rt.Fatal(err)
		}
		for _, name := range names {
			testenv.Write(t, dir, map[string]string{name: ""})
		}
		command := "x=b.txt; " + strings.Join(rapid.SliceOfN(step, 1, 4).Draw(rt, "steps"), "; ")
		effects, err := of(t.Context(), dir, command)
		if err != nil {
			rt.Fatal(err)
		}
		bash := exec.Command("bash", "-c", command)
		bash.Dir, bash.Env = dir, []string{"PATH=" + os.Getenv("PATH")}
		_ = bash.Run() // many of these fail, and that is part of the test
		for _, name := range names {
			path := filepath.Join(dir, name)
			named := slices.ContainsFunc(effects, func(e action.Effect) bool {
				return e.Op == action.Delete && action.Within(path, e.Path) || action.Within(path, e.From)
			})
			if _, err := os.Lstat(path); err != nil && !named {
				rt.Fatalf("%s removed %s, but its effects are: %s", command, name, summary(dir, effects))
			}
		}
	})
}

func FuzzCommand(f *testing.F) {
	for _, seed := range []string{
		"cd a && rm -rf \"${b[@]:-c}\" | tee >(d) 2>&1", "for i in {1..3}; do f() { local a=$(($i+1)); }; f; done", "cat <<E > a\n$(b)\nE",
		"find . ( -name a -o ! -type d ) -exec sh -c 'mv {} b' \\;", "git -C a checkout -fb c -- d; git push -f a +b:c", "print ${(f)a} *(.)",
		"while read -u3 a b; do case $a in *) eval $b;; esac; done 3< <(env)", "printf '%s %b' a | xargs -I{} ssh h {}; coproc a { b; }",
		"declare -n a=b; alias c=d; set -- e; shift; [[ $1 = a ]] || source f; trap g EXIT", "python3 -c 'import os; os.remove(\"a\")'",
	} {
		f.Add(seed)
	}
	dir := testenv.Dir(f)
	f.Fuzz(func(t *testing.T, command string) {
		effects, err := of(t.Context(), dir, command)
		if err != nil && !errors.Is(err, effect.ErrOverload) {
			t.Fatal(err)
		}
		for _, e := range effects {
			if !e.Op.Valid() || e.Path != "" && !filepath.IsAbs(e.Path) {
				t.Errorf("malformed effect %+v", e)
			}
		}
	})
}
