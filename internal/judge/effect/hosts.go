package effect

import (
	"slices"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/effect/hosts"
	"github.com/belay-dev/belay/internal/judge/effect/place"
)

// guardHostStart notes a command that runs an agent's host without Belay's hooks.
func guardHostStart(sh *shell, args []string) {
	if !hosts.IsProgram(args[0]) || !sh.local() {
		return
	}
	cause := hosts.Start{
		Args: args, Inherited: sh.call.Env.Get,
		Getenv: func(name string) string { return environmentValue(sh, name) },
		Known:  known,
		ReadFile: func(name string) string {
			text, _ := sh.disk.Text(sh.resolve(name, true), maxSettings)
			return sh.filled(text)
		},
	}.Unguarded()
	// It is a guess, and so asks: the person may want this, and the host may have hooks from elsewhere.
	if cause != "" {
		sh.emit(action.Effect{Op: action.Tamper, Guessed: true, What: "run an agent without Belay's hooks, because of " + cause})
	}
}

// environmentValue returns what a program started now would find in a variable.
func environmentValue(sh *shell, name string) string {
	if v, ok := sh.lookup(name); ok {
		return v.String()
	}
	return ""
}

// isSettings reports whether a file is a host's settings, by its name or through a link.
func isSettings(sh *shell, file string) bool {
	if place.SettingsName(file) {
		return true
	}
	return place.SettingsFormat(file) && slices.ContainsFunc(sh.places.HostSettings(sh.call.Env.Get), func(link string) bool { return place.Linked(link) == file })
}
