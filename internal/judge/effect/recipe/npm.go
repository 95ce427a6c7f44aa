package recipe

import (
	"path"
	"slices"
	"strings"
)

const packageManagerValues = `--prefix -C --dir --cwd --workspace -F --filter --registry --loglevel --tag --access --otp
	--reporter --workspace-concurrency --script-shell --include --exclude --from --jobs --omit --cache`

// ownCommands are those of pnpm, Yarn and Bun that a script's name does not override.
var ownCommands = strings.Fields(`add audit bin cache config create dedupe dlx exec help import info init licenses link list login
	logout ls outdated patch prune publish rebuild remove rm store uninstall unlink up update upgrade why x`)

// runPackageManager follows npm, pnpm, Yarn or Bun.
func runPackageManager(sys System, dir, program string, args []string) {
	// npm takes flags anywhere before "--"; the others hand on all after the script's name.
	isNPM := program == "npm" || program == "cnpm"
	o := parseOptions(args, packageManagerValues+" -w", nil)
	if !isNPM {
		o = parseOptions(args, packageManagerValues, namesScript)
	}
	if o.has("-h", "--help", "-v", "--version", "-g", "--global") {
		return
	}
	dir = o.dir(dir, "--prefix", "-C", "--dir", "--cwd")
	words, packages := choosePackages(sys, dir, isNPM, o)
	if len(words) == 0 && strings.HasPrefix(program, "yarn") {
		words = []string{"install"}
	}
	if len(words) == 0 {
		return
	}
	rest := slices.Concat(words[1:], o.rest)
	if words[0] == "pkg" && firstOf(rest) == "set" {
		for _, m := range packages() {
			m.setScripts(rest[1:])
		}
		return
	}
	if program == "bun" && (words[0] == "create" || words[0] == "c") {
		createFromTemplate(sys, dir, parseOptions(rest, "", nil).operands)
		return
	}
	hooks := !o.has("--ignore-scripts") && (isNPM || !slices.Contains(rest, "--ignore-scripts"))
	if steps, ok := lifecycle(words[0], rest); ok {
		if hooks && len(steps) > 0 {
			for _, m := range packages() {
				for _, step := range steps {
					m.step(step, nil)
				}
			}
		}
		return
	}
	name, rest := scriptName(program, isNPM, words[0], rest)
	if name == "" {
		return
	}
	for _, m := range packages() {
		for _, name := range m.named(name) {
			if hooks {
				m.run(name, rest)
			} else {
				m.step(name, rest)
			}
		}
	}
}

// createFromTemplate follows bun create, which deletes its destination only if the template is a local one.
func createFromTemplate(sys System, dir string, operands []string) {
	if len(operands) == 0 {
		return
	}
	home, _ := sys.Getenv("HOME")
	own, _ := sys.Getenv("BUN_CREATE_DIR")
	for _, templates := range []string{path.Join(dir, ".bun-create"), path.Join(home, ".bun-create"), own} {
		if template := findIn(sys, templates, operands[0]); templates != "" && template != "" {
			sys.Run(Command{Source: "rm -rf --" + quoted(operands[min(1, len(operands)-1):][:1]), Dir: dir, File: template})
			return
		}
	}
}

// namesScript reports whether the last operand is the script or the command.
func namesScript(operands []string) bool {
	n := len(operands)
	return !slices.Contains([]string{"run", "run-script", "workspace", "workspaces", "foreach", "recursive"}, operands[n-1]) &&
		(n != 2 || operands[0] != "workspace")
}

