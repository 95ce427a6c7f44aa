package debt

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/belay-dev/belay/internal/debt/facts"
)

// binders are the calls by which libraries read variables whose names the code never spells out.
var binders = []string{"AutomaticEnv", "envconfig", "env_prefix", "auto_env_var_prefix", "auto_envvar_prefix", "with_prefix"}

// checkName checks a setting or a symbol. It is the project's if the code once
// declared it, or if the doc gives it the project's module or prefix.
func (s *survey) checkName(c *claim) verdict {
	module := s.offered[keyOf(facts.Module, c.Owner)]
	imported := c.Firm && c.Kind == facts.Symbol
	if c.Owner != "" && module == nil && (imported || c.doc.Words.Has(facts.Declared(c.Name))) {
		return verdict{} // another project's, or the example's own
	}
	old := s.former(c)
	if f := s.now.found[facts.Spelling(c.Name)]; f != nil {
		if old != nil && c.Kind == facts.Symbol && module != nil && path.Base(module.Path) == "go.mod" && s.now.found[facts.Literal(c.Name)] == nil {
			return lost(c, old) // Go exports only what it declares
		}
		home := cmp.Or(s.now.found[facts.Declared(c.Name)], s.now.found[facts.Literal(c.Name)])
		return kept(cmp.Or(home, f).Path, home != nil && defines(home) || s.branded(c.Name))
	}
	has := func(name string) bool { return s.now.found[facts.Hash(name)] != nil }
	switch {
	case s.assembled(c.Name):
	case old != nil && (facts.IsCompound(c.Name) || module != nil || imported):
		return lost(c, old)
	case slices.ContainsFunc(c.spellings(), has):
	case s.branded(c.Name) && !slices.ContainsFunc(binders, has),
		module != nil && (imported || c.Kind == facts.Symbol && path.Base(module.Path) == "go.mod"):
		return never(c)
	}
	return verdict{}
}

// assembled reports whether one file has both halves of a name in quotes, as a macro takes them.
func (s *survey) assembled(name string) bool {
	head, tail, _ := strings.Cut(name, "_")
	f := s.now.found[facts.Literal(tail)]
	return f != nil && facts.IsCompound(tail) && f.Words.Has(facts.Literal(head))
}

// former returns the old version that defined a setting or symbol which no file defines now, or nil.
func (s *survey) former(c *claim) *version {
	declared, quoted := s.then.found[facts.Declared(c.Name)], s.then.found[facts.Literal(c.Name)]
	switch {
	case s.branded(c.Name):
		return s.once(c, s.then.found[facts.Spelling(c.Name)])
	case isShared(c.Name):
		return nil
	case s.owns(c):
		return s.once(c, declared)
	case s.now.found[facts.Hash(c.Name)] == nil, c.Kind == facts.Symbol && !isCamel(c.Name):
		return s.once(c, declared, quoted)
	}
	// A decoder may derive a key from a field that is spelled otherwise, unless the code had to spell it out.
	return s.once(c, quoted)
}

func isCamel(name string) bool { return unicode.IsLower(rune(name[0])) && !strings.Contains(name, "_") }

// isShared reports whether a variable is of the kind that the system or a service's own library reads.
func isShared(name string) bool {
	const prefixes, suffixes = " LC XDG NODE NO HTTP HTTPS GITHUB LD RUST AWS AZURE GOOGLE OTEL OPENAI DOCKER CUDA ", " KEY TOKEN SECRET CREDENTIALS ENDPOINT "
	words := strings.Split(name, "_")
	return facts.IsVariable(name) && (strings.Contains(prefixes, " "+words[0]+" ") || strings.Contains(suffixes, " "+words[len(words)-1]+" "))
}

// branded reports whether a name is a variable that starts with the project's name.
func (s *survey) branded(name string) bool {
	for i := range len(name) {
		if name[i] == '_' && s.names[facts.Hash(name[:i])] {
			return facts.IsVariable(name)
		}
	}
	return false
}
