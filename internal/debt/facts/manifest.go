package facts

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
)

// target offers the targets of a rule of make or just.
func (s *source) target(line string, top bool) {
	if names, rest, ok := strings.Cut(line, ":"); ok && top && line[0] != '#' && !strings.HasPrefix(rest, "=") {
		for name := range strings.FieldsSeq(names) {
			s.add(Item{Kind: Script, Name: strings.TrimPrefix(name, "@"), Owner: "make"})
		}
	}
}

// manifest offers the modules and programs that a line of a manifest names.
func (s *source) manifest(line string) {
	if module, ok := strings.CutPrefix(line, "module "); ok && !strings.Contains(line, "=") {
		s.add(Item{Kind: Module, Name: goModuleName(module)})
		return
	}
	if line[0] == '[' {
		s.section = strings.Trim(line, "[]")
		return
	}
	key, value, _ := strings.Cut(line, "=")
	key, value = strings.Trim(key, `"' `), strings.Trim(value, `"', `)
	switch {
	case !isName(key):
	case key == "name" && s.section == "bin":
		s.add(Item{Kind: Program, Name: value})
	case key == "name" && slices.Contains([]string{"", "package", "project", "metadata", "tool.poetry", "lib"}, s.section) && isName(value):
		s.add(Item{Kind: Module, Name: value})
	case isEntryPoint(value) && (s.section == "" || containsAny(s.section, "scripts", "entry_points")):
		s.add(Item{Kind: Program, Name: key})
	}
}

func goModuleName(module string) string {
	dir, name := path.Split(strings.TrimSpace(module))
	if len(name) > 1 && name[0] == 'v' && isDigit(name[1]) {
		name = path.Base(dir)
	}
	return strings.TrimSuffix(name, ".go")
}

// isEntryPoint reports whether s is like package.module:function.
func isEntryPoint(s string) bool {
	module, function, _ := strings.Cut(s, ":")
	return isName(strings.ReplaceAll(module, ".", "")) && isName(strings.ReplaceAll(function, ".", ""))
}

// readPackage offers the name, programs and scripts of a package.json.
func readPackage(r *reader, text string) {
	var p struct {
		Name    string
		Bin     any
		Scripts map[string]any
	}
	if json.Unmarshal([]byte(text), &p) != nil {
		return // a template, perhaps; its words still count
	}
	r.line = 1
	if Hash(p.Name) != seed {
		r.add(Item{Kind: Module, Name: p.Name})
	}
	switch bin := p.Bin.(type) {
	case string:
		r.add(Item{Kind: Program, Name: path.Base(p.Name)})
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(bin)) {
			r.add(Item{Kind: Program, Name: name})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Scripts)) {
		r.add(Item{Kind: Script, Name: name, Owner: "npm"})
	}
}
