package hook

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/belay-dev/belay/internal/process"
)

// addDirs gives the event the directories that the person added to the project
// when they started the host, which no host's events name. It calls find once
// for each conversation and host process, with that process's arguments.
func (e *event) addDirs(find func(args []string) []string) {
	if e.starter == 0 {
		return
	}
	t := e.topic("added by", strconv.Itoa(e.starter))
	note := e.memory.get(t)
	if note == "" {
		note = "\x00"
		for _, dir := range find(process.Args(e.starter)) {
			if rest, ok := strings.CutPrefix(dir, "~/"); ok {
				dir = filepath.Join(e.Env.Get("HOME"), rest)
			} else if dir != "" && !filepath.IsAbs(dir) {
				dir = filepath.Join(cmp.Or(e.Env.Get("CLAUDE_PROJECT_DIR"), e.Dir), dir)
			}
			if info, err := os.Stat(dir); err == nil && info.IsDir() {
				note += filepath.Clean(dir) + "\x00"
			}
		}
		e.memory.put(t, note)
	}
	e.addNoted(note)
}

// addNoted adds the directories in a note, which has a NUL before and after each.
func (e *event) addNoted(note string) {
	if dirs := strings.Split(note, "\x00"); len(dirs) > 2 {
		e.Added = append(e.Added, dirs[1:len(dirs)-1]...)
	}
}

// flagValues returns the values of a flag. With many set, the flag takes every
// argument up to the next flag.
func flagValues(args []string, flag string, many bool) (values []string) {
	taking := false
	for _, arg := range args {
		switch value, joined := strings.CutPrefix(arg, flag+"="); {
		case arg == "--":
			return values
		case joined:
			values, taking = append(values, value), false
		case strings.HasPrefix(arg, "-"):
			taking = arg == flag
		case taking:
			values, taking = append(values, arg), many
		}
	}
	return values
}
