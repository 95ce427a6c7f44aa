package service

import (
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"

	"github.com/belay-dev/belay/internal/wire"
)

const label = "dev.belay.daemon"

// Without the Interactive type launchd would throttle the daemon, and every tool
// call with it.
const plist = `<?xml version="1.0" encoding="UTF-8"?>
<!-- Written by "belay service install". -->
<plist version="1.0">
<dict>
	<key>Label</key><string>%s</string>
	<key>ProgramArguments</key>
	<array>
%s	</array>
	<key>EnvironmentVariables</key>
	<dict>
%s	</dict>
	<key>KeepAlive</key><true/>
	<key>ThrottleInterval</key><integer>%d</integer>
	<key>ProcessType</key><string>Interactive</string>
	<key>StandardErrorPath</key><string>%s</string>
</dict>
</plist>
`

func launchd(places wire.Places, args, variables []string) Service {
	var array, dict strings.Builder
	for _, arg := range args {
		fmt.Fprintf(&array, "\t\t<string>%s</string>\n", html.EscapeString(arg))
	}
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		fmt.Fprintf(&dict, "\t\t<key>%s</key><string>%s</string>\n", name, html.EscapeString(value))
	}
	file, domain := filepath.Join(places.Home, "Library/LaunchAgents", label+".plist"), fmt.Sprint("gui/", os.Getuid())
	unload := [][]string{{"launchctl", "bootout", domain + "/" + label}}
	return Service{
		File: file,
		Text: fmt.Sprintf(plist, label, &array, &dict, restartDelay, html.EscapeString(places.LogFile())),
		halt: unload, forget: unload,
		start: [][]string{{"launchctl", "bootstrap", domain, file}},
	}
}
