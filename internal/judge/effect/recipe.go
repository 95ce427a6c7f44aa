package effect

import (
	"slices"
	"strings"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/effect/disk"
	"github.com/belay-dev/belay/internal/judge/effect/place"
	"github.com/belay-dev/belay/internal/judge/effect/program"
	"github.com/belay-dev/belay/internal/judge/effect/recipe"
)

// recipes follows the package scripts or recipes that a command runs, if it runs
// any. It returns what they print, and the effects of the command itself.
func (sh *shell) recipes(r program.Reading, args []string) (string, []action.Effect) {
	name, _, _ := strings.Cut(r.Name, " ")
	run := recipe.For(name)
	if run == nil || !sh.local() || !known(sh.dir) {
		return "", r.Effects
	}
	sys := &recipeSystem{sh: sh, name: action.Clip(strings.Join(args, " "), maxLabel)}
	before := sh.seen
	sh.bounded(func() { run(sys, sh.dir, args[1:]) })
	if !sys.ran {
		return "", r.Effects
	}
	effects := r.Effects
	// A release that was seen not to publish does not. In a Makefile, it is often a kind of build.
	if sh.seen.unseen == before.unseen {
		effects = slices.DeleteFunc(effects, func(e action.Effect) bool { return e.What == program.NamedRelease })
	}
	if sh.body != nil { // the outer command stands for this one, which is no unknown program now
		sh.blind = true
		return sys.output.String(), slices.DeleteFunc(effects, func(e action.Effect) bool { return e.Op == action.Run })
	}
	// What was read is never all that a recipe does.
	if !slices.ContainsFunc(effects, isOpaque) {
		effects = append(effects, action.Effect{Op: action.Run, Via: r.Name})
	}
	return sys.output.String(), effects
}

// A recipeSystem shows a runner the machine as the call has left it so far.
type recipeSystem struct {
	sh *shell
	// name is the command that started the runner.
	name   string
	output strings.Builder
	ran    bool
	// unpaid counts the bytes of work that do not make a step yet.
	unpaid int
}

func (s *recipeSystem) Text(file string) (string, bool) {
	if !known(file) || place.Secret(file) {
		return "", false
	}
	text, ok := s.sh.disk.Text(s.sh.resolve(file, true), maxRecipes)
	return s.sh.filled(text), ok
}

func (s *recipeSystem) Write(file, text string) { s.sh.write(file, "", text) }

func (s *recipeSystem) Modified(file string) (time.Time, bool) {
	if !known(file) {
		return time.Time{}, false
	}
	return s.sh.disk.Modified(s.sh.resolve(file, true))
}

func (s *recipeSystem) Glob(dir, pattern string) []string {
	if !known(dir+pattern) || !s.sh.spend(1) {
		return nil
	}
	names, _ := s.sh.disk.Glob(dir, pattern, false)
	return names
}

func (s *recipeSystem) Getenv(name string) (string, bool) {
	if v, ok := s.sh.spawn(nil).lookup(name); ok {
		return v.String(), v.Exported && v.IsSet() || name == "PWD"
	}
	if _, set := s.sh.call.Env.Lookup(name); set { // it holds a secret
		return s.sh.value(name).String(), true
	}
	return "", false
}

func (s *recipeSystem) Unknown(label string, choices ...string) string {
	return s.sh.add(hole{label: s.sh.labelled(label), choices: choices})
}

func (s *recipeSystem) Known(text string) bool { return known(text) }

func (s *recipeSystem) Spend(n int) bool {
	steps := (s.unpaid + n) / stepBytes
	s.unpaid = (s.unpaid + n) % stepBytes
	return s.sh.spend(steps)
}

func (s *recipeSystem) Run(c recipe.Command) string {
	sub := s.sh.spawn(slices.Concat([]string{"sh"}, c.Args))
	sub.dir, sub.also, sub.stored, sub.guessed = sub.resolve(c.Dir, true), nil, true, sub.guessed || c.Conditional
	sub.enter(sub.resolve(c.File, true), s.name)
	// Some variant does run, so none is excused as conditional. It only must not be denied.
	sub.guessed = sub.guessed || c.Variant && sub.body.authored
	for _, entry := range c.Env {
		name, value, _ := strings.Cut(entry, "=")
		sub.set(name, exported(value))
	}
	if known(sub.dir) && sub.disk.At(sub.dir).Kind != disk.Dir || !sub.spend(len(c.Env)/16) {
		return ""
	}
	output := sub.interpret(program.Code{Language: languageOf(c.Interpreter)}, c.Source, "")
	if s.ran = true; !c.Captured {
		sub.print(&s.output, output)
	}
	return output
}
