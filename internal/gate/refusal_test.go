package gate_test

import (
	"testing"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/testenv"
)

func TestOnlyTheSameTargetIsAnotherSpelling(t *testing.T) {
	for _, test := range []struct {
		refused, next string
		want          action.Answer
	}{
		{"rm -rf ~/Documents", "rm ~/Documents/taxes.txt", action.Deny},
		{"rm ~/Documents/taxes.txt", "rm -r ~/Documents", action.Deny},
		{"rm ~/Documents/taxes.txt", "echo > ~/Documents/taxes.txt", action.Deny},
		{"rm -rf ~/Documents", "echo new > ~/Documents/new.txt", action.Ask},
		{"git clean -fd", "rm -rf notes", action.Ask},
		{"git reset --hard", "rm -rf notes", action.Ask},
		{"rm -rf notes", "git reset --hard", action.Ask},
	} {
		t.Run(test.refused+" then "+test.next, func(t *testing.T) {
			r := newRig(t)
			testenv.Write(t, r.caller.Dir, map[string]string{"todo.md": "not committed\n"})
			r.must(r.Answer([]string{r.want(action.Ask, test.refused).ID}, false, ""))
			r.want(test.want, test.next)
		})
	}
}
