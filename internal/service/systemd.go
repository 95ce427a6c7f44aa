package service

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

const unitName = "belay.service"

const unit = `# Written by "belay service install".
[Unit]
Description=Belay, which stands between AI agents and their tools

[Service]
ExecStart=%s
Environment=%s
Restart=always
RestartSec=%d

[Install]
WantedBy=default.target
`

func systemd(env action.Env, args, variables []string) (Service, error) {
	if strings.ContainsAny(args[0], `"'\`) {
		return Service{}, fmt.Errorf("systemd does not run a program with a quote or backslash in its path, as in %s", args[0])
	}
	config := env.Get("XDG_CONFIG_HOME")
	if !filepath.IsAbs(config) {
		config = filepath.Join(env.Get("HOME"), ".config")
	}
	systemctl := func(args ...string) []string { return append([]string{"systemctl", "--user"}, args...) }
	return Service{
		File:   filepath.Join(config, "systemd/user", unitName),
		Text:   fmt.Sprintf(unit, words(args), words(variables), restartDelay),
		start:  [][]string{systemctl("daemon-reload"), systemctl("enable", unitName), systemctl("restart", unitName)},
		forget: [][]string{systemctl("disable", "--now", unitName)},
	}, nil
}

// words quotes each word. A dollar sign is plain in a program's path and in a
// variable's value, which are all that can hold one here.
func words(list []string) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, `%`, `%%`)
	var quoted []string
	for _, word := range list {
		quoted = append(quoted, `"`+escape.Replace(word)+`"`)
	}
	return strings.Join(quoted, " ")
}
