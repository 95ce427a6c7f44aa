package stakes

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

// maxShown is how many bytes of a target a sentence quotes.
const maxShown = 120

// says tells what the effect would do, in its own words or else in those given.
func says(e action.Effect, otherwise string) string {
	what := cmp.Or(e.What, otherwise)
	if object := e.Object(); object != "" && !strings.Contains(what, lastWord(object)) {
		what += ": " + action.Clip(object, maxShown)
	}
	return would(e, what)
}

func would(e action.Effect, what string) string {
	return cmp.Or(e.Via, "This call") + " would " + what + "."
}

func lastWord(text string) string { return text[strings.LastIndexByte(text, ' ')+1:] }

// sentence makes advice from a phrase or a command.
func sentence(text string) string {
	if strings.HasSuffix(text, ".") {
		return text
	}
	return text + "."
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// verb returns what the effect does to a file.
func verb(e action.Effect, exists bool) string {
	switch {
	case e.Op == action.Permit:
		return "change the permissions of"
	case e.Op != action.Write:
		return string(e.Op)
	case !exists:
		return "create"
	case e.How == "":
		return "overwrite"
	}
	return "change"
}
