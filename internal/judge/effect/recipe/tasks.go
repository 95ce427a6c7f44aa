package recipe

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// runDeno follows deno task.
func runDeno(sys System, dir string, args []string) {
	o := parseOptions(args, "-c --config --cwd", func(operands []string) bool { return len(operands) == 2 })
	if len(o.operands) < 2 || o.operands[0] != "task" {
		return
	}
	file := findUp(sys, dir, "deno.json", "deno.jsonc", "package.json")
	if o.has("-c", "--config") {
		file = o.dir(dir, "-c", "--config")
	}
	var config struct{ Tasks map[string]json.RawMessage }
	text, _ := read(sys, file)
	if plain, err := hujson.Standardize([]byte(text)); err == nil {
		_ = json.Unmarshal(plain, &config) // Deno runs nothing either
	}
	if config.Tasks[o.operands[1]] == nil {
		nearestManifest(sys, dir).run(o.operands[1], o.rest)
		return
	}
	if dir = o.dir(dir, "--cwd"); !o.has("--cwd") {
		dir = path.Dir(file)
	}
	done := map[string]bool{}
	var run func(name string, args []string)
	run = func(name string, args []string) {
		var task struct {
			Command      string
			Dependencies []string
		}
		if raw := config.Tasks[name]; done[name] || json.Unmarshal(raw, &task.Command) != nil && json.Unmarshal(raw, &task) != nil {
			return
		}
		done[name] = true
		for _, first := range task.Dependencies {
			run(first, nil)
		}
		sys.Run(Command{Source: task.Command + quoted(args), Dir: dir, File: file})
	}
	run(o.operands[1], o.rest)
}

// runComposer follows the scripts of a composer.json.
func runComposer(sys System, dir string, args []string) {
	o := parseOptions(args, "-d --working-dir --timeout", nil)
	words := slices.Concat(o.operands, o.rest)
	if len(words) > 0 && (words[0] == "run" || words[0] == "run-script") {
		words = words[1:]
	}
	if len(words) == 0 || o.has("-h", "--help", "-l", "--list", "--no-scripts", "--dry-run") {
		return
	}
	dir = o.dir(dir, "-d", "--working-dir")
	file := path.Join(dir, "composer.json")
	var config struct{ Scripts map[string]json.RawMessage }
	text, _ := read(sys, file)
	_ = json.Unmarshal([]byte(text), &config) // Composer runs nothing either

	done := map[string]bool{}
	var run func(name string, args []string)
	run = func(name string, args []string) {
		lines := []string{""}
		if raw := config.Scripts[name]; done[name] || json.Unmarshal(raw, &lines[0]) != nil && json.Unmarshal(raw, &lines) != nil {
			return
		}
		done[name] = true
		for _, line := range lines {
			if other := strings.Fields(strings.TrimPrefix(line, "@")); len(other) > 0 && line[0] == '@' && config.Scripts[other[0]] != nil {
				run(other[0], slices.Concat(other[1:], args))
			} else {
				sys.Run(Command{Source: strings.TrimPrefix(line, "@") + quoted(args), Dir: dir, File: file})
			}
		}
	}
	run("pre-"+words[0]+"-cmd", nil)
	run(words[0], words[1:])
	run("post-"+words[0]+"-cmd", nil)
}
