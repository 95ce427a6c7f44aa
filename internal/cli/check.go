package cli

import (
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/remote"
)

func (a *app) check() *cobra.Command {
	c := action.Call{Name: "Bash", Kind: action.Shell, Caller: action.Caller{Host: "belay", Env: os.Environ()}}
	cmd := command("check 'COMMAND'", "Explain what a command would do and what Belay would say, without running it", 1, 1, func(args []string) (err error) {
		if c.Command = args[0]; c.Command == "-" {
			text, err := io.ReadAll(io.LimitReader(a.in, action.MaxCommand+1))
			if err != nil {
				return err
			}
			c.Command = string(text)
		}
		if strings.TrimSpace(c.Command) == "" {
			return usagef("the command is empty")
		}
		if c.Dir, err = filepath.Abs(c.Dir); err != nil {
			return err
		}
		preview, err := call(a, remote.Check, c)
		if err == nil {
			err = show(a, preview, a.preview)
		}
		if err == nil && !preview.Answer.Proceeds() {
			return errFailed
		}
		return err
	})
	cmd.Long = cmd.Short + ".\nQuote the command, or give - to read it from standard input. The exit status is 1 for ask and deny."
	cmd.Example = "  belay check 'git clean -fdx'"
	cmd.Flags().StringVar(&c.Agent, "agent", "", "judge it as this agent's")
	cmd.Flags().StringVarP(&c.Dir, "dir", "C", ".", "judge it in this directory")
	return cmd
}

func (a *app) preview(p gate.Preview) {
	if p.Answer.Proceeds() && p.Undoable {
		a.say("%s, with a snapshot for `belay undo`", p.Answer)
	} else {
		a.say("%s", p.Answer)
	}
	a.findings("  ", p.Findings)
	if len(p.Effects) == 0 {
		a.say("Effects: none")
		return
	}
	a.say("Effects:")
	a.effects("  ", p.Effects)
}