// choosePackages returns the operands from the command on, and a way to read the
// packages that it is run in.
func choosePackages(sys System, dir string, isNPM bool, o options) ([]string, func() []manifest) {
	words, filters := o.operands, o.values("--workspace", "-F", "--filter")
	all := o.has("--workspaces", "-ws", "--ws", "-r", "--recursive")
	switch {
	case isNPM:
		filters = append(filters, o.values("-w")...)
	case len(words) > 1 && words[0] == "workspace":
		filters, words = words[1:2], words[2:]
	case len(words) > 1 && words[1] == "foreach":
		all, filters, words = true, o.values("--include", "--from"), words[2:]
	case len(words) > 0 && (words[0] == "workspaces" || words[0] == "recursive"):
		all, words = true, words[1:]
	case o.has("-w", "--workspace-root"):
		_, dir = workspacePatterns(sys, dir)
	}
	return words, func() []manifest {
		if all || len(filters) > 0 {
			return selected(sys, dir, filters)
		}
		return []manifest{nearestManifest(sys, dir)}
	}
}

// lifecycle returns the scripts that one of the manager's own commands runs.
func lifecycle(command string, args []string) (steps []string, ok bool) {
	named := slices.ContainsFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	switch command {
	case "install", "i", "ci", "clean-install", "rebuild", "rb":
		if !named {
			steps = []string{"preinstall", "install", "postinstall", "preprepare", "prepare", "postprepare"}
		}
	case "it", "install-test", "cit", "sit", "install-ci-test", "clean-install-test":
		steps, _ = lifecycle("install", args)
		steps = append(steps, "pretest", "test", "posttest")
	case "version":
		if len(args) > 0 {
			steps = []string{"preversion", "version", "postversion"}
		}
	case "pack":
		steps = []string{"prepack", "prepare", "postpack"}
	default:
		return nil, false
	}
	return steps, true
}

// scriptName returns the script that a command stands for, or "", and its arguments.
func scriptName(program string, isNPM bool, command string, args []string) (string, []string) {
	switch {
	case slices.Contains([]string{"run", "run-script", "rum", "urn"}, command):
		if len(args) == 0 {
			return "", nil
		}
		command, args = args[0], args[1:]
	case program == "bun" && (command == "test" || command == "build"):
		return "", nil
	case command == "t" || command == "tst":
		command = "test"
	case isNPM && !slices.Contains([]string{"test", "start", "stop", "restart"}, command), slices.Contains(ownCommands, command):
		return "", nil
	}
	if !isNPM && len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	return command, args
}

// runInWorkspaces follows Turborepo and Lerna, which run scripts in each package.
func runInWorkspaces(sys System, dir string, args []string) {
	o := parseOptions(args, "-F --filter --scope --ignore --cwd --concurrency --cache-dir", nil)
	if len(o.operands) == 0 || o.has("--dry", "--dry-run", "-h", "--help") {
		return
	}
	for _, m := range selected(sys, o.dir(dir, "--cwd"), o.values("-F", "--filter", "--scope")) {
		for _, name := range o.operands {
			m.run(name, o.rest)
		}
	}
}

// runMatching follows npm-run-all, whose operands are patterns with arguments.
func runMatching(sys System, dir string, args []string) {
	m := nearestManifest(sys, dir)
	for _, operand := range parseOptions(args, "--max-parallel --npm-path", nil).operands {
		if words := strings.Fields(operand); len(words) > 0 {
			for _, name := range m.matching(words[0]) {
				m.run(name, slices.DeleteFunc(slices.Clone(words[1:]), func(word string) bool { return word == "--" }))
			}
		}
	}
}

// runShorthands follows concurrently's operands of the form npm:NAME.
func runShorthands(sys System, dir string, args []string) {
	for _, arg := range args {
		manager, pattern, ok := strings.Cut(arg, ":")
		if ok && slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, manager) {
			runMatching(sys, dir, []string{strings.ReplaceAll(pattern, "*", "**")})
		}
	}
}

// runNode follows node --run, which leaves out the pre and post steps.
func runNode(sys System, dir string, args []string) {
	o := parseOptions(args, "--run", func([]string) bool { return true })
	for _, name := range o.values("--run") {
		nearestManifest(sys, dir).step(name, o.rest)
	}
}
