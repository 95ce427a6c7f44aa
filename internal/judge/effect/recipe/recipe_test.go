package recipe

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/belay-dev/belay/internal/testenv"
)

// A recorder is a System that notes commands and runs none. Its files are those
// given, or else the disk's.
type recorder struct {
	files    map[string]string
	commands []string
	work     int
}

const unknown = "\U00100000"

func (r *recorder) Text(file string) (string, bool) {
	if r.files != nil {
		text, ok := r.files[file]
		return text, ok
	}
	text, err := os.ReadFile(file)
	return string(text), err == nil
}

func (r *recorder) Modified(file string) (time.Time, bool) {
	_, ok := r.Text(file)
	return time.Time{}, ok
}

func (r *recorder) Glob(dir, pattern string) (names []string) {
	if r.files == nil {
		names, _ = filepath.Glob(filepath.Join(dir, pattern))
	}
	for i := range names {
		names[i] = strings.TrimPrefix(names[i], dir+"/")
	}
	return names
}

func (r *recorder) Run(c Command) string {
	if !c.Captured {
		r.commands = append(r.commands, c.Source)
	}
	r.Spend(len(c.Source) + 256)
	return unknown
}

func (*recorder) Write(string, string)             {}
func (*recorder) Getenv(string) (string, bool)     { return "", false }
func (*recorder) Unknown(string, ...string) string { return unknown }
func (*recorder) Known(text string) bool           { return !strings.Contains(text, unknown) }

func (r *recorder) Spend(n int) bool {
	r.work += n
	return r.work < 1<<16
}

// agrees compares the commands that are read with those of the program's own dry run.
func agrees(t *testing.T, program string, files map[string]string, lines ...string) {
	if _, err := exec.LookPath(program); err != nil {
		testenv.Missing(t, "needs "+program)
	}
	dir := testenv.Dir(t)
	testenv.Write(t, dir, files)
	for _, line := range lines {
		cmd := exec.Command(program, append([]string{"-n"}, strings.Fields(line)...)...)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH")}
		want, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s -n %s: %v\n%s", program, line, err, want)
		}
		var r recorder
		For(program)(&r, dir, strings.Fields(line))
		squeezed := func(text string) string {
			return strings.Join(strings.Fields(strings.ReplaceAll(text, "\\\n", "")), " ")
		}
		if got := strings.Join(r.commands, "\n"); squeezed(got) != squeezed(string(want)) {
			t.Errorf("%s %s\n got %s\nwant %s", program, line, got, want)
		}
	}
}

const sampleMakefile = `# A comment, \
  continued
include parts/*.mk
A = $(B) late
B := early
B += more
C ?= one
C ?= two
override D = fixed
FILES = src/a.c src/b.c \
	lib/c.h # a remark
HASH := a\#b
comma := ,
define two
echo first $1
@echo second $(2)
endef
ifeq "$(C)" "one"
  E = yes
else ifdef NOTHING
  E = perhaps
else
  ifneq ($(findstring w,$(C)),)
    E = nested
  endif
endif
.PHONY: all words twice
.hidden:
	echo hidden
all: left right | last ; echo $@ $< $^ $|
left right: shared
	@echo $@ $(A) $(C) $D $(E) $(LOCAL) $$HOME '$(HASH)' # for the shell

# between lines
	-echo again
left: LOCAL += left
shared last:
	echo $@ $(LOCAL) $(PART)
words:
	echo $(FILES:.c=.o) $(FILES:src/%=out/%) $(filter %.h,$(FILES)) $(filter-out %.h,$(FILES))
	echo $(dir $(FILES) x) $(notdir $(FILES)) $(basename $(FILES)) $(suffix $(FILES)) $(words $(FILES))
	echo $(word 2,$(FILES)) $(firstword $(FILES)) $(lastword $(FILES)) $(sort b a b) $(subst /,$(comma),$(FILES))
	echo $(addprefix -I,a b) $(addsuffix /x,a b) $(if $(NOTHING),a,b) $(if $(C),a) $(or ,x,y) $(and x,y) $(and ,y)
	echo $(foreach f,$(FILES),<$(f)>) $(wildcard parts/*.mk absent) $(strip  a   b ) ${C} $(abspath x/../y) $($(firstword C D))
	$(call two,a,b)
twice::
	echo one
twice::
	echo two
x.out y.out: %.out: %.in
	echo $* $(@F) $(<D)
x.in y.in:
say-%: shared
	echo $*
$(foreach n,1 2,$(eval made$n: ; echo $$@))
`

func TestAgreesWithMake(t *testing.T) {
	agrees(t, "make", map[string]string{"Makefile": sampleMakefile, "parts/a.mk": "PART = $(lastword $(MAKEFILE_LIST))\n"},
		"", "C=two D=other B=given", "words", "right left", "twice", "y.out", "say-hello", "made2 -j 2")
}

const sampleJustfile = `set positional-arguments
name := "a" + 'b\n' / "c" # a remark
choice := if name != "x" { "first" } else if name == "y" { "second" } else { "third" }
alias b := build

[private]
build mode=("de" + "bug") *rest: (prepare mode) && finish
    echo {{mode}} {{ rest }} {{name}} \
        {{choice}}

    @echo {{{{ kept }} {{ join("x", quote(mode)) }} {{ env("ABSENT", "fallback") }}

prepare $what:
	echo prepare {{what}} {{justfile_directory()}}

@finish:
  echo finish
`

func TestAgreesWithJust(t *testing.T) {
	agrees(t, "just", map[string]string{"justfile": sampleJustfile}, "", "b fast -x y", "name=x build", "prepare a finish", "--set name y build")
}

func fuzzRunner(f *testing.F, program, file string, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed, "")
		f.Add(seed, "run words a=b -- c")
	}
	f.Fuzz(func(t *testing.T, text, line string) {
		r := recorder{files: map[string]string{"/p/" + file: text}}
		For(program)(&r, "/p", strings.Fields(line))
		if size := len(strings.Join(r.commands, "")); size > 64<<20 {
			t.Errorf("%d bytes of commands came of a small allowance", size)
		}
	})
}

func FuzzMakefile(f *testing.F) {
	fuzzRunner(f, "make", "Makefile", sampleMakefile, "include Makefile Makefile\nA = $A$A\nall: all\n\t$A$(eval $(A))", "ifeq (\nelse\ndefine\nx: $(")
}

func FuzzJustfile(f *testing.F) {
	fuzzRunner(f, "just", "justfile", sampleJustfile, "import 'justfile'\nmod m 'justfile'\na := a + a\nr x=a: (r x + x)\n {{", "set\nmod\nalias a :=\n:\n@:")
}

func FuzzPackageScripts(f *testing.F) {
	fuzzRunner(f, "yarn", "package.json", `{"scripts": {"words": "a", "prewords": 1}, "workspaces": {"packages": ["**"]}}`)
}
