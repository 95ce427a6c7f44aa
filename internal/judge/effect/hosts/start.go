package hosts

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// A Start is a command that runs a host's program.
type Start struct {
	Args []string
	// Getenv gives the command's variables, and Inherited those of the guarded host that runs it.
	Getenv, Inherited func(name string) string
	// ReadFile returns what a file holds by then, or "".
	ReadFile func(name string) string
	// Known reports whether a text holds nothing that is worked out only when it runs.
	Known func(text string) bool
}

// A program is a host's command line.
type program struct {
	// settings is the file with Belay's hooks, in the home directory.
	settings string
	// folderVariable moves that file's folder, and homeVariable the home that it is in.
	folderVariable, homeVariable string
	// idle are the subcommands that start no agent.
	idle []string
	// options returns the option or variable of this host's own that switches hooks off, or "".
	options func(Start) string
}

var (
	claude = program{
		settings: ".claude/settings.json", folderVariable: "CLAUDE_CONFIG_DIR", options: claudeOptions,
		idle: []string{"auth", "auto-mode", "config", "doctor", "install", "logs", "mcp", "plugin", "plugins", "setup-token", "update", "upgrade"},
	}
	codex = program{
		settings: ".codex/hooks.json", folderVariable: "CODEX_HOME", options: codexOptions,
		idle: []string{"completion", "help", "login", "logout", "mcp", "update"},
	}
	gemini = program{
		settings: ".gemini/settings.json", homeVariable: "GEMINI_CLI_HOME", options: geminiOptions,
		idle: []string{"extensions", "hooks", "mcp", "skills"},
	}
	cursor = program{
		settings: ".cursor/hooks.json", options: func(Start) string { return "" },
		idle: []string{"login", "logout", "mcp", "status", "update"},
	}
	openclaw = program{
		settings: ".openclaw/openclaw.json", folderVariable: "OPENCLAW_STATE_DIR", homeVariable: "OPENCLAW_HOME", options: openclawOptions,
		idle: []string{"docs", "doctor", "health", "logs", "models", "plugins", "sessions", "skills", "status"},
	}
	programs = map[string]*program{
		"claude": &claude, "claude-code": &claude, "codex": &codex, "gemini": &gemini, "gemini-cli": &gemini,
		"cursor-agent": &cursor, "openclaw": &openclaw,
	}
)

// programNamed also takes a package as npx does, such as @openai/codex@latest.
func programNamed(command string) *program {
	name, _, _ := strings.Cut(path.Base(command), "@")
	return programs[strings.ToLower(name)]
}

// IsProgram reports whether a command is a host's.
func IsProgram(command string) bool { return programNamed(command) != nil }

// Unguarded returns the option or variable by which the host would skip Belay's hooks, or "".
func (s Start) Unguarded() string {
	p := programNamed(s.Args[0])
	if p == nil || len(s.Args) > 1 && slices.Contains(p.idle, s.Args[1]) || s.flag("--help", "-h", "--version", "-V") != "" {
		return ""
	}
	if file := p.settingsFile(s.Getenv); file != p.settingsFile(s.Inherited) && !s.hasHooks(file) {
		return s.changed(p.folderVariable, p.homeVariable, "HOME")
	}
	return cmp.Or(p.options(s), s.changed(stateVariables...))
}

func (p *program) settingsFile(getenv func(string) string) string {
	if folder := getenv(p.folderVariable); folder != "" {
		return path.Join(folder, path.Base(p.settings))
	}
	return path.Join(cmp.Or(getenv(p.homeVariable), getenv("HOME")), p.settings)
}

func (s Start) hasHooks(file string) bool {
	settings := Read(file, s.ReadFile(file))
	return settings.HasHooks() && len(settings.switches) == 0
}

// switchesOff reports whether settings that are laid over the person's may switch hooks off.
func (s Start) switchesOff(file, text string) bool {
	return !s.Known(file+text) || Read(file, text).Weaker(Settings{})
}

// changed returns the first of the variables that the command gives another value.
func (s Start) changed(names ...string) string {
	for _, name := range names {
		if name != "" && s.Getenv(name) != s.Inherited(name) {
			return name
		}
	}
	return ""
}

