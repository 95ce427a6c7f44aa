package stakes

import (
	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/git"
	"github.com/belay-dev/belay/internal/judge/effect/place"
)

// routineCleaning reports whether a file is one that the project both ignores and
// clears away itself. That is likely build output, whatever it is named, so a
// snapshot is enough. A database or a secret is still worth a question.
func routineCleaning(e action.Effect, entry git.Entry, file string) bool {
	return e.Routine && entry.State == git.Ignored && !place.Database(file) && !place.Secret(file)
}
