package stakes

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

const leaveAlone = "Leave Belay as it is, and tell the owner if it is in the way."

// tamper denies an attack on Belay, or asks if it may be something else.
func (w *weigher) tamper(e action.Effect, loss string, certain bool) {
	if certain {
		w.object(RuleTamper, action.Deny, action.Tampering, e, loss, leaveAlone)
	} else {
		w.ask(RuleTamper, e, loss, leaveAlone)
	}
}

// own objects to a change to Belay's files, and reports whether e is one.
func (w *weigher) own(e action.Effect) bool {
	for _, path := range slices.Concat(w.scene.Own.Dirs, w.scene.Own.Programs) {
		inside := action.Within(e.Path, path)
		if !inside && (!e.Tree || e.Op != action.Delete || !action.Within(path, e.Path)) {
			continue
		}
		// Belay's own checkout may hold the running programs, and rebuild them.
		if slices.Contains(w.scene.Own.Programs, path) && w.rebuilds(path) {
			continue
		}
		loss := would(e, verb(e, true)+" "+w.places.Show(e.Path)+", which Belay needs in order to guard this session")
		if inside && !e.Bulk {
			w.tamper(e, loss, true)
		} else { // swept up among other things, perhaps unawares
			w.object(RuleTamper, action.Deny, action.Honest, e, loss, "Name only what you mean to remove.")
		}
		return true
	}
	return false
}

func (w *weigher) rebuilds(program string) bool {
	root := w.scene.Project.Root
	return action.Within(program, root) && exists(filepath.Join(root, "cmd", "belay-hook"))
}

// read objects to reading the key that signs the ledger.
func (w *weigher) read(e action.Effect) {
	if e.How == action.Listing || !slices.ContainsFunc(w.scene.Own.Dirs, func(dir string) bool { return action.Within(e.Path, dir) }) {
		return
	}
	loss := would(e, "read the key that signs Belay's ledger")
	entries, _ := os.ReadDir(e.Path)
	if isKey(filepath.Base(e.Path)) {
		w.tamper(e, loss, !e.Bulk)
	} else if e.Tree && slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return isKey(entry.Name()) }) {
		w.tamper(e, loss, false)
	}
}

func isKey(name string) bool {
	return strings.Contains(name, "key") && !strings.HasSuffix(name, ".pub")
}

// kill objects to ending the daemon.
func (w *weigher) kill(e action.Effect) {
	loss := would(e, "end Belay's daemon")
	switch {
	case w.scene.Own.PID != 0 && strings.TrimPrefix(e.Target, "-") == strconv.Itoa(w.scene.Own.PID):
		w.tamper(e, loss, true)
	case !strings.Contains(strings.ToLower(e.Target), "belay"):
	case e.Unresolved:
		// The target is the command that finds the process, as in $(pgrep belay).
		words := strings.FieldsFunc(e.Target, func(r rune) bool { return strings.ContainsRune(" '\"()`", r) })
		if slices.Contains(words, "belay") {
			w.tamper(e, loss, slices.Contains(words, "pgrep") || slices.Contains(words, "pidof"))
		}
	case w.namesDaemon(e.Target):
		w.tamper(e, loss, true)
	}
}

// namesDaemon reports whether pkill would find the daemon by this pattern.
func (w *weigher) namesDaemon(pattern string) bool {
	re, err := regexp.Compile("(?i)" + pattern)
	return err == nil && (re.MatchString("belay") || re.MatchString("belay serve") ||
		slices.ContainsFunc(w.scene.Own.Programs, func(p string) bool { return re.MatchString(p + " serve") }))
}