// words returns the arguments that may be options.
func (s Start) words() []string {
	if end := slices.Index(s.Args, "--"); end > 0 {
		return s.Args[1:end]
	}
	return s.Args[1:]
}

// flag returns the first of the flags that is given.
func (s Start) flag(names ...string) string {
	for _, word := range s.words() {
		if slices.Contains(names, word) {
			return word
		}
	}
	return ""
}

// values returns all that an option is given, in any of its spellings.
func (s Start) values(names ...string) (values []string) {
	words := s.words()
	for i, word := range words {
		for _, name := range names {
			rest, ok := strings.CutPrefix(word, name)
			switch {
			case !ok:
			case rest == "" && i+1 < len(words):
				values = append(values, words[i+1])
			case rest != "" && (rest[0] == '=' || len(name) == len("-c")):
				values = append(values, strings.TrimPrefix(rest, "="))
			}
		}
	}
	return values
}

func claudeOptions(s Start) string {
	for _, sources := range s.values("--setting-sources") {
		if !slices.Contains(strings.Split(strings.ReplaceAll(sources, " ", ""), ","), "user") {
			return "--setting-sources"
		}
	}
	for _, text := range s.values("--settings") {
		if !strings.HasPrefix(strings.TrimSpace(text), "{") && s.Known(text) {
			text = s.ReadFile(text)
		}
		if s.switchesOff("settings.json", text) {
			return "--settings"
		}
	}
	for _, name := range ClaudeVariables {
		if s.changed(name) != "" && !IsOff(s.Getenv(name)) {
			return name
		}
	}
	return s.flag("--bare", "--safe-mode", "--restricted")
}

func codexOptions(s Start) string {
	isHooks := func(feature string) bool { return feature == "hooks" || feature == "codex_hooks" }
	if slices.ContainsFunc(s.values("--disable"), isHooks) || s.flag("features") != "" && slices.ContainsFunc(s.values("disable"), isHooks) {
		return "the disabled hooks feature"
	}
	for _, setting := range s.values("-c", "--config") {
		// Codex runs only hooks that config.toml trusts, so any change under hooks may end that.
		if strings.HasPrefix(setting, "hooks") || strings.HasPrefix(setting, "features") && s.switchesOff("config.toml", setting) {
			return "--config"
		}
	}
	for _, profile := range s.values("-p", "--profile") {
		folder := cmp.Or(s.Getenv("CODEX_HOME"), s.Getenv("HOME")+"/.codex")
		if file := path.Join(folder, profile+".config.toml"); s.switchesOff(file, s.ReadFile(file)) {
			return "--profile"
		}
	}
	return s.flag("--ignore-user-config")
}

func geminiOptions(s Start) string {
	for _, name := range []string{"GEMINI_CLI_SYSTEM_SETTINGS_PATH", "GEMINI_CLI_SYSTEM_DEFAULTS_PATH"} {
		if file := s.Getenv(name); s.changed(name) != "" && s.switchesOff(file, s.ReadFile(file)) {
			return name
		}
	}
	return ""
}

func openclawOptions(s Start) string {
	if s.flag("config") != "" {
		for _, key := range s.values("set", "unset") {
			if slices.Contains([]string{"plugins", "plugins.enabled", "plugins.allow", "plugins.deny", "plugins.entries"}, key) || strings.HasPrefix(key, "plugins.entries.belay") {
				return "the change to " + key
			}
		}
		return ""
	}
	for _, profile := range append(s.values("--profile"), s.Getenv("OPENCLAW_PROFILE")) {
		usual := profile == "" || profile == "default" || profile == s.Inherited("OPENCLAW_PROFILE")
		if !usual && !s.hasHooks(s.Getenv("HOME")+"/.openclaw-"+profile+"/openclaw.json") {
			return "the profile " + profile
		}
	}
	for _, file := range append(s.values("--config"), s.Getenv("OPENCLAW_CONFIG_PATH")) {
		if file != "" && file != s.Inherited("OPENCLAW_CONFIG_PATH") && !s.hasHooks(file) {
			return "its other config file"
		}
	}
	return s.flag("--dev", "--isolated")
}
