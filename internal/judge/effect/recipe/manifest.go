package recipe

import (
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
)

// A manifest is a package.json.
type manifest struct {
	Name       string
	Version    string
	Scripts    map[string]string
	Config     map[string]any
	Workspaces json.RawMessage

	sys  System
	file string
}

// readManifest returns a manifest without scripts if the file cannot be read.
func readManifest(sys System, file string) manifest {
	m := manifest{sys: sys, file: file}
	if file != "" {
		text, _ := read(sys, file)
		_ = json.Unmarshal([]byte(text), &m) // a field of the wrong type is left out, and the others still count
	}
	return m
}

// nearestManifest returns the manifest that a package manager uses in dir.
func nearestManifest(sys System, dir string) manifest {
	return readManifest(sys, findUp(sys, dir, "package.json"))
}

// run follows a script between its pre and post steps.
func (m manifest) run(name string, args []string) {
	if _, ok := m.Scripts[name]; ok {
		m.step("pre"+name, nil)
		m.step(name, args)
		m.step("post"+name, nil)
	}
}

// step follows one script, if there is one of that name.
func (m manifest) step(name string, args []string) {
	source, ok := m.Scripts[name]
	if !ok {
		return
	}
	started, _ := m.sys.Getenv("PWD")
	env := []string{"INIT_CWD=" + started, "npm_lifecycle_event=" + name, "npm_package_name=" + m.Name, "npm_package_version=" + m.Version}
	for key, value := range m.Config {
		if text, ok := value.(string); ok {
			env = append(env, "npm_package_config_"+key+"="+text)
		}
	}
	m.sys.Run(Command{Source: source + quoted(args), Dir: path.Dir(m.file), Env: env, File: m.file})
}

// setScripts follows those of npm pkg set's assignments that define a script.
func (m manifest) setScripts(assignments []string) {
	var fields map[string]any
	text, _ := read(m.sys, m.file)
	scripts := map[string]string{}
	maps.Copy(scripts, m.Scripts)
	for _, assignment := range assignments {
		if key, source, _ := strings.Cut(assignment, "="); strings.HasPrefix(key, "scripts.") {
			scripts[key[len("scripts."):]] = source
		}
	}
	if maps.Equal(scripts, m.Scripts) || json.Unmarshal([]byte(text), &fields) != nil || fields == nil {
		return
	}
	fields["scripts"] = scripts
	changed, _ := json.Marshal(fields) // it came from JSON
	m.sys.Write(m.file, string(changed))
}

// matching returns the names of the scripts that fit a pattern in which "*"
// stops at a colon, and "**" does not.
func (m manifest) matching(pattern string) []string {
	separator := "/"
	if strings.Contains(pattern, "**") {
		separator = ":"
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m.Scripts)), func(name string) bool {
		ok, _ := path.Match(strings.ReplaceAll(pattern, ":", separator), strings.ReplaceAll(name, ":", separator))
		return !ok
	})
}

// named returns the scripts that a name stands for. To pnpm, /text/ is a regular expression.
func (m manifest) named(name string) []string {
	if len(name) < 3 || name[0] != '/' || name[len(name)-1] != '/' {
		return []string{name}
	}
	pattern, err := regexp.Compile(name[1 : len(name)-1]) // one that only JavaScript reads may fit any
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m.Scripts)), func(name string) bool { return err == nil && !pattern.MatchString(name) })
}

// workspaces returns the packages of the monorepo that dir lies in, and its top.
func workspaces(sys System, dir string) (members []manifest, top string) {
	patterns, top := workspacePatterns(sys, dir)
	seen := map[string]bool{}
	for _, pattern := range patterns {
		// Two levels stand for "**", which would search every node_modules.
		for _, depth := range []string{"*", "*/*"} {
			for _, name := range sys.Glob(top, path.Join(strings.ReplaceAll(pattern, "**", depth), "package.json")) {
				if file := locate(top, name); !seen[file] && !strings.Contains(name, "node_modules/") {
					seen[file], members = true, append(members, readManifest(sys, file))
				}
			}
			if !strings.Contains(pattern, "**") {
				break
			}
		}
	}
	return members, top
}

func workspacePatterns(sys System, dir string) (patterns []string, top string) {
	for top = dir; ; top = path.Dir(top) {
		var listed struct{ Packages []string }
		if text, ok := read(sys, path.Join(top, "pnpm-workspace.yaml")); ok {
			_ = yaml.Unmarshal([]byte(text), &listed) // pnpm runs nothing either
		} else if raw := readManifest(sys, path.Join(top, "package.json")).Workspaces; json.Unmarshal(raw, &listed.Packages) != nil {
			_ = json.Unmarshal(raw, &listed) // Yarn's other form
		}
		if len(listed.Packages) > 0 || top == path.Dir(top) {
			return listed.Packages, top
		}
	}
}

// selected returns the workspaces that any of the filters picks by name or by
// directory, or else all, less those that one excludes. A lone package is its own workspace.
func selected(sys System, dir string, filters []string) []manifest {
	members, top := workspaces(sys, dir)
	if len(members) == 0 {
		members = []manifest{nearestManifest(sys, dir)}
	}
	narrows := slices.ContainsFunc(filters, func(filter string) bool { return !strings.HasPrefix(filter, "!") })
	return slices.DeleteFunc(members, func(m manifest) bool {
		picked := !narrows
		for _, filter := range filters {
			// In "!a^...", it is what a depends on that is left out.
			if rest, excludes := strings.CutPrefix(filter, "!"); excludes && !strings.Contains(rest, "^") && m.fits(rest, dir, top) {
				return true
			}
			picked = picked || m.fits(filter, dir, top)
		}
		return !picked
	})
}

func (m manifest) fits(filter, dir, top string) bool {
	filter = strings.Trim(strings.TrimSuffix(strings.TrimPrefix(filter, "..."), "..."), "^{}")
	for _, name := range []string{m.Name, path.Base(m.Name)} {
		if ok, _ := path.Match(filter, name); ok {
			return true
		}
	}
	for at := path.Dir(m.file); len(at) > len(top); at = path.Dir(at) {
		if ok, _ := path.Match(locate(dir, filter), at); ok {
			return true
		}
	}
	return false
}
